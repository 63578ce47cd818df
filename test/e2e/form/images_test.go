package form_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func beforeAndAfter(e testbed.Event) string {
	return fmt.Sprintf("%s %s>%s", e.Op, e.Field("before.n"), e.Field("after.n"))
}

func enableImages(t *testing.T, db *testbed.Database, collection string) {
	t.Helper()
	command := bson.D{{Key: "collMod", Value: collection}, {Key: "changeStreamPreAndPostImages", Value: bson.M{"enabled": true}}}
	require.NoError(t, db.RunCommand(t.Context(), command).Err())
}

func TestCaptureModeDecidesWhichImagesExist(t *testing.T) {
	db, cdc := start(t)
	db.CreateWithPreImages("orders")
	modes := map[string][]string{
		"change_streams":                            {"u >", "u >3", "d >"},
		"change_streams_update_full":                {"u >2", "u >3", "d >"},
		"change_streams_with_pre_image":             {"u 1>", "u 1>3", "d 3>"},
		"change_streams_update_full_with_pre_image": {"u 1>2", "u 1>3", "d 3>"},
	}
	for mode := range modes {
		printed := cdc.Apply(db.ListenerFile(mode, "fields: [before, after]", "properties: {capture.mode: "+mode+"}")).Stdout
		assert.Equal(t, mode != "change_streams_update_full_with_pre_image", strings.Contains(printed, "null"), printed)
	}

	db.Insert("orders", doc(`{"_id": 1, "n": 1}`), doc(`{"_id": 2, "n": 1}`))
	db.Update("orders", 1, doc(`{"$set": {"n": 2}}`))
	db.Replace("orders", 2, doc(`{"n": 3}`))
	db.Delete("orders", 2)

	for mode, want := range modes {
		assert.Equal(t, append([]string{"c >1", "c >1"}, want...), each(cdc.NATS.Subscribe(mode).Events(5), beforeAndAfter), mode)
	}
}

func TestMissingPreImagesAreNamedWithTheirCommandAndCounted(t *testing.T) {
	db, cdc := start(t)
	db.Insert("orders", doc(`{"_id": 1, "n": 1}`))
	hint := fmt.Sprintf(`db.getSiblingDB(%q).runCommand({collMod: "orders", changeStreamPreAndPostImages: {enabled: true}})`, db.Name())
	file := db.ListenerFile("orders", "fields: [before]", "properties: {capture.mode: change_streams_with_pre_image}")
	require.Contains(t, cdc.Apply(file).Stdout, hint)
	pages := cdc.NATS.Subscribe("orders")

	db.Update("orders", 1, doc(`{"$set": {"n": 2}}`))
	enableImages(t, db, "orders")
	require.NotContains(t, cdc.CLI("check", "orders").Output(), "collMod")
	db.Update("orders", 1, doc(`{"$set": {"n": 3}}`))
	require.Equal(t, []string{"u >", "u 2>"}, each(pages.Events(2), beforeAndAfter))

	// A collection that is made again has lost the setting.
	require.NoError(t, db.Collection("orders").Drop(t.Context()))
	db.Insert("orders", doc(`{"_id": 1, "n": 4}`))
	db.Delete("orders", 1)
	require.Equal(t, []string{"c >", "d >"}, each(pages.Events(2), beforeAndAfter))
	require.Contains(t, cdc.CLI("check", "orders").Output(), hint)
	cdc.WaitStatus("orders", "count two missing images", func(status testbed.Status) bool {
		var counts struct{ MissingImages int }
		return json.Unmarshal(status.Raw, &counts) == nil && counts.MissingImages == 2
	})
}

const withStoredImages = "capture.mode: change_streams_update_full_with_pre_image, capture.mode.full.update.type: post_image"

func TestPostImagesAreExactWhereLookupsAreLater(t *testing.T) {
	t.Parallel()
	db := testbed.SharedMongo(t).NewDatabase()
	db.CreateWithPreImages("orders")
	db.Insert("orders", doc(`{"_id": 1, "n": 0}`))
	cdc := testbed.RunServices(t, testbed.Options{}, testbed.EnvelopeBuilder, testbed.Batcher)
	exact := cdc.Listen(db, "exact", "properties: {"+withStoredImages+"}")
	later := cdc.Listen(db, "later")

	for range 2 {
		db.Update("orders", 1, doc(`{"$inc": {"n": 1}}`))
	}
	cdc.Start(testbed.Reader)

	require.Equal(t, []string{"u >1", "u >2"}, each(exact.Events(2), beforeAndAfter))
	require.Equal(t, []string{"u >2", "u >2"}, each(later.Events(2), beforeAndAfter))
}

func TestEventsWithoutStoredImagesNeverStopAListener(t *testing.T) {
	db, cdc := start(t)
	for _, collection := range []string{"orders", "unwanted"} {
		db.Insert(collection, doc(`{"_id": 1, "n": 0}`))
	}
	pages := cdc.Listen(db, "orders", "fields: [before, after]", "properties: {"+withStoredImages+", collection.exclude.list: .*unwanted}")
	increment := doc(`{"$inc": {"n": 1}}`)

	db.Update("unwanted", 1, increment)
	db.Update("orders", 1, increment)
	require.Equal(t, "u >", beforeAndAfter(pages.Event()))

	// The cursor now rests on an event that has no images.
	cdc.MustCLI("pause", "orders")
	cdc.WaitState("orders", "paused")
	enableImages(t, db, "orders")
	db.Update("orders", 1, increment)
	cdc.MustCLI("resume", "orders")

	require.Equal(t, "u 1>2", beforeAndAfter(pages.Event()))
	pages.ExpectNoMore(db, "orders")
}
