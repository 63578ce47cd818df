package stored

import (
	"archive/zip"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestStoredWorkGoesOnWithNothingLostOrRepeated(t *testing.T) {
	t.Parallel()
	archives, err := filepath.Glob("testdata/*.zip")
	require.NoError(t, err)
	require.NotEmpty(t, archives)
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) {
			data, written := unpack(t, archive)
			db := startShop(t, orders)
			advanceClock(t, db, written)
			db.Insert("orders", order(orders+1))
			db.Delete("products", 1)
			d := testbed.Run(t, testbed.Options{Args: []string{"--data", data}, Env: []string{"MONGODB_URI=" + db.URI()}})

			expectOrders(t, d, db)
			expectSnapshot(t, d, db)
			expectOpenError(t, d)
		})
	}
}

// expectOrders follows the subscriber from the page after the one that it acknowledged.
func expectOrders(t *testing.T, d *testbed.Deployment, db *testbed.Database) {
	warehouse := d.NATS.SubscribeAs("orders", "warehouse")
	for id := 2; id <= orders+1; id++ {
		event := warehouse.Event()
		require.Equal(t, fmt.Sprintf("%[1]d c order_%[1]d", id), fmt.Sprintf("%d %s %s", event.Seq, event.Op, event.TraceKey))
		want, err := bson.MarshalExtJSON(order(id), false, false)
		require.NoError(t, err)
		require.JSONEq(t, string(want), event.Field("after"))
	}
	db.Insert("orders", bson.M{"_id": "which the stored where leaves out"})
	warehouse.ExpectNoMore(db, "orders", bson.E{Key: "note", Value: ""})
	require.Empty(t, warehouse.UnreadNotices())
}

// expectSnapshot reads from the first page. Product 1 has gone, so a snapshot that began again would lack it.
func expectSnapshot(t *testing.T, d *testbed.Deployment, db *testbed.Database) {
	pages := d.NATS.Subscribe("products")
	for i, row := range pages.Events(products) {
		require.Equal(t, fmt.Sprint("r ", i+1), row.Op+" "+string(row.Key))
	}
	require.Zero(t, pages.Notice("snapshot_started").AfterSeq)
	finished := pages.Notice("snapshot_finished")
	require.True(t, finished.Complete)
	require.Equal(t, [2]uint64{1, products}, [2]uint64{finished.FromSeq, finished.Rows})
	deleted := pages.Event()
	require.Equal(t, "d 1", deleted.Op+" "+string(deleted.Key))
	pages.ExpectNoMore(db, "products")
	require.Empty(t, pages.UnreadNotices())
}

func expectOpenError(t *testing.T, d *testbed.Deployment) {
	listed := d.MustCLI("errors", "list", "orders", "--code", "422").Stdout
	require.Contains(t, listed, "warehouse-1")
	require.Contains(t, listed, "unknown SKU")

	d.MustCLI("errors", "retry", "orders", "warehouse-1")
	message, err := d.NATS.Feed("MONGOCDC_RETRIES_orders", "mongocdc.retries.orders.warehouse").Next(testbed.Patience)
	require.NoError(t, err)
	var retry testbed.Page
	require.NoError(t, json.Unmarshal(message.Data(), &retry))
	require.Equal(t, "warehouse-1", retry.Events[0].RetryOf)
	require.JSONEq(t, `{"after": {"_id": 1, "note": "order 1. "}}`, string(retry.Events[0].Record))
}

// unpack returns a copy of the archived data folder, and when that was last written.
func unpack(t *testing.T, path string) (folder string, written time.Time) {
	archive, err := zip.OpenReader(path)
	require.NoError(t, err)
	folder = t.TempDir()
	require.NoError(t, os.CopyFS(folder, archive))
	for _, file := range archive.File {
		if file.Modified.After(written) {
			written = file.Modified
		}
	}
	require.NoError(t, archive.Close())
	return folder, written
}

// advanceClock puts MongoDB's next write after the archive's cursors, even on a machine whose clock is behind them.
func advanceClock(t *testing.T, db *testbed.Database, past time.Time) {
	clusterTime, err := bson.Marshal(bson.M{"$clusterTime": bson.M{
		"clusterTime": bson.Timestamp{T: uint32(past.Unix()) + 1, I: 1},
		"signature":   bson.M{"hash": make([]byte, 20), "keyId": int64(0)},
	}})
	require.NoError(t, err)
	require.NoError(t, db.Client().UseSession(t.Context(), func(ctx context.Context) error {
		require.NoError(t, mongo.SessionFromContext(ctx).AdvanceClusterTime(clusterTime))
		return db.RunCommand(ctx, bson.M{"ping": 1}).Err()
	}))
	reply, err := db.RunCommand(t.Context(), bson.M{"ping": 1}).Raw()
	require.NoError(t, err)
	now, _ := reply.Lookup("$clusterTime", "clusterTime").Timestamp()
	require.Greater(t, int64(now), past.Unix())
}
