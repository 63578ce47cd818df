package snapshots

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestAddedCollectionAloneIsBackfilled(t *testing.T) {
	s := newShop(t)
	s.insert("orders", 1)
	s.insert("products", 1, 2, 3)

	for _, name := range []string{"when_needed", "initial"} {
		f := s.listen(name, "collections: orders", mode(name))
		f.expectSnapshot("orders", "initial", 1)

		printed := s.apply(name, "collections: orders, products", mode(name))
		require.Contains(t, printed, s.db.NS("products")+" will be backfilled: about 3 documents")
		require.Contains(t, printed, "keeps its cursor")
		f.expectSnapshot("products", "collection_added", 1, 2, 3)
		require.False(t, f.lastNotice().All, "a copy must not sweep the other collections")
		f.expectCopy("orders", everything)
		f.expectCopy("products", everything)
	}
}

func TestAddedCollectionGetsNoHistoryTheOldWay(t *testing.T) {
	s := newShop(t)
	s.insert("orders", 1)
	s.insert("products", 1, 2)
	oldWay := mode("when_needed", "snapshot.new.collections: false")
	f := s.listen("main", "collections: orders", oldWay)
	f.expectSnapshot("orders", "initial", 1)

	require.Contains(t, s.apply("main", "collections: orders, products", oldWay), "new changes only, no history")
	s.expectNoSnapshotDue("main")

	// A second listener loads the history, so it comes only once.
	s.listen("history", "collections: products", mode("initial_only")).expectSnapshot("products", "initial", 1, 2)
	s.insert("products", 3)
	f.expect("c products 3")
}

func TestHistoryIsReloadedByModeOrSecondListenerOrCommand(t *testing.T) {
	s := newShop(t)
	s.insert("orders", 1, 2)
	f := s.listen("main", "collections: orders")
	s.insert("orders", 3)
	f.expect("c orders 3")

	require.Contains(t, s.apply("main", "collections: orders", mode("initial")), "will be backfilled: about 3 documents")
	f.expectSnapshot("orders", "snapshot_mode", 1, 2, 3)

	// Only the switch reloads: neither an edit under that mode, nor the switch back.
	s.apply("main", "collections: orders", "pageSize: 10", mode("initial"))
	require.Contains(t, s.apply("main", "collections: orders", mode("when_needed")), "only if the cursor is off the oplog")
	s.expectNoSnapshotDue("main")

	s.listen("second", "collections: orders", mode("initial")).expectSnapshot("orders", "initial", 1, 2, 3)
	s.insert("orders", 4)
	f.expect("c orders 4")

	require.Contains(t, s.MustCLI("snapshot", "main").Stdout, "Done: 4 rows")
	f.expectSnapshot("orders", "requested", 1, 2, 3, 4)

	require.Contains(t, s.apply("main", "collections: orders", mode("initial_only")), "stops reading changes, and takes no snapshot")
	s.WaitState("main", "finished")
	s.MustCLI("snapshot", "main")
	f.expectSnapshot("orders", "requested", 1, 2, 3, 4)
}

func TestRemovingACollectionOrNarrowingThePipelineKeepsTheCursor(t *testing.T) {
	s := newShop(t)
	f := s.listen("main", "collections: orders, products")

	// Each edit hides the very event that the cursor rests on.
	s.insert("products", 1)
	f.expect("c products 1")
	s.MustCLI("pause", "main")
	s.add("orders", `{"_id": 1, "status": "new"}`)
	s.insert("products", 2)
	printed := s.apply("main", "collections: orders")
	require.Contains(t, printed, "keeps its cursor")
	require.Contains(t, printed, "no longer captures "+s.db.NS("products"))
	s.MustCLI("resume", "main")
	f.expect("c orders 1")

	s.MustCLI("pause", "main")
	s.add("orders", `{"_id": 2, "status": "paid"}`, `{"_id": 3, "status": "new"}`)
	s.apply("main", "collections: orders", `pipeline: '[{$match: {"fullDocument.status": "paid"}}]'`)
	s.MustCLI("resume", "main")
	s.add("orders", `{"_id": 4, "status": "paid"}`)
	f.expect("c orders 2", "c orders 4")
	require.Equal(t, 1, s.Cursor("main").Epoch)
}

