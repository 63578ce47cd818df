//go:build conformance

package conformance_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

// Each test starts one JVM, and so pairs a capture mode with other properties.

func newDatabase(t *testing.T) *testbed.Database {
	t.Helper()
	db := testbed.SharedMongo(t).NewDatabase()
	db.CreateWithPreImages("orders")
	db.CreateWithPreImages("payments")
	return db
}

func TestDefaults(t *testing.T) {
	db := newDatabase(t)
	values := everyType(t)
	for id, value := range values {
		db.Insert("history", bson.D{{Key: "_id", Value: id}, {Key: "value", Value: value}})
	}
	for _, id := range everyKey {
		db.Insert("history_by_key", bson.M{"_id": id})
	}
	p := startPair(t, db, false, map[string]string{"database.include.list": db.Name()})
	p.expectSameRows(len(values) + len(everyKey))

	p.expectSame(writeEveryOperation(db, "orders"))
	p.expectSame(writeEveryType(t, db))
	changes, _ := writeTransactions(t, db)
	p.expectSame(changes)

	names := []string{"fs.files", "my orders", "a*", "a>", "Zürich-😀\x1f\x7f\u2028", strings.Repeat("long", 60)}
	for _, collection := range names {
		db.Insert(collection, bson.M{"_id": 1})
	}
	p.expectSame(len(names))

	db.Insert("types", bson.D{{Key: "_id", Value: "not finite"}, {Key: "n", Value: bson.A{math.NaN(), math.Inf(-1)}}})
	p.expectDifference(`[NaN,-Infinity]`, `[{\"$numberDouble\": \"NaN\"},{\"$numberDouble\": \"-Infinity\"}]`)

	testbed.SharedMongo(t).Database(db.Name()+"_test").Insert("orders", bson.M{"_id": 1})
	theirs, ours := p.drain()
	require.Len(t, theirs, 1, "while streaming, Debezium matches part of a database's name")
	require.Empty(t, ours)
}

func TestDeltasWithSchemasTransactionsAndHeartbeats(t *testing.T) {
	db := newDatabase(t)
	db.Insert("history", bson.M{"_id": 1}, bson.M{"_id": 2})
	p := startPair(t, db, true, map[string]string{
		"capture.mode":                 "change_streams",
		"capture.scope":                "database",
		"capture.target":               db.Name(),
		"provide.transaction.metadata": "true",
		"heartbeat.interval.ms":        "200",
	})
	p.expectSameRows(2)

	p.expectSame(writeEveryOperation(db, "orders"))
	p.expectSame(writeEveryOperation(db, "2 odd-names"))
	changes, transactions := writeTransactions(t, db)
	p.expectSame(changes + 2*transactions)

	testbed.Eventually(t, "a heartbeat from each", func() bool {
		p.expectSame(0)
		return len(p.theirHeartbeats) > 0 && len(p.ourHeartbeats) > 0
	})
	p.compare(1, p.theirHeartbeats[:1], p.ourHeartbeats[:1])
}

func TestPreImagesWithCollectionPatternsAndTransactions(t *testing.T) {
	db := newDatabase(t)
	for _, collection := range []string{"orders_old", "orders_new", "ledger"} {
		db.Insert(collection, doc(`{"_id": "a", "n": 1}`), doc(`{"_id": "b", "n": 2}`))
	}
	p := startPair(t, db, false, map[string]string{
		"capture.mode":                                                "change_streams_with_pre_image",
		"collection.include.list":                                     db.Name() + `\.ORDERS.*, ` + db.NS("payments"),
		"snapshot.include.collection.list":                            `.*_old`,
		"snapshot.collection.filter.overrides":                        db.NS("orders_old"),
		"snapshot.collection.filter.overrides." + db.NS("orders_old"): `{n: {$gt: NumberInt(1)}}`,
		"provide.transaction.metadata":                                "true",
		"topic.transaction":                                           "commits",
		"extended.headers.enabled":                                    "false",
	})
	p.expectSameRows(1)

	p.expectSame(writeEveryOperation(db, "orders"))
	p.expectSame(writeEveryOperation(db, "orders_without_images"))
	writeEveryOperation(db, "payments_pending")
	writeEveryOperation(db, "ledger")
	p.expectSame(0)
	changes, transactions := writeTransactions(t, db)
	p.expectSame(changes + 2*transactions)
}

