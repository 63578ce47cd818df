package spine_test

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestEachKindOfChangeArrivesUnderTheDefaults(t *testing.T) {
	inBothShapes(t, func(t *testing.T, s *shop) {
		s.insert("orders", 1) // history, which no_data leaves out
		pages := s.listen("orders")
		id, err := bson.ObjectIDFromHex("665f1c2ab9e77a0001a4d2c3")
		require.NoError(t, err)
		next := func(seq int, op, after string) {
			require.JSONEq(t, fmt.Sprintf(`{"seq": %d, "op": %q, "ns": %q, "key": {"$oid": %[4]q}, "traceKey": %[4]q, "record": {"after": %s}}`,
				seq, op, s.db.NS("orders"), id.Hex(), after), pages.Event().String())
		}
		const key = `"_id": {"$oid": "665f1c2ab9e77a0001a4d2c3"}`

		s.db.Insert("orders", bson.M{"_id": id, "status": "new", "total": 5})
		next(1, "c", `{`+key+`, "status": "new", "total": 5}`)
		s.db.Update("orders", id, testbed.Set("status", "paid"))
		next(2, "u", `{`+key+`, "status": "paid", "total": 5}`)
		s.db.Replace("orders", id, bson.M{"refunded": true})
		next(3, "u", `{`+key+`, "refunded": true}`)
		s.db.Delete("orders", id)
		next(4, "d", `null`)

		pages.ExpectNoMore(s.db, "orders")
		require.Empty(t, pages.UnreadNotices())
	})
}

func TestEachListenerHasItsOwnCollectionsAndCursor(t *testing.T) {
	inBothShapes(t, func(t *testing.T, s *shop) {
		other := testbed.SharedMongo(t).NewDatabase()
		everything := s.listen("everything")
		users := s.listen("users", "collections: users")
		mixed := s.listen("mixed", "collections: users, "+other.NS("products"))

		s.MustCLI("pause", "users")
		s.insert("users", 1)
		other.Insert("products", bson.M{"_id": 2})
		other.Insert("users", bson.M{"_id": 3})
		s.insert("products", 4)
		s.insert("users", 5)

		expect(t, everything, "c users 1", "c products 4", "c users 5")
		require.Equal(t, other.NS("products"), expect(t, mixed, "c users 1", "c products 2", "c users 5")[1].NS)
		require.Zero(t, s.stream("MONGOCDC_PAGES_users").Msgs)

		s.MustCLI("resume", "users")
		expect(t, users, "c users 1", "c users 5")
	})
}

func TestValuesArriveUnchanged(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	pages := s.listen("orders", "fields: [after, updateDescription]")

	t.Log("NaN and infinities, at any depth")
	s.db.Insert("orders", bson.M{"_id": 1, "x": math.NaN(), "y": bson.A{math.Inf(1)}, "z": bson.M{"w": math.Inf(-1)}})
	require.JSONEq(t, `{"_id": 1, "x": {"$numberDouble": "NaN"}, "y": [{"$numberDouble": "Infinity"}], "z": {"w": {"$numberDouble": "-Infinity"}}}`,
		pages.Event().Field("after"))

	t.Log("integers that a double would round")
	const large = 9007199254740993
	s.db.Insert("orders", bson.M{"_id": large})
	s.db.Update("orders", large, testbed.Set("n", large))
	event := pages.Events(2)[1]
	require.Equal(t, "9007199254740993", event.TraceKey)
	for _, value := range []string{string(event.Key), event.Field("after.n"), event.Field("updateDescription.updatedFields.n")} {
		require.JSONEq(t, `{"$numberLong": "9007199254740993"}`, value)
	}

	t.Log("text that is not UTF-8")
	s.db.Insert("orders", bson.M{"_id": 2, "text": "a\xffb\x00\""})
	require.JSONEq(t, `"a\ufffdb\u0000\""`, pages.Event().Field("after.text"))

	t.Log("the deepest document that MongoDB stores")
	deep := bson.M{"end": true}
	for range 178 {
		deep = bson.M{"a": deep}
	}
	s.db.Insert("orders", bson.M{"_id": 3, "a": deep})
	require.Contains(t, pages.Event().Field("after"), `{"end":true}`)
}

func TestUpdatesFindTheirDocumentsByAnyKindOfID(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	pages := s.listen("orders", "format: canonical")
	id := bson.NewObjectID()
	ids := []any{
		1, int64(2), 2.5, math.NaN(), bson.NewDecimal128(0x3040000000000000, 7), "1", "", "$id", id, id.Hex(), nil, true,
		bson.DateTime(1), bson.Timestamp{T: 1, I: 1}, bson.MinKey{}, bson.MaxKey{},
		bson.Binary{Data: []byte{1}}, bson.Binary{Subtype: bson.TypeBinaryUUID, Data: make([]byte, 16)},
		bson.D{{Key: "b", Value: 1}, {Key: "a", Value: 2}}, bson.D{{Key: "a", Value: 2}, {Key: "b", Value: 1}}, bson.D{},
		bson.D{{Key: "$ref", Value: "users"}, {Key: "$id", Value: 1}},
	}
	var documents []any
	for i, id := range ids {
		documents = append(documents, bson.D{{Key: "_id", Value: id}, {Key: "i", Value: i}})
	}
	s.db.Insert("orders", documents...)
	inserts := pages.Events(len(ids))

	_, err := s.db.Collection("orders").UpdateMany(t.Context(), bson.M{}, testbed.Set("seen", true))
	require.NoError(t, err)

	for i, update := range pages.Events(len(ids)) {
		require.Equal(t, string(inserts[i].Key), string(update.Key))
		require.Equal(t, string(update.Key), update.Field("after._id"))
		require.Equal(t, inserts[i].Field("after.i"), update.Field("after.i"))
		require.Equal(t, "true", update.Field("after.seen"))
	}
}

