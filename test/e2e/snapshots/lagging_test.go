package snapshots

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestALateLookupInARecreatedCollectionStillConverges(t *testing.T) {
	s := newShop(t)
	s.insert("orders", 1, 2)
	f := s.listen("main", "collections: orders", mode("when_needed"))
	f.expectSnapshot("orders", "initial", 1, 2)

	s.MustCLI("pause", "main")
	s.set("orders", 1, "n", 1)
	s.set("orders", 2, "n", 2)
	s.db.Rename("orders", "archive")
	s.add("orders", `{"_id": 1, "stranger": true}`)
	s.MustCLI("resume", "main")

	f.expect("u orders 1", "u orders 2")
	require.JSONEq(t, `{"_id": 1, "stranger": true}`, f.events[2].Field("after"))
	require.Equal(t, "null", f.events[3].Field("after"))
	f.through("rename")
	f.expect("c orders 1")
	f.expectCopy("orders", everything)
}

func TestABackfillThatOvertakesARenameIsClearedByItsNotice(t *testing.T) {
	s := newShopOf(t, testbed.Snapshotter, testbed.EnvelopeBuilder, testbed.Batcher)
	s.insert("draft", 1, 2)
	noData := s.listen("no_data", "collections: orders")
	whenNeeded := s.listen("when_needed", "collections: orders", mode("when_needed"))
	whenNeeded.expectSnapshot("orders", "initial")

	s.db.Rename("draft", "orders")
	for _, f := range []*follower{noData, whenNeeded} {
		s.MustCLI("snapshot", f.listener, "--detach")
		f.expectSnapshot("orders", "requested", 1, 2)
	}
	s.Start(testbed.Reader)

	whenNeeded.through("rename")
	whenNeeded.expectSnapshot("orders", "collection_replaced", 1, 2)
	whenNeeded.expectCopy("orders", everything)

	noData.through("rename")
	noData.catchUp("orders")
	require.Empty(t, noData.copy)
	s.MustCLI("snapshot", "no_data")
	noData.expectCopy("orders", everything)
}
