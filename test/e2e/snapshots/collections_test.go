package snapshots

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

// mixedIDs has every type that an _id can have, with pairs that are alike as text.
var mixedIDs = []string{
	`{"$minKey":1}`, `null`,
	`{"$numberDouble":"NaN"}`, `{"$numberDouble":"-Infinity"}`, `{"$numberInt":"1"}`, `{"$numberDouble":"1.5"}`,
	`{"$numberLong":"2"}`, `{"$numberDecimal":"2.50"}`, `{"$numberLong":"9007199254740992"}`, `{"$numberLong":"9007199254740993"}`,
	`""`, `"$a"`, `"1"`, `"665f1c2ab9e77a0001a4d2c3"`, `"B"`, `"a"`, `"é"`, `"` + strings.Repeat("z", 3000) + `"`,
	`{}`, `{"a":"x","b":"y"}`, `{"b":"y","a":"x"}`, `{"b":["y"]}`, `{"$ref":"users","$id":"x"}`,
	`{"$binary":{"base64":"AQ==","subType":"00"}}`,
	`{"$binary":{"base64":"AAECAwQFBgcICQoLDA0ODw==","subType":"00"}}`, `{"$binary":{"base64":"AAECAwQFBgcICQoLDA0ODw==","subType":"04"}}`,
	`{"$oid":"665f1c2ab9e77a0001a4d2c3"}`, `false`, `true`,
	`{"$date":{"$numberLong":"-1"}}`, `{"$date":{"$numberLong":"1"}}`, `{"$timestamp":{"t":1,"i":1}}`,
	`{"$dbPointer":{"$ref":"a.b","$id":{"$oid":"665f1c2ab9e77a0001a4d2c3"}}}`, `{"$code":"f"}`, `{"$code":"f","$scope":{"a":"x"}}`,
	`{"$maxKey":1}`,
}

func TestEveryKindOfIDInEveryKindOfCollection(t *testing.T) {
	s := newShop(t)
	const clustered, collated = `, "clusteredIndex": {"key": {"_id": 1}, "unique": true}`, `, "collation": {"locale": "en", "strength": 2}`
	kinds := map[string]string{
		"plain": "", "collated": collated, "capped": `, "capped": true, "size": 1000000`,
		"clustered": clustered, "clustered_collated": clustered + collated,
	}
	var documents []any
	for _, id := range slices.Backward(mixedIDs) {
		documents = append(documents, testbed.Document(`{"_id":`+id+`}`))
	}
	var wantRows, wantDeletes []string
	for name, options := range kinds {
		s.command(fmt.Sprintf(`{"create": %q%s}`, name, options))
		s.db.Insert(name, documents...)
		for _, id := range mixedIDs {
			wantRows, wantDeletes = append(wantRows, "r "+name+" "+id), append(wantDeletes, "d "+name+" "+id)
		}
	}

	// Steps of two and three rows end on every key between them; a filter has a way of its own to end a step.
	followers := []*follower{
		s.listen("twos", "format: canonical", mode("initial", shortSteps)),
		s.listen("threes", "format: canonical", mode("initial", "snapshot.fetch.size: 3"), "where: {gone: null}"),
	}
	for _, f := range followers {
		f.through("snapshot_started")
		lines := f.through("snapshot_finished")
		require.ElementsMatch(t, wantRows, lines[:len(lines)-1], f.listener)
	}

	for name := range kinds {
		_, err := s.db.Collection(name).DeleteMany(t.Context(), everything)
		require.NoError(t, err)
	}
	f := followers[0]
	for len(f.unread) < len(wantDeletes) {
		f.readPage()
	}
	require.ElementsMatch(t, wantDeletes, f.unread, "a change has the key of its row")
	require.Empty(t, f.copy)
}

