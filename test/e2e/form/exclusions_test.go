package form_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/testbed"
)

const bothImages = "capture.mode: change_streams_update_full_with_pre_image, snapshot.mode: initial"

// seedUser makes a collection with one row for the snapshot.
func seedUser(db *testbed.Database) {
	db.CreateWithPreImages("users")
	db.Insert("users", doc(`{"_id": 0, "u": {"secret": "HIDDEN", "name": "shown-row"}}`))
}

// writeSecrets gives u.secret a value in every way there is, and returns how many changes that takes.
func writeSecrets(db *testbed.Database) int {
	db.Insert("users", doc(`{"_id": 1, "u": {"secret": "HIDDEN", "name": "shown"}}`))
	updates := []string{
		`{"u.secret": "HIDDEN-2"}`,
		`{"u": {"secret": {"deep": "HIDDEN"}, "name": "shown"}}`,
		`{"u.secret.deep": "HIDDEN-2"}`,
		`{"u": [{"secret": "HIDDEN"}, {"secret": "HIDDEN"}, [{"secret": "HIDDEN", "name": "shown"}]]}`,
		`{"u.0": {"secret": "HIDDEN-2"}, "u.1": {"secret": "HIDDEN-2"}}`,
		`{"u.0.secret": "HIDDEN-3", "u.2.0.secret": "HIDDEN-3"}`,
	}
	for _, update := range updates {
		db.Update("users", 1, doc(`{"$set": `+update+`}`))
	}
	db.Replace("users", 1, doc(`{"u": {"secret": "HIDDEN", "name": "shown-last"}}`))
	db.Delete("users", 1)
	return len(updates) + 3
}

// storedInNATS is every message of every stream, and so of every bucket, with its headers.
func storedInNATS(t *testing.T, js jetstream.JetStream) string {
	t.Helper()
	var all strings.Builder
	for name, info := range testbed.Streams(t, js) {
		stream, err := js.Stream(t.Context(), name)
		require.NoError(t, err)
		for seq := max(info.State.FirstSeq, 1); seq <= info.State.LastSeq; seq++ {
			message, err := stream.GetMsg(t.Context(), seq)
			if errors.Is(err, jetstream.ErrMsgNotFound) {
				continue
			}
			require.NoError(t, err)
			all.Write(message.Data)
			for _, values := range message.Header {
				all.WriteString(strings.Join(values, ""))
			}
		}
	}
	return all.String()
}

func TestExcludedAndRenamedFieldsAreNeverStoredInNATS(t *testing.T) {
	t.Parallel()
	db := testbed.SharedMongo(t).NewDatabase()
	seedUser(db)
	// With no envelope-builder yet, all that is read from MongoDB stays in NATS.
	cdc := testbed.RunServices(t, testbed.Options{}, testbed.Reader, testbed.Snapshotter, testbed.Batcher)
	pages := cdc.Listen(db, "users", "fields: '*'", "traceKeyTemplate: '{{u.secret}}{{u.alias}}'",
		"properties: {"+bothImages+", field.exclude.list: '*.users.u.secret', field.renames: '*.users.u.name:alias'}")
	js := cdc.NATS.Connect()
	waitUntilStored := func(text string) {
		testbed.Eventually(t, text+" to be stored", func() bool { return strings.Contains(storedInNATS(t, js), text) })
	}
	waitUntilStored("shown-row")
	changes := writeSecrets(db)
	waitUntilStored("shown-last")
	stored := storedInNATS(t, js)
	assert.False(t, strings.Contains(stored, "HIDDEN"), "an excluded value is stored")
	assert.False(t, strings.Contains(stored, "\x02name\x00"), "a field is stored under its old name")

	cdc.Start(testbed.EnvelopeBuilder)
	events := pages.Events(1 + changes)
	require.Equal(t, `{"_id":0,"u":{"alias":"shown-row"}}`, events[0].Field("after"))
	require.Equal(t, "shown-row", events[0].TraceKey)
	require.Equal(t, `{"_id":1,"u":{"alias":"shown-last"}}`, events[changes].Field("before"))
	assert.False(t, strings.Contains(storedInNATS(t, js), "HIDDEN"), "an excluded value is stored")
}

func TestFieldExcludedFromAfterAppearsNowhereInAnyFormat(t *testing.T) {
	db, cdc := start(t)
	seedUser(db)
	var subscribers []*testbed.Subscriber
	for _, format := range []string{"relaxed", "debezium"} {
		pages := cdc.Listen(db, format, "format: "+format, "fields: ['*', updatedFields, -after.u.secret]", "properties: {"+bothImages+"}")
		pages.Notice("snapshot_finished")
		subscribers = append(subscribers, pages)
	}
	changes := writeSecrets(db)

	for _, pages := range subscribers {
		events := pages.Events(1 + changes)
		for _, event := range events {
			assert.NotContains(t, event.String(), "HIDDEN")
		}
		assert.Contains(t, events[0].Field("after"), "shown-row")
		assert.Contains(t, events[3].Field("updatedFields"), "shown")
		assert.Contains(t, events[changes].Field("before"), "shown-last")
	}
}