func TestPipelineAppliesToSnapshotsUnlessSwitchedOff(t *testing.T) {
	s := newShop(t)
	s.add("orders", `{"_id": 1, "status": "paid", "card": "4111"}`, `{"_id": 2, "status": "new", "card": "4222"}`)
	const pipeline = `pipeline: '[
  {$match: {operationType: "update", "updateDescription.updatedFields.status": {$exists: true}, "fullDocument.status": "paid"}},
  {$unset: "fullDocument.card"}]'`

	f := s.listen("new", pipeline, mode("initial"))
	f.expectSnapshot("orders", "initial", 1)
	require.JSONEq(t, `{"_id": 1, "status": "paid"}`, f.lastEvent().Field("after"))
	s.MustCLI("snapshot", "new")
	f.expectSnapshot("orders", "requested", 1)
	require.JSONEq(t, `{"_id": 1, "status": "paid"}`, f.lastEvent().Field("after"))

	old := s.listen("old", pipeline, mode("initial", "snapshot.apply.pipeline: false"))
	old.expectSnapshot("orders", "initial", 1, 2)
	require.Equal(t, `"4222"`, old.lastEvent().Field("after.card"))

	s.insert("orders", 3)
	s.set("orders", 2, "status", "paid")
	for _, f := range []*follower{f, old} {
		f.expect("u orders 2")
		require.JSONEq(t, `{"_id": 2, "status": "paid"}`, f.lastEvent().Field("after"))
	}
}

func TestMissingImagesAreExplained(t *testing.T) {
	s := newShop(t)
	s.insert("orders", 1)

	printed := s.apply("deltas", "fields: [before, after]", properties("capture.mode: change_streams"))
	require.Regexp(t, `before.*null.*capture\.mode`, printed)
	require.Regexp(t, `after.*null.*capture\.mode`, printed)

	fix := fmt.Sprintf(`db.getSiblingDB(%q).runCommand({collMod: "orders", changeStreamPreAndPostImages: {enabled: true}})`, s.db.Name())
	require.Contains(t, s.apply("images", "fields: [before, after]", properties("capture.mode: change_streams_update_full_with_pre_image")), fix)
	require.Contains(t, s.CLI("check", "images").Output(), fix)
	f := s.follow("images")
	s.set("orders", 1, "n", 1)
	f.expect("u orders 1")
	require.Equal(t, "null", f.lastEvent().Field("before"))

	s.command(`{"collMod": "orders", "changeStreamPreAndPostImages": {"enabled": true}}`)
	require.NotContains(t, s.CLI("check", "images").Output(), "collMod")
	s.set("orders", 1, "n", 2)
	f.expect("u orders 1")
	require.Equal(t, "1", f.lastEvent().Field("before.n"))
}

func TestBusyListenerIsSplitByAddingAReader(t *testing.T) {
	s := newShopOf(t, testbed.Reader, testbed.EnvelopeBuilder, testbed.Batcher)
	// Two names could hash to one slot, which a single reader takes.
	all := s.listen("all", "collections: orders, products, users")
	orders := s.listen("orders", "collections: orders")
	s.insert("orders", 1)
	all.expect("c orders 1")
	orders.expect("c orders 1")

	s.MustCLI("pause", "orders")
	s.Start(testbed.Reader)
	s.insert("orders", 2)
	s.WaitStatus("all", "have two readers", func(status testbed.Status) bool { return len(status.Readers) == 2 })
	s.insert("orders", 3)
	all.expect("c orders 2", "c orders 3")
	s.insert("products", 1)
	all.expect("c products 1")

	// The other listener on that collection has a cursor of its own.
	s.MustCLI("resume", "orders")
	orders.expect("c orders 2", "c orders 3")
}
