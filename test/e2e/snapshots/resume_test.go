package snapshots

import (
	"fmt"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

// splittable is enough documents for a collection to be read in several ranges.
const splittable = 30_000

// fillMixed adds documents whose _ids take turns among types, and whose strings sort by the collation.
func (s *shop) fillMixed(collection string) {
	ids := make([]any, splittable)
	// Cut in thirds, it has one bound among the "a" and one among the "B".
	kinds := func(i int) []any {
		a, b := fmt.Sprint("a", i), fmt.Sprint("B", i)
		return []any{i, i, a, a, a, b, b, b, bson.D{{Key: "n", Value: i}}, bson.NewObjectID()}
	}
	for i := range ids {
		ids[i] = kinds(i)[i%10]
	}
	ids[0], ids[1] = bson.MinKey{}, bson.MaxKey{}
	s.insert(collection, ids...)
}

func TestReplicasShareACollectionAndSurviveKills(t *testing.T) {
	s := newShopOf(t, testbed.Pipeline...)
	s.Start(testbed.Snapshotter)
	s.command(`{"create": "orders", "collation": {"locale": "en"}}`)
	s.fillMixed("orders")
	f := s.listen("main", mode("initial", shortSteps, "snapshot.max.threads: 1"))

	// Each replica reads one range at a time, and only the first range has numbers.
	isNumber := func(event testbed.Event) bool { return unicode.IsDigit(rune(event.Key[0])) }
	for turns, seen := 0, 1; turns < 10; {
		require.Less(t, seen, splittable/5, "the replicas did not work side by side")
		for f.readPage(); seen < len(f.events); seen++ {
			if isNumber(f.events[seen]) != isNumber(f.events[seen-1]) {
				turns++
			}
		}
	}

	replicas := s.Replicas(testbed.Snapshotter)
	replicas[0].Kill()
	replicas[1].Freeze()
	s.Start(testbed.Snapshotter)
	s.apply("main", mode("initial", "snapshot.fetch.size: 500"))
	for len(f.events) < splittable/3 {
		f.readPage()
	}
	replicas[1].Thaw()

	s.expectEachRowOnce(f.through("snapshot_finished"), splittable)
	require.True(t, f.lastNotice().Complete)
	s.insert("orders", -1)
	f.expect("c orders -1")
}

func TestKillInMidSnapshotRepeatsNoRowAndLosesNoWrite(t *testing.T) {
	s := newShop(t)
	s.fill("a", 3)
	s.fill("b", interruptible)
	f := s.listen("main", mode("initial", shortSteps, "snapshot.max.threads: 1"))
	lines := f.through("r b 5")
	s.Main.Kill()

	// All of these lie behind the snapshot, which will not see them.
	s.set("b", 1, "n", 1)
	s.db.Delete("b", 2)
	s.insert("b", 0)
	s.Main.Restart()
	require.NotEmpty(t, s.Cursor("main").Snapshots, "a half-done snapshot is still due")
	s.apply("main", mode("initial"))

	s.expectEachRowOnce(append(lines, f.through("snapshot_finished a,b")...), 3+interruptible)
	f.expect("u b 1", "d b 2", "c b 0")
	f.expectCopy("b", everything)
}

func TestFailedReadsAndLostCursorsDelayASnapshotButDoNotEndIt(t *testing.T) {
	s := newShop(t)
	s.fill("orders", interruptible)
	f := s.listen("main", mode("initial", shortSteps))
	lines := f.through("r orders")

	// The pause keeps the snapshot from ending while another test has the server's one fail point.
	failReads := func(code int) (stop func()) {
		s.MustCLI("pause", "main")
		defer s.MustCLI("resume", "main")
		return s.db.FailCommand(testbed.Failure{Commands: []string{"find"}, ErrorCode: code})
	}
	const cursorNotFound, unauthorized = 43, 13
	failReads(cursorNotFound)
	testbed.Eventually(t, "a read to fail", func() bool { return strings.Contains(s.Main.Output(), "read "+s.db.NS("orders")) })
	s.WaitState("main", "waiting")
	stop := failReads(unauthorized)
	s.WaitState("main", "failed")
	require.NotEmpty(t, s.Cursor("main").Snapshots)
	stop()
	s.apply("main", mode("initial"))

	s.expectEachRowOnce(append(lines, f.through("snapshot_finished")...), interruptible)
	require.True(t, f.lastNotice().Complete)
}

func TestSnapshotNeedsOnlyTheReadRole(t *testing.T) {
	t.Parallel()
	server := testbed.StartMongo(t, testbed.MongoOptions{Auth: true})
	db := server.NewDatabase()
	s := &shop{testbed.Run(t, testbed.Options{}), t, db.AsUser(server.CreateUser("cdc", testbed.Role{Role: "read", DB: db.Name()}))}
	s.command(`{"create": "orders", "clusteredIndex": {"key": {"_id": 1}, "unique": true}}`)
	s.fillMixed("orders")

	const where = `where: {_id: {$not: {$type: "object"}}}`
	pages := s.Listen(s.db, "main", mode("initial"), where, `pipeline: '[{$set: {"fullDocument.seen": true}}]'`, "pageSize: 5000")
	require.Equal(t, uint64(splittable*9/10), pages.Notice("snapshot_finished").Rows)
	require.Contains(t, s.MustCLI("snapshot", "main", "--filter", `{_id: {$lt: 100}}`).Stdout, "Done: 18 rows")
}
