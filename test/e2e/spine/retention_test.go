package spine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

const (
	// fill inserts about three times what tight keeps.
	tight      = "pageSize: 1\nretention: {bytes: 1MB"
	tightBytes = 1_000_000
	fillCount  = 30
	fillSize   = 100_000
)

func (s *shop) fill() {
	var documents []any
	for _, id := range testbed.UpTo(fillCount) {
		documents = append(documents, bson.M{"_id": id, "text": noise(byte(id), fillSize)})
	}
	s.db.Insert("orders", documents...)
}

func (s *shop) awaitStream(prefix, what string, wanted func(jetstream.StreamState) bool) {
	testbed.Retry(s.t, prefix+" to "+what, func() error {
		if state := s.stream(prefix); !wanted(state) {
			return fmt.Errorf("it is %+v", state)
		}
		return nil
	})
}

func TestAFullListenerWaitsAndNamesWhoHoldsItUp(t *testing.T) {
	inBothShapes(t, func(t *testing.T, s *shop) {
		s.listen("orders", tight+"}", "subscribers: [quick, slow]")
		quick, slow, bystander := s.NATS.SubscribeAs("orders", "quick"), s.NATS.SubscribeAs("orders", "slow"), s.listen("bystander")
		s.fill()
		quick.Events(5)

		s.awaitReason("waiting", "subscriber slow has not")
		state := s.stream("MONGOCDC_PAGES_orders")
		require.EqualValues(t, 1, state.FirstSeq)
		require.Less(t, state.Bytes, uint64(tightBytes+2*fillSize))
		bystander.Events(fillCount)

		for _, id := range testbed.UpTo(fillCount) {
			expect(t, slow, inserted("orders", id)...)
			if id > 5 {
				expect(t, quick, inserted("orders", id)...)
			}
		}
		s.WaitState("orders", "streaming")
	})
}

func TestAFullListenerWithoutASubscriberKeepsEveryPage(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	pages := s.listen("orders", tight+", age: 1s}")
	s.fill()
	s.awaitReason("waiting", "no durable subscriber")

	s.listen("orders", "retention: {bytes: 1GB}")

	expect(t, pages, inserted("orders", testbed.UpTo(fillCount)...)...)
	s.WaitState("orders", "streaming")
}

func TestAFullNATSStoreMakesTheListenerWaitUntilPagesAreAcknowledged(t *testing.T) {
	t.Parallel()
	nats := testbed.StartNATS(t, testbed.NATSOptions{MaxStore: 4 * megabyte})
	s := newShop(t, testbed.Run(t, testbed.Options{NATS: nats}), testbed.SharedMongo(t))
	s.listen("orders", "subscribers: [warehouse]")

	// One document at a time, so that it is pages that fill the store.
	count := 0
	testbed.Eventually(t, "the store to fill", func() bool {
		if s.stream("MONGOCDC_PAGES_orders").LastSeq == uint64(count) {
			count++
			s.db.Insert("orders", padded(count, 3*fillSize))
		}
		return strings.Contains(s.Main.Output(), "the NATS store is full")
	})
	for range 3 {
		count++
		s.db.Insert("orders", padded(count, 3*fillSize))
	}

	expect(t, nats.SubscribeAs("orders", "warehouse"), inserted("orders", testbed.UpTo(count)...)...)
	s.WaitState("orders", "streaming")
}

func TestDropOldestNeverWaits(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	s.listen("orders", tight+", whenFull: drop-oldest}", "subscribers: [absent]")

	s.fill()

	s.awaitStream("MONGOCDC_PAGES_orders", "have every page pass", func(state jetstream.StreamState) bool { return state.LastSeq == fillCount })
	state := s.stream("MONGOCDC_PAGES_orders")
	require.InDelta(t, tightBytes, state.Bytes, 3*fillSize)
	expect(t, s.NATS.Subscribe("orders").Midstream(), inserted("orders", testbed.UpTo(fillCount)[state.FirstSeq-1:]...)...)
}

func TestOldPagesGoOnceAcknowledgedAndTakeTheirRecords(t *testing.T) {
	t.Parallel()
	s := separateServices(t)
	s.listen("orders", "pageSize: 1", "retention: {age: 1s}", "subscribers: [warehouse]")
	warehouse := s.NATS.SubscribeAs("orders", "warehouse")
	s.db.Insert("orders", padded(1, 2*megabyte), padded(2, 2*megabyte))
	gone := func(through uint64) {
		s.awaitStream("MONGOCDC_PAGES_orders", "lose a page", func(state jetstream.StreamState) bool { return state.FirstSeq == through+1 })
		s.awaitStream("OBJ_MONGOCDC_RECORDS", "lose its record", func(state jetstream.StreamState) bool { return state.Bytes/(2*megabyte) == 2-through })
	}

	expect(t, warehouse, "c orders 1")
	gone(1)
	require.NotNil(t, expect(t, warehouse, "c orders 2")[0].RecordRef)
	gone(2)

	t.Log("with no page left, the count goes on")
	s.Replicas(testbed.Batcher)[0].Restart()
	s.insert("orders", 3)
	expect(t, warehouse, "c orders 3")
}

func TestTheStreamsBetweenServicesAreTrimmed(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	pages := s.listen("orders")

	s.fill()
	pages.Events(fillCount)
	pages.ExpectNoMore(s.db, "orders") // the newest frame always stays, so make it a small one

	for _, stream := range []string{"MONGOCDC_CHANGES", "MONGOCDC_EVENTS"} {
		s.awaitStream(stream, "be trimmed", func(state jetstream.StreamState) bool { return state.Bytes < tightBytes })
	}
	s.crash(func() {})
	pages.ExpectNoMore(s.db, "orders")
}

func TestABacklogOfLargeDocumentsWaitsInMongoDB(t *testing.T) {
	t.Parallel()
	const documents, size, memoryLimit = 120, 4 * megabyte, 512 * megabyte
	s := oneProcess(t)
	s.db.Insert("orders", padded(1, size))
	s.listen("orders", "retention: {bytes: 10MB}", "subscribers: [warehouse]")

	// Small updates, each of which brings its large document.
	s.paused(func() {
		for n := range documents {
			_, err := s.db.Collection("orders").UpdateByID(t.Context(), 1, testbed.Set("n", n))
			require.NoError(t, err)
		}
	})

	s.awaitReason("waiting", "subscriber warehouse")
	s.awaitStream("MONGOCDC_CHANGES", "fill", func(state jetstream.StreamState) bool { return state.Bytes >= 256*megabyte })
	s.WaitStatus("orders", "lag", func(status testbed.Status) bool { return *status.LagSeconds > 0 })
	require.Less(t, s.stream("MONGOCDC_CHANGES").Bytes, uint64(256*megabyte+2*size))
	require.Less(t, s.stream("MONGOCDC_EVENTS").Bytes, uint64(48*megabyte+2*size))
	require.Less(t, s.Main.Usage().PeakRSS, uint64(memoryLimit))
}
