package snapshots

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
)

func TestWhereKeepsAFilteredCopyRight(t *testing.T) {
	s := newShop(t)
	s.db.CreateWithPreImages("orders")
	s.add("orders", `{"_id": 1, "status": "paid"}`, `{"_id": 2, "status": "new"}`, `{"_id": 3, "status": "new"}`)
	const where = "where: {status: paid}"
	plain := s.listen("plain", where, mode("initial"))
	images := s.listen("images", where, mode("initial", "capture.mode: change_streams_update_full_with_pre_image"))
	both := func(line string) {
		t.Helper()
		plain.expect(line)
		images.expect(line)
	}
	plain.expectSnapshot("orders", "initial", 1)
	images.expectSnapshot("orders", "initial", 1)

	s.add("orders", `{"_id": 4, "status": "new"}`, `{"_id": 5, "status": "paid"}`)
	both("c orders 5")
	s.set("orders", 2, "status", "paid")
	both("u orders 2")
	s.set("orders", 1, "status", "refunded")
	both("d orders 1 left")
	s.db.Replace("orders", 5, bson.M{"status": "void"})
	both("d orders 5 left")

	// Only a pre-image tells that a document never matched.
	s.set("orders", 3, "note", "late")
	plain.expect("d orders 3 left")
	s.db.Delete("orders", 4)
	both("d orders 4")

	for _, f := range []*follower{plain, images} {
		s.MustCLI("snapshot", f.listener)
		f.expectSnapshot("orders", "requested", 2)
	}
	plain.expectCopy("orders", bson.M{"status": "paid"})
	images.expectCopy("orders", bson.M{"status": "paid"})
}

func TestWhereUsesTheCollectionsCollationForRowsAndChanges(t *testing.T) {
	s := newShop(t)
	s.command(`{"create": "orders", "collation": {"locale": "en", "strength": 2}}`)
	s.add("orders", `{"_id": 1, "status": "PAID"}`, `{"_id": 2, "status": "new"}`)
	f := s.listen("main", "where: {status: paid}", mode("initial"))
	f.expectSnapshot("orders", "initial", 1)
	s.add("orders", `{"_id": 3, "status": "new"}`, `{"_id": 4, "status": "Paid"}`)
	f.expect("c orders 4")
}

func TestSnapshotAfterANewWhereBringsACopyInLine(t *testing.T) {
	s := newShop(t)
	s.add("orders", `{"_id": 1, "region": "eu"}`, `{"_id": 2, "region": "us"}`)
	f := s.listen("main", "where: {region: eu}", mode("initial"))
	f.expectSnapshot("orders", "initial", 1)

	require.Contains(t, s.apply("main", "where: {region: us}", mode("initial")), "`mongocdc snapshot main` brings a copy in line")
	s.MustCLI("snapshot", "main")
	f.expectSnapshot("orders", "requested", 2)
	f.expectCopy("orders", bson.M{"region": "us"})
}

func TestAllFiltersNarrowRowsTogetherButOnlySomeNarrowChanges(t *testing.T) {
	s := newShop(t)
	s.fill("orders", 1000)
	s.insert("products", 1)
	const overrides = "snapshot.collection.filter.overrides"
	f := s.listen("main", "where: {_id: {$mod: [300, 0]}}", `pipeline: '[{$match: {"fullDocument._id": {$ne: 600}}}]'`,
		mode("initial", shortSteps, overrides+": "+s.db.NS("orders"), overrides+"."+s.db.NS("orders")+": '{_id: {$lt: 1000}}'"))
	f.expect("snapshot_started orders,products (initial)", "r orders 300", "r orders 900", "snapshot_finished orders,products incomplete")

	s.insert("orders", 1199, 1200)
	f.expect("c orders 1200")
	s.MustCLI("snapshot", "main", "orders", "--filter", "{_id: {$gt: 300}}")
	f.expect("snapshot_started orders (requested)", "r orders 900", "snapshot_finished orders incomplete")
}

func TestIncludeListLimitsSnapshotsButNotChanges(t *testing.T) {
	s := newShop(t)
	s.insert("orders", 1)
	s.insert("logs", 1)
	s.insert("audit", 1)
	only := mode("initial", "snapshot.include.collection.list: "+s.db.NS("orders"))
	f := s.listen("main", "collections: orders, logs", only)
	f.expectSnapshot("orders", "initial", 1)
	require.False(t, f.lastNotice().All, "a copy must not sweep the other collections")

	require.Contains(t, s.apply("main", "collections: orders, logs, audit", only), "new changes only")
	s.insert("logs", 2)
	f.expect("c logs 2")

	// Naming a collection overrules the list.
	s.MustCLI("snapshot", "main", "logs")
	f.expectSnapshot("logs", "requested", 1, 2)
}

func TestRowThatAFilterOrPipelineFailsOnIsAnnouncedAndPassedOver(t *testing.T) {
	s := newShop(t)
	s.add("orders", `{"_id": 1, "n": 1}`, `{"_id": 2, "n": 0}`, `{"_id": 3, "n": 1}`)
	for name, line := range map[string]string{
		"where":    `where: '{$expr: {$divide: [1, "$n"]}}'`,
		"pipeline": `pipeline: '[{$set: {"fullDocument.share": {$divide: [1, "$fullDocument.n"]}}}]'`,
	} {
		f := s.listen(name, line, mode("initial"))
		f.expect("snapshot_started orders (initial)", "r orders 1", "skipped orders", "r orders 3")
		f.through("snapshot_finished")
	}
}
