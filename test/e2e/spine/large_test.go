package spine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

const megabyte = 1 << 20

// requireText compares long text without printing it.
func requireText(t *testing.T, want string, event testbed.Event, path string) {
	t.Helper()
	var document struct{ Text string }
	require.NoError(t, event.Decode(path, &document))
	require.True(t, want == document.Text, "%s.text has %d bytes, and should be %d others", path, len(document.Text), len(want))
}

func TestARecordTooLargeForAPageArrivesByReference(t *testing.T) {
	inBothShapes(t, func(t *testing.T, s *shop) {
		limit := min(maxPageBytes, int(s.js.Conn().MaxPayload()))
		pages := s.listen("orders")
		texts := []string{
			noise('a', 2*megabyte),
			noise('b', 6*megabyte),
			strings.Repeat("\x01", megabyte), // six times as long in JSON
			"small",
		}

		for id, text := range texts {
			s.db.Insert("orders", bson.M{"_id": id, "text": text})
		}

		for i, event := range expect(t, pages, inserted("orders", 0, 1, 2, 3)...) {
			requireText(t, texts[i], event, "after")
			require.Equal(t, len(event.Record) > limit, event.RecordRef != nil)
		}
	})
}

func TestLargeEventsPassAServerWithASmallMaxPayload(t *testing.T) {
	t.Parallel()
	nats := testbed.StartNATS(t, testbed.NATSOptions{MaxPayload: 32 << 10})
	s := newShop(t, testbed.Run(t, testbed.Options{NATS: nats}), testbed.SharedMongo(t))
	pages := s.listen("orders")
	id := strings.Repeat("k", 31<<10)

	s.db.Insert("orders", padded(1, megabyte), padded(id, 0))

	requireText(t, noise('x', megabyte), pages.Event(), "after")
	require.Equal(t, fmt.Sprintf("%q", id), string(pages.Event().Key))
	pages.ExpectNoMore(s.db, "orders")
}

func TestAnEventTooLargeForMongoDBArrivesWhole(t *testing.T) {
	inBothShapes(t, func(t *testing.T, s *shop) {
		s.db.CreateWithPreImages("orders")
		s.db.Insert("orders", padded(1, 9*megabyte))
		pages := s.listen("orders", "fields: [before, after]", "properties: {capture.mode: change_streams_update_full_with_pre_image}")
		text := noise('y', 9*megabyte)

		s.insert("orders", 2)
		s.db.Update("orders", 1, testbed.Set("text", text))
		s.insert("orders", 3)

		event := expect(t, pages, "c orders 2", "u orders 1", "c orders 3")[1]
		requireText(t, noise('x', 9*megabyte), event, "before")
		requireText(t, text, event, "after")
	})
}

func TestACursorInOrJustAfterASplitEventResumes(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	s.db.CreateWithPreImages("orders")
	s.db.Insert("orders", padded(1, 9*megabyte))
	pages := s.listen("orders", "fields: [before, updatedFields]",
		"properties: {capture.mode: change_streams_with_pre_image, cursor.max.await.time.ms: 60000}")
	first, second := noise('y', 9*megabyte), noise('z', 9*megabyte)
	s.db.Update("orders", 1, testbed.Set("text", first))
	expect(t, pages, "u orders 1")

	t.Log("a crash between two fragments")
	// The request that is already waiting gets the first, which fills its reply.
	stop := s.db.FailCommand(testbed.Failure{Commands: []string{"getMore"}, CloseConnection: true})
	s.db.Update("orders", 1, testbed.Set("text", second))
	s.db.AwaitFailure()
	s.crash(stop)
	event := expect(t, pages, "u orders 1")[0]
	requireText(t, first, event, "before")
	requireText(t, second, event, "updatedFields")

	t.Log("an edit after which the last event no longer splits")
	s.Main.Restart()
	s.listen("orders", "properties: {capture.mode: change_streams}")
	pages.ExpectNoMore(s.db, "orders")
}

func TestAHugeIDArrivesAndIsLookedUp(t *testing.T) {
	t.Parallel()
	s := separateServices(t)
	pages := s.listen("orders")
	ids := []string{strings.Repeat("k", 5000) + "1", strings.Repeat("k", 5000) + "2", strings.Repeat("k", 2*megabyte)}

	s.db.Insert("orders", bson.M{"_id": ids[0]}, bson.M{"_id": ids[1]}, bson.M{"_id": ids[2]})
	for _, id := range ids {
		s.db.Update("orders", id, testbed.Set("text", "changed"))
	}

	for i, event := range pages.Events(2 * len(ids)) {
		require.True(t, fmt.Sprintf("%q", ids[i%len(ids)]) == string(event.Key), "event %d has another key", i)
		if i >= len(ids) {
			requireText(t, "changed", event, "after")
		}
	}
	s.Replicas(testbed.Reader)[0].Restart()
	pages.ExpectNoMore(s.db, "orders")
}

func TestTheLargestDocumentArrivesWhole(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	pages := s.listen("orders")
	empty, err := bson.Marshal(padded(1, 0))
	require.NoError(t, err)
	size := 16*megabyte - len(empty)

	s.db.Insert("orders", padded(1, size))

	requireText(t, noise('x', size), pages.Event(), "after")
	pages.ExpectNoMore(s.db, "orders")
}

func TestAChangeThatMongoDBCannotSendIsAnnouncedAndPassed(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	pages := s.listen("orders")
	// Its stream is on the whole deployment, and meets those changes although it does not select them.
	elsewhere := testbed.SharedMongo(t).NewDatabase()
	bystander := s.Listen(elsewhere, "bystander", "collections: too large for a token, "+s.db.NS("users"))

	for collection, document := range map[string]bson.D{
		"too large for a token":    padded(strings.Repeat("k", 9*megabyte), 0),
		"too large for a fragment": padded(strings.Repeat("k", megabyte), 14*megabyte),
	} {
		s.db.Insert(collection, bson.M{"_id": 1}, document, bson.M{"_id": 2})
		s.insert("orders", len(collection))

		expect(t, pages, append(inserted(collection, 1, 2), inserted("orders", len(collection))...)...)
		notice := pages.Notice("skipped")
		require.Equal(t, []string{s.db.NS(collection)}, notice.Namespaces)
		require.Contains(t, notice.Reason, "_id")
	}
	pages.ExpectNoMore(s.db, "orders")
	bystander.ExpectNoMore(s.db, "users")
	require.Empty(t, append(pages.UnreadNotices(), bystander.UnreadNotices()...))
}
