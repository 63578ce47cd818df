package snapshots

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestCollectionReplacedByRenameOrOutIsAnnouncedAndBackfilled(t *testing.T) {
	s := newShop(t)
	s.insert("orders", 1)
	s.insert("staging", 2, 3)
	f, noData := s.listen("main", "collections: orders", mode("when_needed")), s.listen("no_data", "collections: orders")
	f.expectSnapshot("orders", "initial", 1)

	s.db.Rename("staging", "orders")
	f.expect("rename orders")
	require.Equal(t, s.db.NS("staging"), f.lastNotice().From)
	f.expectSnapshot("orders", "collection_replaced", 2, 3)

	s.insert("staging", 4)
	s.command(`{"aggregate": "staging", "pipeline": [{"$out": "orders"}], "cursor": {}}`)
	f.expect("rename orders")
	f.expectSnapshot("orders", "collection_replaced", 4)
	f.expectCopy("orders", everything)

	noData.expect("rename orders", "rename orders")
	s.insert("orders", 5)
	require.Empty(t, rows(noData.through("c orders 5")))
	s.expectNoSnapshotDue("no_data")
}

func TestOutIntoAWatchedDatabaseLeavesNoTemporaryCollectionInACopy(t *testing.T) {
	s := newShop(t)
	s.insert("orders", 1, 2)
	f := s.listen("main", mode("when_needed"))
	f.expectSnapshot("orders", "initial", 1, 2)

	s.command(`{"aggregate": "orders", "pipeline": [{"$out": "report"}], "cursor": {}}`)
	f.through("snapshot_finished report")
	f.expectCopy("report", everything)
	require.Len(t, f.copy, 4)
}

func TestLiveChangesFlowWhileABackfillHasNoSnapshotter(t *testing.T) {
	s := newShopOf(t, testbed.Reader, testbed.EnvelopeBuilder, testbed.Batcher)
	s.fill("orders", interruptible)
	f := s.listen("main", properties(shortBackfillSteps))
	command := testbed.Start(t, s.Command("snapshot", "main"))
	testbed.Eventually(t, "the command to say why it waits", func() bool { return strings.Contains(command.Output(), "no snapshotter is running") })
	s.set("orders", 1, "n", 1)
	f.expect("u orders 1")

	snapshotter := s.Start(testbed.Snapshotter)
	lines := f.through("r orders 5")
	for i, stop := range []func(){snapshotter.Freeze, snapshotter.Kill} {
		stop()
		// One document has had its row, and the other has not.
		s.set("orders", 2, "n", i)
		s.set("orders", interruptible, "n", i)
		lines = append(lines, f.through(fmt.Sprint("u orders ", interruptible))...)
		if i == 0 {
			snapshotter.Thaw()
			lines = append(lines, f.through("r orders")...)
		}
	}

	s.apply("main")
	s.Start(testbed.Snapshotter)
	s.expectEachRowOnce(append(lines, f.through("snapshot_finished")...), interruptible)
	f.expectCopy("orders", everything)
	require.Zero(t, command.Wait(), command.Output())
}

func TestRowNeverComesAfterANewerChange(t *testing.T) {
	s := newShop(t)
	s.fill("counters", 6)
	f := s.listen("main", properties(shortBackfillSteps), `pipeline: '[{$match: {"ns.coll": "counters"}}]'`)
	s.set("counters", 1, "n", 1)
	f.expect("u counters 1")

	// Rows pass through the pipeline in an aggregate, so this leaves them to grow old once they are read.
	s.db.FailCommand(testbed.Failure{Commands: []string{"aggregate"}, Delay: 150 * time.Millisecond})
	ctx, stop := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	defer writer.Wait()
	defer stop()
	writer.Go(func() {
		for ctx.Err() == nil {
			_, _ = s.db.Collection("counters").UpdateMany(ctx, everything, bson.M{"$inc": bson.M{"n": 1}}) // the events show that it works
		}
	})
	s.MustCLI("snapshot", "main")
	stop()
	f.through("snapshot_finished")

	newest := map[string]int{}
	for _, event := range f.events {
		var counter struct{ N int }
		require.NoError(t, event.Decode("after", &counter))
		if key := string(event.Key); event.Op == "u" {
			newest[key] = counter.N
		} else {
			require.GreaterOrEqual(t, counter.N, newest[key], "the row with seq %d", event.Seq)
		}
	}
	require.Len(t, newest, 6, "every counter has changed")
}

