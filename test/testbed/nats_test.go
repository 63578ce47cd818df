package testbed_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/testbed"
)

// pagePublisher creates the stream of the listener "orders", and returns a function that publishes its next page.
func pagePublisher(t *testing.T, server *testbed.NATS) func(content string) {
	js := server.Connect()
	retry := func(what string, request func(context.Context) error) {
		testbed.Retry(t, what, func() error {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			return request(ctx)
		})
	}
	retry("the stream", func(ctx context.Context) error {
		_, err := js.CreateStream(ctx, jetstream.StreamConfig{
			Name: "MONGOCDC_PAGES_orders", Subjects: []string{"mongocdc.pages.orders"}, Replicas: len(server.Servers),
		})
		return err
	})
	number := 0
	return func(content string) {
		number++
		page := fmt.Appendf(nil, `{"listener":"orders","instance":"a","page":%d,%s}`, number, content)
		retry("a page to be stored", func(ctx context.Context) error {
			_, err := js.Publish(ctx, "mongocdc.pages.orders", page, jetstream.WithMsgID(fmt.Sprint(number)))
			return err
		})
	}
}

func TestSubscriberOutlastsRestartsAndBrokenConnections(t *testing.T) {
	t.Parallel()
	server := testbed.StartNATS(t, testbed.NATSOptions{Auth: true, TLS: true, SyncAlways: true})
	proxy := testbed.StartProxy(t, server.Servers[0].Address)
	publish, pages := pagePublisher(t, server), server.Via(proxy).Subscribe("orders")

	publish(`"events":[{"seq":1,"record":{"after":{"n":7}}}]`)
	require.Equal(t, "7", pages.Event().Field("after.n"))

	server.Servers[0].Kill()
	server.Servers[0].Restart()
	publish(`"events":[{"seq":2}],"notice":{"type":"drop"}`)
	require.EqualValues(t, 2, pages.Notice("drop").AfterSeq)
	require.EqualValues(t, 2, pages.Event().Seq)

	for i, disconnect := range []func(){proxy.BlackHole, proxy.Cut} {
		disconnect()
		publish(fmt.Sprintf(`"events":[{"seq":%d}]`, 3+i))
		_, err := pages.PageWithin(100 * time.Millisecond)
		require.Error(t, err)
		proxy.Heal()
		require.EqualValues(t, 3+i, pages.Event().Seq)
	}
}

func TestSubscriberAcknowledgesAndFetchesRecords(t *testing.T) {
	t.Parallel()
	server := testbed.StartNATS(t, testbed.NATSOptions{MaxPayload: 200_000, MaxStore: 1 << 30})
	publish, js := pagePublisher(t, server), server.Connect()
	require.EqualValues(t, 200_000, js.Conn().MaxPayload())
	_, err := js.CreateConsumer(t.Context(), "MONGOCDC_PAGES_orders", jetstream.ConsumerConfig{Durable: "warehouse"})
	require.NoError(t, err)
	store, err := js.CreateObjectStore(t.Context(), jetstream.ObjectStoreConfig{Bucket: "records"})
	require.NoError(t, err)
	_, err = store.PutString(t.Context(), "big", `{"op":"c"}`)
	require.NoError(t, err)

	publish(`"events":[{"seq":1,"recordRef":{"bucket":"records","name":"big","bytes":10}}]`)
	publish(`"events":[{"seq":2}]`)

	require.Equal(t, `"c"`, server.SubscribeAs("orders", "warehouse").Event().Field("op"))
	require.EqualValues(t, 2, server.SubscribeAs("orders", "warehouse").Event().Seq)
}

func TestClusterOutlastsItsLeader(t *testing.T) {
	t.Parallel()
	cluster := testbed.StartNATS(t, testbed.NATSOptions{Cluster: true})
	publish, pages := pagePublisher(t, cluster), cluster.Subscribe("orders")
	publish(`"events":[{"seq":1}]`)
	require.EqualValues(t, 1, pages.Event().Seq)

	cluster.Leader("MONGOCDC_PAGES_orders").Kill()

	publish(`"events":[{"seq":2}]`)
	require.EqualValues(t, 2, pages.Event().Seq)
}
