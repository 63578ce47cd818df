// Package spine_test follows live changes from MongoDB to a subscriber's pages, on real servers.
package spine_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// quickIdle has an idle stream report its position often, so that tests need not wait a second for each.
const quickIdle = "properties: {cursor.max.await.time.ms: 50}"

// shop is mongocdc, a database for its listeners, and a plain NATS client.
type shop struct {
	*testbed.Deployment
	t  *testing.T
	db *testbed.Database
	js jetstream.JetStream
}

// oneProcess is `mongocdc run` on its embedded NATS server.
func oneProcess(t *testing.T) *shop {
	return newShop(t, testbed.Run(t, testbed.Options{}), testbed.SharedMongo(t))
}

// separateServices is a process for each service, on a stock NATS server.
func separateServices(t *testing.T) *shop {
	d := testbed.RunServices(t, testbed.Options{}, testbed.Reader, testbed.EnvelopeBuilder, testbed.Batcher)
	return newShop(t, d, testbed.SharedMongo(t))
}

func newShop(t *testing.T, d *testbed.Deployment, mongo *testbed.Mongo) *shop {
	return &shop{d, t, mongo.NewDatabase(), d.NATS.Connect()}
}

// inBothShapes runs a test against one process, and against separate services.
func inBothShapes(t *testing.T, test func(*testing.T, *shop)) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T) *shop{"one process": oneProcess, "separate services": separateServices} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open(t))
		})
	}
}

func (s *shop) listen(name string, lines ...string) *testbed.Subscriber {
	return s.Listen(s.db, name, lines...)
}

// processes are all of mongocdc's.
func (s *shop) processes() []*testbed.Service {
	if s.Main != nil {
		return []*testbed.Service{s.Main}
	}
	return s.Services
}

// crash kills mongocdc, makes changes while it is down, and starts it again.
func (s *shop) crash(meanwhile func()) {
	for _, process := range s.processes() {
		process.Kill()
	}
	meanwhile()
	for _, process := range s.processes() {
		process.Restart()
	}
}

// paused makes changes that the listener orders reads only once they are all made.
func (s *shop) paused(meanwhile func()) {
	s.MustCLI("pause", "orders")
	meanwhile()
	s.MustCLI("resume", "orders")
}

// insert inserts documents that have only an _id.
func (s *shop) insert(collection string, ids ...int) {
	s.db.Insert(collection, testbed.WithIDs(ids...)...)
}

// position is the token of a listener's stored cursor. Tokens sort as text.
func (s *shop) position(listener string) string {
	return s.Cursor(listener).Positions[0].Token
}

// awaitCursor waits until a listener's stored cursor has reached MongoDB's newest write.
func (s *shop) awaitCursor(listener string) {
	now := s.db.Clock()
	testbed.Eventually(s.t, "the cursor of "+listener+" to catch up", func() bool {
		return s.Cursor(listener).Reached(now)
	})
}

// awaitReason waits until the listener orders is in a state, for a reason that holds the given text.
func (s *shop) awaitReason(state, reason string) testbed.Status {
	return s.WaitStatus("orders", fmt.Sprintf("be %s with %q", state, reason), func(status testbed.Status) bool {
		return status.State == state && strings.Contains(status.Reason, reason)
	})
}

// streams are the states of the streams whose names begin with prefix.
func (s *shop) streams(prefix string) map[string]jetstream.StreamState {
	states := map[string]jetstream.StreamState{}
	for name, info := range testbed.Streams(s.t, s.js) {
		if strings.HasPrefix(name, prefix) {
			states[name] = info.State
		}
	}
	return states
}

// stream is the state of the one stream whose name begins with prefix.
func (s *shop) stream(prefix string) (state jetstream.StreamState) {
	states := s.streams(prefix)
	require.Len(s.t, states, 1)
	for _, state = range states {
	}
	return state
}

// expect takes a subscriber's next events, which must be those described, as in "c orders 1".
func expect(t *testing.T, pages *testbed.Subscriber, described ...string) []testbed.Event {
	t.Helper()
	events := pages.Events(len(described))
	require.Equal(t, described, describe(events))
	return events
}

func describe(events []testbed.Event) (described []string) {
	for _, event := range events {
		_, collection, _ := strings.Cut(event.NS, ".")
		described = append(described, fmt.Sprintf("%s %s %.100s", event.Op, collection, event.Key))
	}
	return described
}

// inserted describes the inserts of the ids.
func inserted(collection string, ids ...int) (described []string) {
	for _, id := range ids {
		described = append(described, fmt.Sprintf("c %s %d", collection, id))
	}
	return described
}

// padded is a document of a little over size bytes.
func padded(id any, size int) bson.D {
	return bson.D{{Key: "_id", Value: id}, {Key: "text", Value: noise('x', size)}}
}

// noise is text that does not compress, so it is as large between the services as it is in MongoDB.
func noise(seed byte, size int) string {
	random := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(random) // never fails
	return base64.StdEncoding.EncodeToString(random)[:size]
}
