package deployments_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestJetStreamClusterSurvivesLeaderKills(t *testing.T) {
	t.Parallel()
	db := testbed.SharedMongo(t).NewDatabase()
	cluster := testbed.StartNATS(t, testbed.NATSOptions{Cluster: true})
	// Started together, the services race to make the buckets.
	d := testbed.RunServices(t, testbed.Options{NATS: cluster, Env: []string{"MONGOCDC_REPLICAS=3"}}, testbed.Pipeline...)
	checkSnapshot(t, d, db, "mixed")
	d.MustCLI("delete", "mixed", "--yes")
	pages := d.Listen(db, "shop", "collections: orders, customers")
	audit := db.StartWriter("orders", "customers").Audit(pages)
	audit.CatchUp()

	var changes string
	for name, stream := range testbed.Streams(t, cluster.Connect()) {
		require.Equal(t, 3, stream.Config.Replicas, name)
		if strings.HasPrefix(name, "MONGOCDC_CHANGES_shop") {
			changes = name
		}
	}
	require.NotEmpty(t, changes)
	for _, stream := range []string{changes, "MONGOCDC_PAGES_shop"} {
		leader := cluster.Leader(stream)
		leader.Kill()
		audit.CatchUp()
		leader.Restart()
		waitWhole(t, cluster)
	}
	d.WaitState("shop", "streaming")
	audit.Finish()

	// The services still hear of edits, though the servers that told them of the last ones have been away.
	d.Apply(db.ListenerFile("shop", "collections: orders, customers, invoices"))
	pages.ExpectNoMore(db, "invoices")
}

// waitWhole waits until every stream has three copies again, so that another server can be spared.
func waitWhole(t *testing.T, cluster *testbed.NATS) {
	t.Helper()
	js := cluster.Connect()
	testbed.Eventually(t, "every replica to catch up", func() bool {
		list, whole := js.ListStreams(t.Context()), true
		for info := range list.Info() {
			whole = whole && info.Cluster.Leader != ""
			for _, replica := range info.Cluster.Replicas {
				whole = whole && replica.Current && !replica.Offline
			}
		}
		return whole && list.Err() == nil
	})
}

func TestServicesComeBackAfterNATSCrashes(t *testing.T) {
	t.Parallel()
	db := testbed.SharedMongo(t).NewDatabase()
	d := testbed.RunServices(t, testbed.Options{}, testbed.Reader, testbed.Reader, testbed.EnvelopeBuilder, testbed.Batcher)
	pages := d.Listen(db, "shop")
	audit := db.StartWriter("orders", "customers").Audit(pages)
	audit.CatchUp()
	d.NATS.Servers[0].Kill()
	d.NATS.Servers[0].Restart()
	audit.CatchUp()
	d.WaitState("shop", "streaming")
	audit.Finish()
}

func TestStockNATSTakesDocumentsAndPagesOfAnySize(t *testing.T) {
	t.Parallel()
	db := testbed.SharedMongo(t).NewDatabase()
	// Around what fits in a message, and with text that grows sixfold as JSON.
	var texts []string
	for _, size := range []int{400_000, 400_000, 400_000, 1<<20 - 1500, 1<<20 - 1000, 1 << 20, 3 << 20, 10} {
		texts = append(texts, strings.Repeat("x", size))
	}
	texts = append(texts, strings.Repeat("\x01", 200_000))
	insert := func(firstID int) {
		var documents []any
		for i, text := range texts {
			documents = append(documents, bson.M{"_id": firstID + i, "text": text})
		}
		db.Insert("files", documents...)
	}
	insert(0)
	d := testbed.RunServices(t, testbed.Options{}, testbed.Pipeline...)
	require.EqualValues(t, 1<<20, d.NATS.Connect().Conn().MaxPayload())
	pages := d.Listen(db, "files", "properties: {snapshot.mode: initial}")
	pages.Notice("snapshot_finished")
	insert(len(texts))

	events := pages.Drain(db, "files")
	require.Len(t, events, 2*len(texts))
	for i, event := range events {
		var document struct {
			ID   int `bson:"_id"`
			Text string
		}
		require.NoError(t, event.Decode("after", &document))
		require.Equal(t, i, document.ID)
		require.True(t, document.Text == texts[i%len(texts)], "document %d is not whole", i)
		if len(document.Text) == 400_000 {
			require.Nil(t, event.RecordRef, "document %d fits in a page", i)
		}
	}
}
