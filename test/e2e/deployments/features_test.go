// Package deployments_test runs mongocdc against the ways that MongoDB and NATS are deployed.
package deployments_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// checkFeatures tries what is most likely to differ between MongoDB's versions, topologies and roles.
func checkFeatures(t *testing.T, d *testbed.Deployment, db *testbed.Database) {
	t.Helper()
	checkSnapshot(t, d, db, "mixed")
	checkPipeline(t, d, db, "piped")
	checkWhere(t, d, db, "filtered")
	checkImages(t, d, db, "imaged")
}

// together runs subtests at once, whatever -parallel says. It is for those that mostly wait.
func together(t *testing.T, subtests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	for name, subtest := range subtests {
		running.Go(func() { t.Run(name, subtest) })
	}
	running.Wait()
}

func checkSnapshot(t *testing.T, d *testbed.Deployment, db *testbed.Database, collection string) {
	for _, id := range []any{bson.MinKey{}, 1, 2.5, "a", "b", true, bson.MaxKey{}} {
		db.Insert(collection, bson.M{"_id": id})
	}
	pages := d.Listen(db, collection, "collections: "+collection,
		"properties: {snapshot.mode: initial, snapshot.fetch.size: 2, incremental.snapshot.chunk.size: 2}")
	rows := []string{`r {"$minKey":1}`, "r 1", "r 2.5", `r "a"`, `r "b"`, "r true", `r {"$maxKey":1}`}
	require.True(t, pages.Notice("snapshot_finished").Complete)
	db.Update(collection, 1, testbed.Set("n", 5))
	db.Delete(collection, "a")
	require.Equal(t, append(rows, "u 1 5", `d "a"`), testbed.Summary(pages.Drain(db, collection), "after.n"))

	d.MustCLI("snapshot", collection, "--filter", "{n: 5}")
	pages.Notice("snapshot_finished")
	require.Equal(t, []string{"r 1 5"}, testbed.Summary(pages.Drain(db, collection), "after.n"))
}

var paid = bson.E{Key: "status", Value: "paid"}

func insertOrders(db *testbed.Database, collection string) {
	db.Insert(collection, bson.M{"_id": 1, "status": "paid", "card": "4242"}, bson.M{"_id": 2, "status": "open", "card": "4242"})
}

func checkPipeline(t *testing.T, d *testbed.Deployment, db *testbed.Database, collection string) {
	insertOrders(db, collection)
	pages := d.Listen(db, collection, "collections: "+collection, "properties: {snapshot.mode: initial}",
		`pipeline: '[{$match: {"fullDocument.status": "paid"}}, {$set: {"fullDocument.card": "hidden"}}]'`)
	pages.Notice("snapshot_finished")
	db.Insert(collection, bson.M{"_id": 3, "status": "open"})
	db.Update(collection, 2, testbed.Set("status", "paid"))
	require.Equal(t, []string{`r 1 "hidden"`, `u 2 "hidden"`}, testbed.Summary(pages.Drain(db, collection, paid), "after.card"))
}

func checkWhere(t *testing.T, d *testbed.Deployment, db *testbed.Database, collection string) {
	insertOrders(db, collection)
	pages := d.Listen(db, collection, "collections: "+collection, "properties: {snapshot.mode: initial}", "where: {status: paid}")
	pages.Notice("snapshot_finished")
	db.Insert(collection, bson.M{"_id": 3, "status": "open"})
	db.Update(collection, 2, testbed.Set("status", "paid"))
	db.Update(collection, 1, testbed.Set("status", "refunded"))
	events := pages.Drain(db, collection, paid)
	require.Equal(t, []string{`r 1 "paid"`, `u 2 "paid"`, "d 1"}, testbed.Summary(events, "after.status"))
	require.True(t, events[2].Left)
}

// checkImages ends with an event that MongoDB has to split, since its two images pass 16 MB together.
func checkImages(t *testing.T, d *testbed.Deployment, db *testbed.Database, collection string) {
	db.CreateWithPreImages(collection)
	pages := d.Listen(db, collection, "collections: "+collection, "fields: [before, after]",
		"properties: {capture.mode: change_streams_update_full_with_pre_image, capture.mode.full.update.type: post_image}")
	text := strings.Repeat("x", 8_500_000)
	db.Insert(collection, bson.M{"_id": 1, "n": 1})
	db.Update(collection, 1, testbed.Set("n", 2))
	db.Delete(collection, 1)
	db.Insert(collection, bson.M{"_id": 2, "n": 3, "text": text})
	db.Update(collection, 2, testbed.Set("n", 4))
	events := pages.Drain(db, collection)
	require.Equal(t, []string{"c 1 1", "u 1 1 2", "d 1 2", "c 2 3", "u 2 3 4"}, testbed.Summary(events, "before.n", "after.n"))
	for _, image := range []string{"before.text", "after.text"} {
		require.True(t, events[4].Field(image) == `"`+text+`"`, "%s is not whole", image)
	}
}
