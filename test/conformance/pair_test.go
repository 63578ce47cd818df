//go:build conformance

// Package conformance_test runs Debezium's MongoDB connector and mongocdc on one replica set, and compares what they
// publish. docs/migrating.md lists the differences that it allows.
package conformance_test

import (
	"crypto/rand"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/debezium"
	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// prefix is the connector's name and topic.prefix, and so the name of the imported listener.
const prefix = "peer"

// A pair is a connector and the listener that `mongocdc import` makes of its configuration.
type pair struct {
	t        *testing.T
	db       *testbed.Database
	debezium *debezium.Peer
	feed     *testbed.Feed
	// heartbeats are set aside, since they come at any time.
	theirHeartbeats, ourHeartbeats []message
}

func startDebezium(t *testing.T, schemas bool, properties map[string]string) *debezium.Peer {
	t.Helper()
	peer := debezium.Start(t, debezium.Options{
		Mongo: testbed.SharedMongo(t), Prefix: prefix, Schemas: schemas, Properties: properties,
		JVMArgs: []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"}, // starts soonest
	})
	peer.WaitStreaming()
	return peer
}

// startImported runs the listener that `mongocdc import` prints, and reads its stream.
func startImported(t *testing.T, importArgs ...string) *testbed.Feed {
	t.Helper()
	cdc := testbed.Run(t, testbed.Options{})
	cdc.Apply(cdc.MustCLI(append([]string{"import"}, importArgs...)...).Stdout)
	cdc.WaitState(prefix, "streaming")
	return cdc.NATS.Feed("MONGOCDC_PAGES_" + prefix)
}

func startPair(t *testing.T, db *testbed.Database, schemas bool, properties map[string]string) *pair {
	t.Helper()
	peer := startDebezium(t, schemas, properties)
	return &pair{t: t, db: db, debezium: peer, feed: startImported(t, peer.ConfigFile)}
}

// drain returns what each has published so far, without tombstones, heartbeats and notices.
func (p *pair) drain() (theirs, ours []message) {
	p.t.Helper()
	sentinel := rand.Text()
	p.db.Insert("orders", bson.M{"_id": sentinel})
	until := func(next func() message, heartbeats *[]message) (messages []message) {
		for {
			switch m := next(); {
			case strings.Contains(m.Key, sentinel):
				return messages
			case strings.HasPrefix(m.Subject, "__debezium-heartbeat."):
				*heartbeats = append(*heartbeats, m)
			case m.Payload != "null" && m.Subject != "mongocdc.notices."+prefix:
				messages = append(messages, m)
			}
		}
	}
	return until(func() message { return fromRecord(p.t, p.debezium.Records(1)[0]) }, &p.theirHeartbeats),
		until(func() message { return nextMessage(p.t, p.feed) }, &p.ourHeartbeats)
}

// expectSame checks that both have published the same n messages, in the same order.
func (p *pair) expectSame(n int) {
	p.t.Helper()
	theirs, ours := p.drain()
	p.compare(n, theirs, ours)
}

// expectSameRows is expectSame for a snapshot, whose rows come in no set order.
func (p *pair) expectSameRows(n int) {
	p.t.Helper()
	theirs, ours := p.drain()
	for _, rows := range [][]message{theirs, ours} {
		for i := range rows {
			rows[i].Payload = asAnyRow(rows[i].Payload)
		}
		slices.SortFunc(rows, func(a, b message) int { return strings.Compare(a.Subject+a.Key, b.Subject+b.Key) })
	}
	p.compare(n, theirs, ours)
}

func (p *pair) compare(n int, theirs, ours []message) {
	p.t.Helper()
	for i := range min(len(theirs), len(ours)) {
		if difference := theirs[i].differenceFrom(ours[i]); difference != "" {
			p.t.Errorf("message %d, on %s with the key %s, differs in its %s", i, theirs[i].Subject, theirs[i].Key, difference)
		}
	}
	assert.Equal(p.t, n, len(theirs), "Debezium's messages")
	assert.Equal(p.t, n, len(ours), "mongocdc's messages")
}

// expectDifference checks that the next message of each is the same, but for one stretch of its payload.
func (p *pair) expectDifference(theirText, ourText string) {
	p.t.Helper()
	theirs, ours := p.drain()
	require.Len(p.t, theirs, 1)
	assert.Contains(p.t, theirs[0].Payload, theirText)
	theirs[0].Payload = strings.Replace(theirs[0].Payload, theirText, ourText, 1)
	p.compare(1, theirs, ours)
}

// expectOnlyDebeziumToStop checks that the last change ends the connector, while our message for it holds ourText.
func (p *pair) expectOnlyDebeziumToStop(ourText string) {
	p.t.Helper()
	assert.Contains(p.t, nextMessage(p.t, p.feed).Payload, ourText)
	testbed.Eventually(p.t, "Debezium to fail", func() bool { return !p.debezium.Running() })
}