func TestSnapshotCommandTakesCollectionsAndAFilter(t *testing.T) {
	s := newShop(t)
	s.insert("orders", 1, 2, 3)
	s.insert("products", 1)
	s.insert("users", 1)
	f := s.listen("main", "collections: orders, products")

	var outcome struct {
		Finished bool
		Rows     int
	}
	require.NoError(t, json.Unmarshal([]byte(s.MustCLI("snapshot", "main", "products", "--json").Stdout), &outcome))
	require.True(t, outcome.Finished)
	require.Equal(t, 1, outcome.Rows)
	f.expectSnapshot("products", "requested", 1)

	s.MustCLI("snapshot", "main", s.db.NS("orders"), "--filter", `{_id: {$gte: NumberLong(2)}}`)
	f.expect("snapshot_started orders (requested)", "r orders 2", "r orders 3", "snapshot_finished orders incomplete")

	require.Contains(t, s.Refused("snapshot", "main", "users").Output(), `captures no collection "users"`)
	require.Contains(t, s.Refused("snapshot", "main", "--filter", `{n: `).Output(), "the filter")
	require.Contains(t, s.Refused("snapshot", "main", "--filter", `{n: {$mod: [0, 0]}}`).Output(), "MongoDB refuses the filter")
	require.Contains(t, s.Refused("snapshot", "main", "orders", "--cancel").Output(), "leave out the collections")
	s.expectNoSnapshotDue("main")
}

func TestSnapshotIsCancelledByInterruptOrByFlag(t *testing.T) {
	s := newShop(t)
	s.fill("orders", interruptible)
	f := s.listen("main", properties(shortBackfillSteps))

	for name, cancel := range map[string]func(*testbed.Process){
		"interrupt": func(command *testbed.Process) { command.Signal(os.Interrupt) },
		"flag":      func(*testbed.Process) { s.MustCLI("snapshot", "main", "--cancel") },
	} {
		command := testbed.Start(t, s.Command("snapshot", "main"))
		f.through("r orders")
		cancel(command)
		require.NotZero(t, command.Wait())
		require.Contains(t, command.Output(), "cancelled")

		f.through("snapshot_finished orders incomplete")
		s.insert("orders", name)
		f.expect(fmt.Sprintf("c orders %q", name))
		s.expectNoSnapshotDue("main")
	}
}

func TestSnapshotCommandShowsProgressRateAndTimeLeft(t *testing.T) {
	s := newShop(t)
	s.fill("orders", interruptible)
	s.apply("main", properties(shortBackfillSteps))
	s.db.FailCommand(testbed.Failure{Commands: []string{"find"}, Delay: 20 * time.Millisecond})

	command := testbed.Start(t, s.Command("snapshot", "main"))
	testbed.Eventually(t, "a line of progress", func() bool { return strings.Contains(command.Output(), " left\n") })
	require.Regexp(t, `[\d,]+ of about 5,000 rows, [\d,]+ rows/s, about \w+ left`, command.Output())
}

func TestCancellingTheFirstSnapshotLetsChangesThrough(t *testing.T) {
	s := newShop(t)
	s.fill("orders", interruptible)
	f := s.listen("main", mode("initial", shortSteps))
	s.insert("orders", 0)
	f.through("r orders")

	s.MustCLI("snapshot", "main", "--cancel")
	f.through("snapshot_finished orders incomplete")
	f.expect("c orders 0")
}

func TestEditInMidSnapshotKeepsItFromClaimingWhatItLeftOut(t *testing.T) {
	s := newShop(t)
	s.fill("a", interruptible)
	s.fill("b", 2)
	s.fill("c", 2)
	f := s.listen("main", "collections: a, b, c", mode("initial", shortSteps, "snapshot.max.threads: 1"))
	f.through("r a")

	const overrides = "snapshot.collection.filter.overrides"
	s.apply("main", "collections: b, c", mode("initial", overrides+": "+s.db.NS("b"), overrides+"."+s.db.NS("b")+": '{_id: 1}'"))
	lines := rows(f.through("snapshot_finished"))
	require.Contains(t, lines, "r b 1")
	require.NotContains(t, lines, "r b 2")
	finished := f.lastNotice()
	require.Equal(t, []string{s.db.NS("c")}, finished.Namespaces)
	require.False(t, finished.All)
}

func TestBackfillOfACollectionThatDoesNotExistYetFinishes(t *testing.T) {
	s := newShop(t)
	s.insert("orders", 1)
	f := s.listen("main", "collections: later, orders, view")
	s.command(`{"create": "view", "viewOn": "orders", "pipeline": []}`)
	s.MustCLI("snapshot", "main")
	f.expect("snapshot_started later,orders,view (requested)", "r orders 1", "snapshot_finished later,orders,view")
	require.False(t, f.lastNotice().All, "it cannot speak for collections that come while it runs")
}

func TestSnapshotCommandOutlastsARestart(t *testing.T) {
	s := newShop(t)
	s.fill("orders", interruptible)
	f := s.listen("main", properties(shortBackfillSteps))
	command := testbed.Start(t, s.Command("snapshot", "main"))
	lines := f.through("r orders")

	s.Main.Kill()
	testbed.Eventually(t, "the command to miss NATS", func() bool { return strings.Contains(command.Output(), "Waiting:") })
	s.Main.Restart()
	s.apply("main")

	s.expectEachRowOnce(append(lines, f.through("snapshot_finished")...), interruptible)
	require.Zero(t, command.Wait(), command.Output())
	require.Contains(t, command.Output(), "Done: 5,000 rows")
}