func TestUpdatedPathsTellAFieldFromAnIndex(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	s.db.Insert("orders", bson.M{"_id": 1, "a": bson.M{"0": 1}, "b": bson.A{1}})
	pages := s.listen("orders", "fields: updateDescription")

	s.db.Update("orders", 1, bson.M{"$set": bson.M{"a.0": 2, "b.0": 3}})

	event := pages.Event()
	require.JSONEq(t, `{"a.0": 2, "b.0": 3}`, event.Field("updateDescription.updatedFields"))
	require.JSONEq(t, `{"a.0": ["a", "0"]}`, event.Field("updateDescription.disambiguatedPaths"), event)
}

func TestAReplacementHasItsDocumentEvenWithoutLookups(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	s.insert("orders", 1)
	pages := s.listen("orders", "fields: [after, updateDescription]", "properties: {capture.mode: change_streams}")

	s.db.Replace("orders", 1, bson.M{"whole": true})

	require.JSONEq(t, `{"after": {"_id": 1, "whole": true}, "updateDescription": null}`, string(expect(t, pages, "u orders 1")[0].Record))
}

func TestAnUpdateWhoseDocumentHasGoneIsStillAnUpdate(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	s.insert("orders", 1, 2)
	s.insert("drafts", 3)
	pages := s.listen("orders")

	s.paused(func() {
		s.db.Update("orders", 1, testbed.Set("n", 1))
		s.db.Update("orders", 2, testbed.Set("n", 2))
		s.db.Delete("orders", 1)
		s.db.Update("drafts", 3, testbed.Set("n", 3))
		s.db.Rename("drafts", "archive")
	})

	events := expect(t, pages, "u orders 1", "u orders 2", "d orders 1", "u drafts 3")
	require.Equal(t, "null", events[0].Field("after"))
	require.Equal(t, "2", events[1].Field("after.n"))
	require.Equal(t, "null", events[3].Field("after"))
	require.Equal(t, events[3].Seq, pages.Notice("rename").AfterSeq)
}

func TestCollectionsWithOddNamesAreCaptured(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	names := []string{"fs.files", "a.b.c", "my orders", "a*", "a>", "a.b", `say "hi"`, "größe"}
	list := ""
	for _, name := range names {
		list += fmt.Sprintf("%q, ", s.db.NS(name))
	}
	applied := s.Apply(s.db.ListenerFile("odd", "collections: ["+list+"]"))
	pages := s.NATS.Subscribe("odd")
	require.Contains(t, applied.Stdout, s.db.NS("a.b.c"))

	for _, name := range names {
		s.insert("a_b", 1)
		s.db.Delete("a_b", 1)
		s.insert(name, 1)
		s.db.Update(name, 1, testbed.Set("in", name))
		require.JSONEq(t, fmt.Sprintf("%q", name), expect(t, pages, "c "+name+" 1", "u "+name+" 1")[1].Field("after.in"))
	}

	refusal := s.TryApply(s.db.ListenerFile("files", "collections: fs.files"))
	require.NotZero(t, refusal.ExitCode)
	require.Contains(t, refusal.Stderr, "write "+s.db.NS("fs.files"))
}

func TestChangesAtOneClusterTimeSurviveACrashAmongThem(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	s.insert("orders", 0)
	pages := s.listen("orders", "pageSize: 3", "maxWaitTime: 300")

	require.NoError(t, s.db.Transaction(func(ctx context.Context) error {
		orders := s.db.Collection("orders")
		for _, id := range testbed.UpTo(8) {
			if _, err := orders.InsertOne(ctx, bson.M{"_id": id}); err != nil {
				return err
			}
		}
		if _, err := orders.UpdateByID(ctx, 1, testbed.Set("n", 1)); err != nil {
			return err
		}
		_, err := orders.UpdateByID(ctx, 1, testbed.Set("n", 2))
		return err
	}))
	expect(t, pages, inserted("orders", 1, 2, 3)...)
	s.crash(func() { s.insert("orders", 9, 10, 11, 12, 13, 14) })
	expect(t, pages, append(inserted("orders", 4, 5, 6, 7, 8), "u orders 1", "u orders 1", "c orders 9", "c orders 10")...)

	s.crash(func() { s.insert("orders", 15, 16) })
	expect(t, pages, inserted("orders", 11, 12, 13, 14, 15, 16)...)
}