func TestLargeDocumentsAreSnapshotted(t *testing.T) {
	s := newShop(t)
	s.insert("files", 1)
	s.db.Insert("files", bson.M{"_id": 2, "text": strings.Repeat("x", 16<<20-30)}, bson.M{"_id": 3, "text": strings.Repeat("y", 2<<20)})
	s.insert("files", 4)

	pages := s.Listen(s.db, "main", mode("initial"), "fields: [op]", `pipeline: '[{$match: {"fullDocument._id": {$gt: 0}}}]'`)
	finished := pages.Notice("snapshot_finished")
	require.Equal(t, uint64(4), finished.AfterSeq, "%s", pages.UnreadNotices()[len(pages.UnreadNotices())-1].Raw)

	pages = s.Listen(s.db, "whole")
	s.MustCLI("snapshot", "whole")
	require.Len(t, pages.Events(4)[1].Field("after.text"), 16<<20-30+len(`""`))
}

func TestViewsAndTimeSeriesAreRefusedByNameAndLeftOutOtherwise(t *testing.T) {
	s := newShop(t)
	s.insert("orders", 1)
	s.command(`{"create": "recent", "viewOn": "orders", "pipeline": []}`)
	s.command(`{"create": "readings", "timeseries": {"timeField": "at"}}`)
	s.add("readings", `{"at": {"$date": "2027-01-01T00:00:00Z"}}`)

	printed := s.apply("main", mode("initial"))
	for name, kind := range map[string]string{"recent": "view", "readings": "time-series collection"} {
		result := s.TryApply(s.db.ListenerFile("named", "collections: orders, "+name))
		require.NotZero(t, result.ExitCode)
		require.Contains(t, result.Stderr, s.db.NS(name)+" is a "+kind+", which has no change stream")
		require.Contains(t, printed, s.db.NS(name)+" is left out: it is a "+kind)
		require.Contains(t, s.Refused("snapshot", "main", name).Output(), s.db.NS(name)+" is a "+kind)
	}

	f := s.follow("main")
	f.expectSnapshot("orders", "initial", 1)
	s.add("readings", `{"at": {"$date": "2027-01-02T00:00:00Z"}}`)
	s.insert("orders", 2)
	f.expect("c orders 2")
}

func TestNothingToSnapshotStillFinishes(t *testing.T) {
	s := newShop(t)
	all, named := s.listen("all", mode("initial")), s.listen("named", "collections: orders", mode("initial"))
	all.expectSnapshot("", "initial")
	named.expectSnapshot("orders", "initial")
	s.insert("orders", 1)
	all.expect("c orders 1")
	named.expect("c orders 1")
}

func TestDropInMidSnapshotDoesNotFailIt(t *testing.T) {
	s := newShop(t)
	for _, name := range []string{"a", "b", "c"} {
		s.fill(name, interruptible)
	}
	s.fill("kept", 3)
	f := s.listen("main", mode("initial", shortSteps, "snapshot.max.threads: 1"))
	f.through("r a")

	// One gives way to a view, and one goes before its turn. The one being read goes last, as that lets the snapshot on.
	s.command(`{"drop": "c"}`)
	s.command(`{"create": "c", "viewOn": "kept", "pipeline": []}`)
	s.command(`{"drop": "b"}`)
	s.command(`{"drop": "a"}`)

	lines := f.through("snapshot_finished")
	require.True(t, f.lastNotice().Complete)
	require.NotContains(t, lines, "r c 1")
	require.Less(t, len(lines), interruptible, "the drop came too late to test anything")
	f.expect("drop c", "drop b", "drop a")
	f.expectCopy("kept", everything)
	require.Len(t, f.copy, 3)
}

func TestCollectionRemadeWithAnotherCollationInMidSnapshotDoesNotFailIt(t *testing.T) {
	s := newShop(t)
	s.command(`{"create": "orders", "collation": {"locale": "en"}}`)
	s.fillMixed("orders")
	f := s.listen("main", mode("initial", shortSteps, "snapshot.max.threads: 1"))
	f.through("r orders")

	// The range from some "a" to some "B" now runs backwards.
	s.command(`{"drop": "orders"}`)
	s.insert("orders", "a", "B")
	f.through("snapshot_finished")
	f.expectCopy("orders", everything)
}
