package form_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestListsMatchWholeNamesCreatedLater(t *testing.T) {
	db, cdc := start(t)
	mongo := testbed.SharedMongo(t)
	eu, test := mongo.Database(db.Name()+"_eu"), mongo.Database(db.Name()+"_test")
	names := strings.NewReplacer("DB", db.Name())
	cases := map[string]struct{ properties, want string }{
		"database":         {`{database.include.list: DB}`, "DB.orders DB.Orders_2026 DB.old_orders DB.last"},
		"databases":        {`{database.include.list: 'DB(_..)?', collection.exclude.list: '.*\.(old_)?orders'}`, "DB.Orders_2026 DB_eu.stock DB.last"},
		"other-databases":  {`{database.exclude.list: .*_test, collection.include.list: 'DB.*\.(orders|last)'}`, "DB.orders DB_eu.orders DB.last"},
		"collections":      {`{collection.include.list: ['DB\.orders.*', 'DB\.last']}`, "DB.orders DB.Orders_2026 DB.last"},
		"literal":          {`{filters.match.mode: literal, collection.include.list: 'DB.orders.*, DB_eu.STOCK, DB.last'}`, "DB_eu.stock DB.last"},
		"exclusions-alone": {`{collection.exclude.list: '.*orders'}`, "DB.Orders_2026 DB.last"},
	}
	for name, c := range cases {
		cdc.Apply(db.ListenerFile(name, "order: listener", "properties: "+names.Replace(c.properties)))
	}
	for name := range cases {
		cdc.WaitState(name, "streaming")
	}

	for _, collection := range []string{"orders", "Orders_2026", "old_orders"} {
		db.Insert(collection, bson.M{})
	}
	test.Insert("orders", bson.M{})
	eu.Insert("orders", bson.M{})
	eu.Insert("stock", bson.M{})
	db.Insert("last", bson.M{})

	for name, c := range cases {
		want := strings.Fields(names.Replace(c.want))
		assert.Equal(t, want, each(cdc.NATS.Subscribe(name).Events(len(want)), namespace), name)
	}
}

func TestSkippedOperations(t *testing.T) {
	db, cdc := start(t)
	noUpdates := cdc.Listen(db, "no-updates", "properties: {skipped.operations: u}")
	onlyUpdates := cdc.Listen(db, "only-updates", "properties: {skipped.operations: [c, d]}")

	for id := range 2 {
		db.Insert("orders", bson.M{"_id": id})
		db.Update("orders", id, doc(`{"$set": {"n": 1}}`))
		db.Replace("orders", id, doc(`{"n": 2}`))
		db.Delete("orders", id)
	}

	require.Equal(t, []string{"c 0", "d 0", "c 1", "d 1"}, testbed.Summary(noUpdates.Events(4)))
	require.Equal(t, []string{"u 0", "u 0", "u 1", "u 1"}, testbed.Summary(onlyUpdates.Events(4)))
}

func TestTransactionEndsWithoutALaterWrite(t *testing.T) {
	db, cdc := start(t)
	pages := cdc.Listen(db, "books", "collections: orders, payments", "fields: [transaction, source.lsid, source.txnNumber]",
		"properties: {provide.transaction.metadata: true}")
	db.Insert("orders", bson.M{"_id": "alone"})
	write := func(outcome error, collections ...string) error {
		return db.Transaction(func(ctx context.Context) error {
			for _, collection := range collections {
				if _, err := db.Collection(collection).InsertOne(ctx, bson.M{}); err != nil {
					return err
				}
			}
			return outcome
		})
	}
	abort := errors.New("abort")
	require.ErrorIs(t, write(abort, "orders"), abort)
	require.NoError(t, write(nil, "orders", "unwatched", "payments", "orders"))

	require.Equal(t, "null", pages.Event().Field("transaction"))
	events, end := pages.Events(3), pages.Notice("transaction_end")
	require.Equal(t, []string{"1 1", "2 1", "3 2"}, each(events, func(e testbed.Event) string {
		return e.Field("transaction.total_order") + " " + e.Field("transaction.data_collection_order")
	}))
	id := strings.TrimSuffix(events[0].Field("source.lsid"), `"`) + ":" + events[0].Field("source.txnNumber") + `"`
	for _, event := range events {
		require.Equal(t, id, event.Field("transaction.id"))
	}
	require.Contains(t, string(end.Raw), `"transaction":`+id)
	require.Contains(t, string(end.Raw), `"events":3`)
	require.Equal(t, events[2].Seq, end.AfterSeq)
	require.Equal(t, []string{db.NS("orders"), db.NS("payments")}, end.Namespaces)
	pages.ExpectNoMore(db, "orders")
}

func TestPropertiesThatAreNotHonouredAreNotedOrRefused(t *testing.T) {
	db, cdc := start(t)
	apply := func(property string) testbed.Result {
		return cdc.TryApply(db.ListenerFile("orders", "properties: {"+property+"}"), "--dry-run")
	}
	noted := apply("max.queue.size: 8192")
	require.Zero(t, noted.ExitCode, noted.Output())
	require.Contains(t, noted.Stdout, "max.queue.size: has no effect")

	for property, want := range map[string]string{
		"signal.data.collection: shop.signals":   "mongocdc snapshot",
		"capture.mod: change_streams":            "capture.mode",
		"capture.scope: databse":                 "database",
		"collection.include.list: 'a\\.(?!b).*'": "look-",
	} {
		refused := apply(property)
		assert.NotZero(t, refused.ExitCode, property)
		assert.Contains(t, refused.Stderr, want, property)
	}
}

func TestOversizeSkipAnnouncesWhatItLeavesOut(t *testing.T) {
	db, cdc := start(t)
	pages := cdc.Listen(db, "orders", "properties: {cursor.oversize.handling.mode: skip, cursor.oversize.skip.threshold: 100}")

	db.Insert("orders", bson.M{"_id": 1, "text": strings.Repeat("x", 100)}, bson.M{"_id": 2})

	require.Equal(t, []string{"c 2"}, testbed.Summary(pages.Events(1)))
	require.Contains(t, string(pages.Notice("skipped").Raw), `"key":1`)
}
