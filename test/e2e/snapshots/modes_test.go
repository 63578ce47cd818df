package snapshots

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/testbed"
)

// The steps build on each other, so that one roll of the oplog serves every listener.
func TestEveryModeInEveryCursorState(t *testing.T) {
	t.Parallel()
	server := testbed.StartMongo(t, testbed.MongoOptions{SmallOplog: true})
	s := &shop{testbed.Run(t, testbed.Options{}), t, server.NewDatabase()}
	began := time.Now().UTC().Format(time.RFC3339)
	f := map[string]*follower{}
	streaming := []string{"no_data", "when_needed", "initial", "always"}
	expectChange := func(id int, line string) {
		t.Helper()
		s.insert("orders", id)
		for _, name := range streaming {
			f[name].expect(line)
		}
	}
	forAll := func(command string) {
		for _, name := range slices.Sorted(maps.Keys(f)) {
			s.MustCLI(command, name)
		}
	}

	t.Log("no cursor yet")
	s.insert("orders", 1)
	for _, name := range append([]string{"initial_only"}, streaming...) {
		if f[name] = s.listen(name, mode(name)); name != "no_data" {
			f[name].expectSnapshot("orders", "initial", 1)
		}
	}
	expectChange(2, "c orders 2")
	s.WaitState("initial_only", "finished")

	t.Log("a cursor exists")
	s.Main.Stop()
	s.insert("orders", 3)
	s.Main.Restart()
	for _, name := range streaming {
		f[name].expect("c orders 3")
	}
	forAll("pause")
	forAll("resume")
	f["always"].expectSnapshot("orders", "snapshot_mode", 1, 2, 3)
	for name := range f {
		s.apply(name, mode(name), "description: edited")
	}
	f["always"].expectSnapshot("orders", "snapshot_mode", 1, 2, 3)
	require.Contains(t, s.apply("always", mode("always"), "description: edited"), "listener always: unchanged")
	expectChange(4, "c orders 4")
	for name := range f {
		s.expectNoSnapshotDue(name)
	}

	t.Log("the cursor fell off the oplog")
	f["switched"] = s.listen("switched", mode("no_data"))
	forAll("pause")
	s.db.Delete("orders", 1)
	server.RollOplog()
	forAll("resume")
	for _, name := range []string{"when_needed", "always"} {
		f[name].expect("gap (history_lost)")
		require.LessOrEqual(t, began, f[name].lastNotice().From)
		require.LessOrEqual(t, f[name].lastNotice().From, f[name].lastNotice().To)
		f[name].expectSnapshot("orders", "history_lost", 2, 3, 4)
	}
	for _, name := range []string{"no_data", "initial", "switched"} {
		reason := s.WaitState(name, "failed").Reason
		require.Contains(t, reason, "history lost")
		require.Contains(t, reason, "mongocdc cursor reset "+name)
	}
	s.WaitState("initial_only", "finished")

	t.Log("the ways on")
	require.Contains(t, s.Refused("cursor", "reset", "no_data", "--yes", "--at", began).Output(), "the oplog no longer reaches back")
	s.MustCLI("cursor", "reset", "no_data", "--yes")
	f["no_data"].expect("gap (cursor_reset)")
	for _, name := range []string{"initial", "initial_only"} {
		s.MustCLI("cursor", "reset", name, "--yes")
		f[name].expect("gap (cursor_reset)")
		f[name].expectSnapshot("orders", "cursor_reset", 2, 3, 4)
	}
	s.apply("switched", mode("when_needed"))
	f["switched"].expect("gap (history_lost)")
	f["switched"].expectSnapshot("orders", "history_lost", 2, 3, 4)
	expectChange(5, "c orders 5")
	for _, name := range []string{"when_needed", "initial", "always"} {
		f[name].expectCopy("orders", everything)
	}
}

func TestSnapshotMayOutlastTheOplog(t *testing.T) {
	t.Parallel()
	server := testbed.StartMongo(t, testbed.MongoOptions{SmallOplog: true})
	s := &shop{testbed.RunServices(t, testbed.Options{}, testbed.Reader, testbed.EnvelopeBuilder, testbed.Batcher), t, server.NewDatabase()}
	s.insert("orders", 1, 2)
	reading := s.listen("reading", mode("when_needed"))
	stalled := s.listen("stalled", mode("when_needed"))
	s.MustCLI("pause", "stalled")
	s.set("orders", 1, "n", 1)
	s.WaitStatus("reading", "have a reader", func(status testbed.Status) bool { return len(status.Readers) == 1 })

	// With no snapshotter, both snapshots last for as long as it takes.
	server.RollOplog()
	s.MustCLI("resume", "stalled")
	reason := s.WaitState("stalled", "failed").Reason
	require.Contains(t, reason, "before the snapshot had finished")
	require.Equal(t, 1, s.Cursor("stalled").Epoch, "it must not start over by itself")

	s.MustCLI("cursor", "reset", "stalled", "--yes")
	s.Start(testbed.Snapshotter)
	reading.expectSnapshot("orders", "initial", 1, 2)
	reading.expect("u orders 1")
	stalled.through("gap")
	stalled.expectSnapshot("orders", "cursor_reset", 1, 2)
}

func TestIdleListenerRestartsWithoutRepeatingOrMissingAnything(t *testing.T) {
	s := newShop(t)
	s.insert("orders", 1)
	initial, noData := s.listen("initial", mode("initial")), s.listen("no_data")
	initial.expectSnapshot("orders", "initial", 1)

	s.Main.Kill()
	s.insert("orders", 2)
	s.Main.Restart()
	s.insert("orders", 3)
	initial.expect("c orders 2", "c orders 3")
	noData.expect("c orders 2", "c orders 3")
}

func TestStartingPointIsFixedByApplyAndFirstSnapshotComesWholeBeforeChanges(t *testing.T) {
	s := newShopOf(t)
	s.insert("orders", 1, 2)
	f := s.listen("main", mode("initial"))
	s.db.Delete("orders", 1)
	s.insert("orders", 3)

	for _, service := range testbed.Pipeline {
		s.Start(service)
	}
	f.expectSnapshot("orders", "initial", 2, 3)
	finished := f.lastNotice()
	require.Equal(t, [2]uint64{1, 2}, [2]uint64{finished.FromSeq, finished.Rows})
	require.True(t, finished.All)
	f.expect("d orders 1", "c orders 3")
}