func TestBothImagesWithFieldFilters(t *testing.T) {
	db := newDatabase(t)
	db.CreateWithPreImages("people")
	person := func(id string) bson.D {
		return append(bson.D{{Key: "_id", Value: id}}, doc(`{"name": "Ada", "nick": "A", "pin": 1, "home": {"city": "Bern", "door": 2, "floor": 3},
			"cards": [{"number": 4, "brand": "x", "expires": 5}, 6, {"number": 7}], "age": 8}`)...)
	}
	db.Insert("people", person("row"))
	p := startPair(t, db, false, map[string]string{
		"capture.mode":                  "change_streams_update_full_with_pre_image",
		"capture.mode.full.update.type": "post_image",
		"database.include.list":         db.Name(),
		"collection.exclude.list":       `.*\.ledger`,
		"field.exclude.list":            "*.peo*.pin, *.anonymous._id, *.logs.lines.text, " + db.NS("PEOPLE.home.door") + "," + db.NS("people.cards.number"),
		"field.renames":                 "*.people.name:alias,*.people.alias:title,*.people.nick:handle,*.people.home.city:town,*.people.cards.brand:issuer",
	})
	p.expectSameRows(1)

	writeEveryOperation(db, "ledger")
	p.expectSame(writeEveryOperation(db, "orders"))
	p.expectSame(writeEveryOperation(db, "without_images"))
	changes, _ := writeTransactions(t, db)
	p.expectSame(changes)

	db.Insert("anonymous", bson.M{"_id": 1, "n": 1})
	db.Delete("anonymous", 1)
	p.expectSame(2)

	updates := []string{
		`{"$set": {"pin": 9}}`,
		`{"$set": {"age": 9, "name": "Bea", "pin": 9, "zone": 9}}`,
		`{"$set": {"home.city": "Oslo", "home.door": 9, "home.floor": 9}}`,
		`{"$set": {"home": {"city": "Oslo", "door": 9, "floor": 9}}}`,
		`{"$set": {"cards.0.brand": "y", "cards.0.expires": 9, "cards.0.number": 9, "cards.2.number": 9}}`,
		`{"$set": {"cards.0": {"brand": "y", "number": 9, "expires": 9}}}`,
		`{"$set": {"cards": [{"brand": "y", "number": 9, "expires": 9}]}}`,
		`{"$unset": {"age": "", "pin": "", "home.door": ""}}`,
		`{"$unset": {"nick": ""}}`,
		`{"$unset": {"home.city": ""}}`,
	}
	for _, update := range updates {
		db.Insert("people", person(update))
		db.Update("people", update, doc(update))
		db.Replace("people", update, person(update)[:3])
		db.Delete("people", update)
	}
	p.expectSame(4 * len(updates))

	db.Insert("people", person("leak"), person("removal"), person("renamed twice"))
	p.expectSame(3)
	db.Update("people", "leak", doc(`{"$set": {"cards.0": {"number": 10}, "cards.2": {"number": 11}}}`))
	p.expectDifference(`\"cards.2\": {\"number\": 11}`, `\"cards.2\": {}`)
	db.Update("people", "removal", doc(`{"$unset": {"home": "", "age": ""}}`))
	p.expectDifference(`"removedFields":["age"]`, `"removedFields":["age","home"]`)
	db.Update("people", "renamed twice", doc(`{"$unset": {"name": ""}}`))
	p.expectDifference(`"removedFields":["alias"]`, `"removedFields":["title"]`)

	line := bson.M{"text": strings.Repeat("x", 300)}
	db.Insert("logs", bson.M{"_id": 1, "lines": bson.A{line, line}})
	p.expectSame(1)
	db.Update("logs", 1, bson.A{doc(`{"$set": {"lines": {"$slice": ["$lines", 1]}}}`)})
	p.expectOnlyDebeziumToStop(`"truncatedArrays":[{"field":"lines","size":1}]`)
}

func TestLookupAndPreImagesWithAPipelineAndLiteralLists(t *testing.T) {
	db := newDatabase(t)
	db.Insert("orders", doc(`{"_id": "row", "status": "replaced", "tags": []}`))
	p := startPair(t, db, false, map[string]string{
		"capture.mode":            "change_streams_update_full_with_pre_image",
		"field.renames":           "*.orders.old:new",
		"filters.match.mode":      "literal",
		"collection.include.list": db.NS("orders") + "," + db.NS("a.*"),
		"skipped.operations":      "d",
		"cursor.pipeline":         `[{$match: {'fullDocument.status': {$not: /^REPL/i}}}, {$unset: ['fullDocument.tags', 'fullDocumentBeforeChange.lines']}]`,
	})
	p.expectSameRows(1)

	const replacementAndDelete = 2
	p.expectSame(writeEveryOperation(db, "orders") - replacementAndDelete)
	db.Insert("a.*", bson.M{"_id": 1})
	db.Insert("ab", bson.M{"_id": 1})
	require.NoError(t, db.Collection("a.*").Drop(t.Context()))
	p.expectSame(1)

	db.Insert("orders", doc(`{"_id": "clash", "old": 1, "new": 2}`))
	p.expectOnlyDebeziumToStop(`\"old\": 1,\"new\": 2`)
}
