package spine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestAQuietCollectionKeepsItsPlaceOnABusyOplog(t *testing.T) {
	t.Parallel()
	mongo := testbed.StartMongo(t, testbed.MongoOptions{SmallOplog: true})
	s := newShop(t, testbed.Run(t, testbed.Options{}), mongo)
	pages := s.listen("quiet", "collections: quiet", quickIdle)
	s.insert("quiet", 1)
	lastChange := s.db.Clock()

	// Each step is well within the oplog, so the listener never falls behind.
	testbed.Eventually(t, "the oplog to lose the last change", func() bool {
		for range 3 {
			s.db.Insert("busy", padded(bson.NewObjectID(), 128<<10))
		}
		s.awaitCursor("quiet")
		return mongo.OplogStart().After(lastChange)
	})
	s.crash(func() { s.insert("quiet", 2) })

	expect(t, pages, inserted("quiet", 1, 2)...)
	require.Empty(t, pages.UnreadNotices())
}

func TestRemovingTheCollectionOfTheLastEventKeepsTheCursor(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	pages := s.listen("orders", "collections: a, b")
	s.insert("b", 1)
	s.insert("a", 2)
	expect(t, pages, "c b 1", "c a 2")

	s.paused(func() {
		s.listen("orders", "collections: b")
		s.insert("a", 3)
		s.insert("b", 4)
	})

	expect(t, pages, "c b 4")
	pages.ExpectNoMore(s.db, "b")
}

func TestTheCursorOutlivesTheMatchOfItsLastEvent(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	s.insert("orders", 1)
	pages := s.listen("orders", `pipeline: '[{$match: {"fullDocument.s": "on"}}]'`)
	s.db.Update("orders", 1, testbed.Set("s", "on"))
	expect(t, pages, "u orders 1")

	s.Main.Stop()
	s.db.Update("orders", 1, testbed.Set("s", "off"))
	s.Main.Restart()

	pages.ExpectNoMore(s.db, "orders", bson.E{Key: "s", Value: "on"})
}

func TestACatchUpThatOutlastsTheTimeoutStillEnds(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	pages := s.listen("orders", "collections: orders", "properties: {mongodb.socket.timeout.ms: 50, cursor.max.await.time.ms: 10}")

	s.paused(func() {
		s.insert("unwatched", testbed.UpTo(1000)...)
		s.insert("orders", 1)
		// The delay stands for a scan of a long stretch of oplog, which each new attempt would begin again.
		s.db.FailCommand(testbed.Failure{Commands: []string{"getMore"}, Delay: 300 * time.Millisecond})
	})

	expect(t, pages, "c orders 1")
}

func TestTheCursorOnlyMovesForwardWhenAStreamBreaks(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	pages := s.listen("orders", quickIdle)
	ids, last := testbed.UpTo(150), s.position("orders")

	for i, failure := range []testbed.Failure{
		{ErrorCode: 91, ErrorLabels: []string{"ResumableChangeStreamError"}}, // which the driver resumes from
		{CloseConnection: true},
		{ErrorCode: 237}, // a killed cursor, which it gives up on
	} {
		failure.Commands, failure.Times = []string{"getMore"}, 1
		stop := s.db.FailCommand(failure)
		s.insert("orders", ids[50*i:][:50]...)
		s.db.AwaitFailure()
		stop()
		testbed.Eventually(t, "the cursor to move", func() bool {
			before := last
			last = s.position("orders")
			require.GreaterOrEqual(t, last, before)
			return last > before
		})
	}

	require.Equal(t, inserted("orders", ids...), describe(pages.Drain(s.db, "orders")))
}

func TestLagIsMeasuredAgainstTheServerAndNotTheLastEvent(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	proxy := testbed.StartProxy(t, testbed.SharedMongo(t).Servers[0].Address)
	pages := s.Listen(s.db.Via(proxy), "orders", "collections: orders", quickIdle)
	s.WaitState("orders", "streaming")
	s.awaitCursor("orders")

	proxy.DropReplies()
	s.insert("orders", 1)
	s.WaitStatus("orders", "fall behind", func(status testbed.Status) bool { return *status.LagSeconds >= 2 })
	proxy.Heal()

	expect(t, pages, "c orders 1")
	s.WaitStatus("orders", "catch up, though its only event is old", func(status testbed.Status) bool {
		return status.State == "streaming" && *status.LagSeconds < 2
	})
}
