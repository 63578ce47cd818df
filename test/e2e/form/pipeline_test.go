package form_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestPipelineIsTheSameInShellSyntaxAndInYAML(t *testing.T) {
	db, cdc := start(t)
	asTyped := cdc.Listen(db, "typed", `pipeline: |
  [
    // as Compass exports it
    {$match: {'fullDocument.owner': ObjectId("665f1c2ab9e77a0001a4d2c3"), "fullDocument.email": /@EXAMPLE\.com$/i,
      "fullDocument.placed": {$gte: ISODate("2026-01-01")}}},
    {$unset: ["fullDocument.owner", "fullDocument.placed"]},
    {$set: {"fullDocument.rank": NumberLong(7)}},
  ]`)
	asYAML := cdc.Listen(db, "yaml", `pipeline:
  - $match:
      fullDocument.owner: ObjectId("665f1c2ab9e77a0001a4d2c3")
      fullDocument.email: /@EXAMPLE\.com$/i
      fullDocument.placed: {$gte: 2026-01-01}
  - $unset: [fullDocument.owner, fullDocument.placed]
  - $set: {fullDocument.rank: 7}`)

	const owner, recent = `"owner": {"$oid": "665f1c2ab9e77a0001a4d2c3"}`, `"placed": {"$date": "2026-02-01T00:00:00Z"}`
	db.Insert("orders",
		doc(`{"_id": 1, "email": "a@example.com", "owner": "665f1c2ab9e77a0001a4d2c3", `+recent+`}`),
		doc(`{"_id": 2, "email": "a@example.org", `+owner+`, `+recent+`}`),
		doc(`{"_id": 3, "email": "a@example.com", `+owner+`, "placed": {"$date": "2025-12-31T00:00:00Z"}}`),
		doc(`{"_id": 4, "email": "a@example.com", `+owner+`, `+recent+`}`))

	const want = `{"after":{"_id":4,"email":"a@example.com","rank":7}}`
	require.Equal(t, want, record(asTyped.Event()))
	require.Equal(t, want, record(asYAML.Event()))
}

func TestReshapedEventsKeepTheirIdentity(t *testing.T) {
	db, cdc := start(t)
	for name, pipeline := range map[string]string{
		"project": `[{$project: {"fullDocument.total": 1}}]`,
		"replace": `[{$replaceWith: {fullDocument: {total: "$fullDocument.total"}}}]`,
		"redact":  `[{$redact: {$cond: ["$private", "$$PRUNE", "$$DESCEND"]}}, {$unset: "fullDocument._id"}]`,
	} {
		pages := cdc.Listen(db, name, "collections: "+name, "fields: [after, source.collection]", "pipeline: '"+pipeline+"'")
		db.Insert(name, doc(`{"_id": 1, "total": 5, "card": {"private": true}}`))
		db.Update(name, 1, doc(`{"$set": {"total": 6}}`))
		events := pages.Events(2)
		db.Delete(name, 1)
		require.NoError(t, db.Collection(name).Drop(t.Context()))
		events = append(events, pages.Event())

		source := `,"source":{"collection":"` + name + `"}}`
		assert.Equal(t, []string{"c 1", "u 1", "d 1"}, testbed.Summary(events), name)
		assert.Equal(t, []string{`{"after":{"total":5}` + source, `{"after":{"total":6}` + source, `{"after":null` + source}, each(events, record), name)
		assert.Equal(t, []string{db.NS(name)}, pages.Notice("drop").Namespaces, name)
	}
}

func TestComputingFromAnImageSparesTheEventsThatLackIt(t *testing.T) {
	db, cdc := start(t)
	db.CreateWithPreImages("orders")
	pages := cdc.Listen(db, "orders", "fields: [before, after]", "properties: {capture.mode: change_streams_with_pre_image}", `pipeline:
  - $set: {fullDocument.shop: eu}
  - $set: {fullDocument.n: {$size: $fullDocument.lines}, fullDocumentBeforeChange.n: {$size: $fullDocumentBeforeChange.lines}}`)

	db.Insert("orders", doc(`{"_id": 1, "lines": [1, 2]}`))
	db.Delete("orders", 1)

	require.Equal(t, []string{"c >2", "d 2>"}, each(pages.Drain(db, "orders", bson.E{Key: "lines", Value: bson.A{}}), beforeAndAfter))
}

