//go:build conformance

package conformance_test

import (
	"context"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"golang.org/x/sync/errgroup"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestMovingFromDebeziumUnderWritesLeavesNoGap(t *testing.T) {
	db := newDatabase(t)
	db.Insert("orders", bson.M{"_id": 0})
	peer := startDebezium(t, false, map[string]string{"capture.scope": "collection", "capture.target": db.NS("orders")})

	// Transactions let the offset fall among events that share a cluster time.
	const perTransaction = 5
	var written atomic.Int64
	var enough atomic.Bool
	var writer errgroup.Group
	writer.Go(func() error {
		session, err := db.Client().StartSession()
		for ; err == nil && !enough.Load(); written.Add(perTransaction) {
			_, err = session.WithTransaction(t.Context(), func(ctx context.Context) (any, error) {
				var orders []bson.M
				for i := range int64(perTransaction) {
					orders = append(orders, bson.M{"_id": written.Load() + i + 1})
				}
				return db.Collection("orders").InsertMany(ctx, orders)
			})
		}
		return err
	})
	waitForWrites := func() {
		target := written.Load() + 100
		testbed.Eventually(t, "more writes", func() bool { return written.Load() >= target })
	}

	records := peer.Records(200)
	require.Zero(t, peer.Stop())
	records = append(records, peer.Rest()...)
	for id, record := range records {
		require.Equal(t, strconv.Itoa(id), fromRecord(t, record).Key)
	}
	waitForWrites()
	feed := startImported(t, peer.ConfigFile, "--offsets", peer.OffsetFile)
	waitForWrites()
	enough.Store(true)
	require.NoError(t, writer.Wait())

	// Debezium may have delivered a batch whose offset it did not store. That one comes again, as it would from Debezium.
	first, err := strconv.Atoi(nextMessage(t, feed).Key)
	require.NoError(t, err, "the first message is not a change")
	t.Logf("Debezium delivered up to %d, and mongocdc from %d to %d", len(records)-1, first, written.Load())
	require.LessOrEqual(t, first, len(records), "there is a gap")
	require.Greater(t, first, 1, "the offset was not used")
	for id := first + 1; id <= int(written.Load()); id++ {
		require.Equal(t, strconv.Itoa(id), nextMessage(t, feed).Key)
	}
}
