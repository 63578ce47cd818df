//go:build conformance

package conformance_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/mongocdc/mongocdc/test/testbed"
)

// A lookup gives the document as it is when read. So no function here writes to a document again after updating it,
// unless in the same transaction. Each returns how many changes it made.

var doc = testbed.Document

func writeEveryOperation(db *testbed.Database, collection string) int {
	// MongoDB records an update as a replacement when that is shorter.
	padding := strings.Repeat("p", 300)
	updates := []any{
		doc(`{"$set": {"status": "paid", "address.city": "Oslo", "lines.1.price": 7}}`),
		doc(`{"$unset": {"status": "", "address.zip": "", "😀\u001f": ""}}`),
		doc(`{"$inc": {"total": {"$numberLong": "1"}}, "$rename": {"status": "state"}}`),
		doc(`{"$push": {"lines": {"price": 3}}}`),
		doc(`{"$pop": {"lines": 1}}`),
		doc(`{"$set": {"byNumber.0": "a field, not a position"}}`),
		bson.A{doc(`{"$set": {"tags": {"$slice": ["$tags", 2]}}}`)},
	}
	order := func(id int) bson.D {
		return append(doc(`{"status": "new", "total": 5, "address": {"city": "Bern", "zip": "3000"}, "byNumber": {"0": ""}, "😀\u001f": 1,
			"lines": [{"price": 1}, {"price": 2}]}`), bson.E{Key: "_id", Value: id}, bson.E{Key: "tags", Value: bson.A{padding, padding, padding}})
	}
	for id, update := range updates {
		db.Insert(collection, order(id))
		db.Update(collection, id, update)
	}
	db.Insert(collection, order(100), order(101))
	db.Replace(collection, 100, doc(`{"status": "replaced"}`))
	db.Delete(collection, 101)
	return 2*len(updates) + 4
}

// writeEveryType puts each value in an insert and in an update, as Debezium spells the two differently.
func writeEveryType(t *testing.T, db *testbed.Database) int {
	t.Helper()
	values := everyType(t)
	for id, value := range values {
		db.Insert("types", bson.D{{Key: "_id", Value: id}, {Key: "inserted", Value: value}})
		db.Update("types", id, bson.M{"$set": bson.M{"updated": value}})
	}
	for _, id := range everyKey {
		db.Insert("keys", bson.M{"_id": id})
		db.Delete("keys", id)
	}
	return 2 * (len(values) + len(everyKey))
}

// writeTransactions commits two in a row on one session, with an aborted one between them.
func writeTransactions(t *testing.T, db *testbed.Database) (changes, transactions int) {
	t.Helper()
	session, err := db.Client().StartSession()
	require.NoError(t, err)
	defer session.EndSession(t.Context())
	ctx := mongo.NewSessionContext(t.Context(), session)
	write := func(collection string, models ...mongo.WriteModel) {
		_, err := db.Collection(collection).BulkWrite(ctx, models)
		require.NoError(t, err)
	}
	transact := func(end func(context.Context) error, writes func()) {
		require.NoError(t, session.StartTransaction())
		writes()
		require.NoError(t, end(ctx))
	}
	insert := func(id string) mongo.WriteModel { return mongo.NewInsertOneModel().SetDocument(bson.M{"_id": id}) }

	transact(session.CommitTransaction, func() {
		write("orders", insert("kept"), insert("gone"))
		write("payments", insert("first"))
		write("orders",
			mongo.NewUpdateOneModel().SetFilter(bson.M{"_id": "kept"}).SetUpdate(doc(`{"$set": {"n": 1}}`)),
			mongo.NewUpdateOneModel().SetFilter(bson.M{"_id": "gone"}).SetUpdate(doc(`{"$set": {"n": 2}}`)),
			mongo.NewDeleteOneModel().SetFilter(bson.M{"_id": "gone"}))
	})
	transact(session.AbortTransaction, func() { write("orders", insert("aborted")) })
	transact(session.CommitTransaction, func() { write("payments", insert("second")) })
	return 7, 2
}