func TestApplyRefusesAPipelineThatCannotRunAsAStream(t *testing.T) {
	db, cdc := start(t)
	for pipeline, want := range map[string]string{
		`[{$group: {_id: "$ns"}}]`:                          "$group is not a stage that change streams allow",
		`[{$project: {_id: 0}}]`:                            "removes _id, which identifies the event",
		`[{$set: {operationType: "insert"}}]`:               "changes operationType",
		`[{$replaceRoot: {newRoot: "$fullDocument"}}]`:      "fields: after delivers the document alone",
		`[{$match: {"fullDocument.n": {$greaterThan: 1}}}]`: "MongoDB refuses it",
		`[{$match: {“fullDocument.n”: 1}}]`:                 "straight",
	} {
		result := cdc.TryApply(db.ListenerFile("orders", "pipeline: '"+pipeline+"'"))
		assert.NotZero(t, result.ExitCode, pipeline)
		assert.Contains(t, result.Stderr, "line 7", pipeline)
		assert.Contains(t, result.Stderr, want, pipeline)
	}
	require.NotZero(t, cdc.CLI("get", "orders").ExitCode, "a refused listener was stored")
}

func TestApplyPointsOutAFilterThatCanNeverMatch(t *testing.T) {
	db, cdc := start(t)
	for line, want := range map[string]string{
		`pipeline: [{$match: {status: paid}}]`:       `"fullDocument.status"`,
		`pipeline: [{$match: {after.status: paid}}]`: `"fullDocument.status"`,
		`pipeline: [{$match: {operationType: c}}]`:   `"insert"`,
		`where: {fullDocument.status: paid}`:         `write "status"`,
	} {
		printed := cdc.Apply(db.ListenerFile("orders", line), "--dry-run").Stdout
		assert.Contains(t, printed, "can never match", line)
		assert.Contains(t, printed, want, line)
	}
}

func TestFilterThatDropsDeletesIsPointedOutAndBothFixesWork(t *testing.T) {
	db, cdc := start(t)
	const warning = "drops all deletes"
	require.Contains(t, cdc.Apply(db.ListenerFile("match", `pipeline: [{$match: {fullDocument.s: "on"}}]`)).Stdout, warning)
	require.NotContains(t, cdc.Apply(db.ListenerFile("or", `pipeline: [{$match: {$or: [{operationType: delete}, {fullDocument.s: "on"}]}}]`)).Stdout, warning)
	require.NotContains(t, cdc.Apply(db.ListenerFile("where", `where: {s: "on"}`)).Stdout, warning)

	db.Insert("lamps", doc(`{"_id": 1, "s": "on"}`), doc(`{"_id": 2, "s": "on"}`), doc(`{"_id": 3, "s": "off"}`))
	db.Delete("lamps", 1)
	db.Update("lamps", 2, doc(`{"$set": {"s": "off"}}`))
	db.Insert("lamps", doc(`{"_id": 4, "s": "on"}`))

	for name, want := range map[string][]string{
		"match": {"c 1", "c 2", "c 4"},
		"or":    {"c 1", "c 2", "d 1", "c 4"},
		"where": {"c 1", "c 2", "d 1", "d 2", "c 4"},
	} {
		assert.Equal(t, want, testbed.Summary(cdc.NATS.Subscribe(name).Events(len(want))), name)
	}
}

func TestPipelineThatFailsOnOneDocumentSkipsOnlyThatOne(t *testing.T) {
	db, cdc := start(t)
	db.Insert("orders", doc(`{"_id": 1, "n": "1"}`), doc(`{"_id": 2, "n": "private"}`), doc(`{"_id": 3, "n": "3"}`))
	pages := cdc.Listen(db, "orders", "properties: {snapshot.mode: initial}", `pipeline: [{$set: {fullDocument.n: {$toInt: $fullDocument.n}}}]`)
	expectSkipped := func(key string) {
		t.Helper()
		notice := pages.Notice("skipped")
		assert.Contains(t, string(notice.Raw), `"key":`+key)
		assert.Contains(t, notice.Reason, "pipeline")
		assert.NotContains(t, notice.Reason, "private", "a notice quotes the document")
	}
	require.Equal(t, []string{"r 1", "r 3"}, testbed.Summary(pages.Events(2)))
	expectSkipped("2")

	// One insertMany shares its cluster time among its documents.
	db.Insert("orders", doc(`{"_id": 4, "n": "4"}`), doc(`{"_id": 5, "n": "private"}`), doc(`{"_id": 6, "n": "6"}`))
	require.Equal(t, []string{`{"after":{"_id":4,"n":4}}`, `{"after":{"_id":6,"n":6}}`}, each(pages.Events(2), record))
	expectSkipped("5")

	db.Update("orders", 4, doc(`{"$set": {"n": "private"}}`))
	db.Delete("orders", 6)
	require.Equal(t, []string{"d 6"}, testbed.Summary(pages.Events(1)))
	expectSkipped("4")

	pages.ExpectNoMore(db, "orders", bson.E{Key: "n", Value: "7"})
	for _, notice := range pages.UnreadNotices() {
		assert.NotEqual(t, "skipped", notice.Type, "%s", notice.Raw)
	}
	cdc.WaitState("orders", "streaming")
}
