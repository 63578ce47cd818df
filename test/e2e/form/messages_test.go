package form_test

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"golang.org/x/sync/errgroup"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestEventsOutputIsExactlyOnceThroughKills(t *testing.T) {
	t.Parallel()
	db := testbed.SharedMongo(t).NewDatabase()
	db.CreateWithPreImages("orders")
	cdc := testbed.RunServices(t, testbed.Options{}, testbed.Reader, testbed.EnvelopeBuilder, testbed.Batcher)
	cdc.Apply(db.ListenerFile("orders", "output: events", "properties: {provide.transaction.metadata: true}"))
	feed := cdc.NATS.Feed("MONGOCDC_PAGES_orders")

	// The writer stays a few transactions ahead of the subscriber, so that kills meet work under way.
	const perTransaction, ahead = 10, 5
	var read, written atomic.Int64
	stop, cancel := context.WithCancel(t.Context())
	defer cancel()
	credits := make(chan struct{}, ahead)
	var writer errgroup.Group
	writer.Go(func() error {
		for {
			select {
			case <-stop.Done():
				return nil
			case credits <- struct{}{}:
			}
			orders := make([]bson.M, perTransaction)
			for i := range orders {
				orders[i] = bson.M{"_id": written.Load()*perTransaction + int64(i) + 1}
			}
			if err := db.Transaction(func(ctx context.Context) error {
				_, err := db.Collection("orders").InsertMany(ctx, orders)
				return err
			}); err != nil {
				return err
			}
			written.Add(1)
		}
	})
	readTransaction := func() {
		require.Contains(t, string(feed.Message().Data()), `"status":"BEGIN"`)
		for i := range int64(perTransaction) {
			message, seq := feed.Message(), strconv.FormatInt(read.Load()*perTransaction+i+1, 10)
			require.Equal(t, "orders."+db.NS("orders"), message.Subject())
			require.Equal(t, seq, message.Headers().Get("Mongocdc-Seq"))
			require.Equal(t, seq, message.Headers().Get("Mongocdc-Key"))
			require.Contains(t, string(message.Data()), `"total_order":`+strconv.FormatInt(i+1, 10)+",")
		}
		require.Contains(t, string(feed.Message().Data()), `"event_count":10,`)
		read.Add(1)
		<-credits
	}

	for _, victims := range [][]string{{testbed.Batcher}, {testbed.EnvelopeBuilder, testbed.Reader}} {
		for range 2 * ahead {
			readTransaction()
		}
		for _, victim := range victims {
			cdc.Replicas(victim)[0].Kill()
			cdc.Replicas(victim)[0].Restart()
		}
	}
	for range 2 * ahead {
		readTransaction()
	}
	cancel()
	require.NoError(t, writer.Wait())
	for read.Load() < written.Load() {
		readTransaction()
	}
	db.Insert("orders", bson.M{"_id": "last"})
	require.Equal(t, `"last"`, feed.Message().Headers().Get("Mongocdc-Key"))
}

func TestEventsOutputCarriesKeysNoticesAndLargeRecords(t *testing.T) {
	t.Parallel()
	db := testbed.SharedMongo(t).NewDatabase()
	cdc := testbed.Run(t, testbed.Options{NATS: testbed.StartNATS(t, testbed.NATSOptions{})})
	lines := []string{"output: events", "schemas: true", "properties: {topic.prefix: prod.eu}"}
	cdc.Apply(db.ListenerFile("orders", lines...))
	feed := cdc.NATS.Feed("MONGOCDC_PAGES_orders")
	const key = "a\r\nMongocdc-Seq: 0"

	db.Insert("my *", bson.M{"_id": key, "text": strings.Repeat("x", 2<<20)})
	db.Delete("my *", key)
	require.NoError(t, db.Collection("my *").Drop(t.Context()))

	insert := feed.Message()
	var ref testbed.Ref
	require.NoError(t, json.Unmarshal([]byte(insert.Headers().Get("Mongocdc-Ref")), &ref))
	records, err := cdc.NATS.Connect().ObjectStore(t.Context(), ref.Bucket)
	require.NoError(t, err)
	payload, err := records.GetBytes(t.Context(), ref.Name)
	require.NoError(t, err)
	require.True(t, json.Valid(payload) && len(payload) == ref.Bytes && ref.Bytes > 2<<20, "%.200s", payload)

	deletion := feed.Message()
	require.Equal(t, "prod.eu."+db.NS("my__"), deletion.Subject())
	require.Equal(t, `"a\r\nMongocdc-Seq: 0"`, deletion.Headers().Get("Mongocdc-Key"))
	require.Equal(t, []string{"2"}, deletion.Headers().Values("Mongocdc-Seq"))
	require.Regexp(t, `^\{"schema":\{.*\},"payload":\{"before":null,"after":null,.*"op":"d"`, string(deletion.Data()))

	notice := feed.Message()
	require.Equal(t, "mongocdc.notices.orders", notice.Subject())
	require.Contains(t, string(notice.Data()), `"type":"drop"`)

	rival := cdc.TryApply(db.ListenerFile("rival", lines...))
	require.NotZero(t, rival.ExitCode)
	require.Contains(t, rival.Stderr, "MONGOCDC_PAGES_orders already takes")
}

func TestEditingTheOutputOrThePrefixKeepsCounting(t *testing.T) {
	db, cdc := start(t)
	feed := cdc.NATS.Feed("MONGOCDC_PAGES_orders")
	expectPage := func(want string) {
		cdc.Apply(db.ListenerFile("orders"))
		db.Insert("orders", bson.M{})
		require.Contains(t, string(feed.Message().Data()), want)
	}

	expectPage(`"page":1,"events":[{"seq":1,`)
	for i, prefix := range []string{"prod.eu", "prod", "prod.us"} {
		cdc.Apply(db.ListenerFile("orders", "output: events", "properties: {topic.prefix: "+prefix+"}"))
		db.Insert("orders", bson.M{})
		message := feed.Message()
		require.Equal(t, prefix+"."+db.NS("orders"), message.Subject())
		require.Equal(t, strconv.Itoa(i+2), message.Headers().Get("Mongocdc-Seq"))
	}
	expectPage(`"page":2,"events":[{"seq":5,`)
}
