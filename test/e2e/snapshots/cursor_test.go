package snapshots

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestCursorResetToNowSkipsAndGoesOnCounting(t *testing.T) {
	s := newShop(t)
	f := s.listen("main")
	s.insert("orders", 1)
	f.expect("c orders 1")
	s.MustCLI("pause", "main")
	s.insert("orders", 2)

	declined := s.CLIWithInput("n\n", "cursor", "reset", "main")
	require.NotZero(t, declined.ExitCode)
	require.Contains(t, declined.Stdout, "until now are skipped")
	require.Equal(t, 1, s.Cursor("main").Epoch)

	require.Zero(t, s.CLIWithInput("y\n", "cursor", "reset", "main").ExitCode)
	s.MustCLI("resume", "main")
	s.insert("orders", 3)
	f.expect("gap (cursor_reset)", "c orders 3")
	require.Equal(t, uint64(2), f.lastEvent().Seq)
}

func TestCursorResetToATimeOrAShownTokenDeliversAgain(t *testing.T) {
	s := newShop(t)
	before := time.Now().Add(-time.Second).Format(time.RFC3339)
	s.insert("orders", 1)
	f := s.listen("main", "collections: orders", mode("initial"))
	f.expectSnapshot("orders", "initial", 1)
	s.MustCLI("pause", "main")
	position := s.Cursor("main").Positions[0]
	require.Equal(t, []string{s.db.NS("orders")}, position.Collections)
	require.Contains(t, s.MustCLI("cursor", "show", "main").Stdout, position.Token)
	s.MustCLI("resume", "main")
	s.insert("orders", 2)
	f.expect("c orders 2")

	s.MustCLI("cursor", "reset", "main", "--yes", "--at", position.Token)
	f.expect("gap (cursor_reset)", "c orders 2")

	require.Contains(t, s.MustCLI("cursor", "reset", "main", "--yes", "--at", before).Stdout, "are delivered again")
	f.expect("gap (cursor_reset)", "c orders 1", "c orders 2")

	require.Contains(t, s.Refused("cursor", "reset", "main", "--yes", "--at", "yesterday").Output(), "neither a time nor a resume token")
	require.Contains(t, s.Refused("cursor", "reset", "main", "--yes", "--at", "2100-01-01T00:00:00Z").Output(), "in the future")
	require.Contains(t, s.Refused("cursor", "show", "mian").Output(), "did you mean main?")
}

func TestCursorResetInMidSnapshotStartsOver(t *testing.T) {
	s := newShop(t)
	s.fill("orders", interruptible)
	f := s.listen("main", mode("initial", shortSteps))
	f.through("r orders")
	s.MustCLI("pause", "main")
	s.db.Delete("orders", 1)
	s.apply("main", mode("initial"))

	require.Contains(t, s.MustCLI("cursor", "reset", "main", "--yes").Stdout, "called off")
	s.MustCLI("resume", "main")
	require.Contains(t, f.through("gap"), "snapshot_finished orders incomplete")
	s.expectEachRowOnce(f.through("snapshot_finished"), interruptible-1)
	f.expectCopy("orders", everything)
}

func TestAnotherClusterIsRefusedUntilTheCursorIsReset(t *testing.T) {
	s := newShop(t)
	here := s.db
	there := testbed.StartMongo(t, testbed.MongoOptions{}).Database(here.Name())
	s.insert("orders", 1)
	f := s.listen("main", mode("when_needed"))
	f.expectSnapshot("orders", "initial", 1)

	s.db = there
	s.insert("orders", 7)
	require.Contains(t, s.apply("main", mode("when_needed")), "it will stop")
	reason := s.WaitState("main", "failed").Reason
	require.Contains(t, reason, "another cluster")
	require.Contains(t, reason, "mongocdc cursor reset main")
	require.Contains(t, s.Refused("snapshot", "main").Output(), "another cluster")

	s.db = here
	s.insert("orders", 2)
	require.Contains(t, s.apply("main", mode("when_needed")), "keeps its cursor")
	f.expect("c orders 2")

	s.db = there
	s.apply("main", mode("when_needed"))
	s.MustCLI("cursor", "reset", "main", "--yes")
	f.expect("gap (cursor_reset)")
	f.expectSnapshot("orders", "cursor_reset", 7)
	f.expectCopy("orders", everything)
}
