package envelopebuilder_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/namespace"
)

var row = change.Change{Op: change.Snapshot, NS: orders}

func planOf(names ...namespace.Name) *frame.Plan {
	plan := &frame.Plan{Namespaces: names}
	for _, ns := range names {
		plan.Ranges = append(plan.Ranges, frame.Range{NS: ns})
	}
	return plan
}

func planned(job cursor.JobID, names ...namespace.Name) frame.Rows {
	return frame.Rows{Place: frame.Place{Job: job}, Plan: planOf(names...)}
}

// step and end are frames of job 1.
var step = frame.Rows{Place: frame.Place{Job: 1}}

func end(index int, rows uint64) frame.Rows {
	return frame.Rows{Place: frame.Place{Job: 1, Range: index, Rows: rows}, End: true}
}

func TestAFirstSnapshotComesWholeBeforeAnyChange(t *testing.T) {
	b := newBench(t, &cursor.Request{})
	b.read(cursor.AllSlots, 0, 1, insert(1, orders))
	require.NoError(t, b.firstRows(planned(1, orders, users)))
	require.NoError(t, b.firstRows(step, row, row))
	require.NoError(t, b.firstRows(end(1, 0)))
	b.read(cursor.AllSlots, 0, 1, insert(1, orders))
	require.NoError(t, b.firstRows(end(0, 2)))
	b.read(cursor.AllSlots, 0, 1, insert(1, orders))
	b.expect("snapshot_started [shop.orders shop.users]", "1 r shop.orders@0", "2 r shop.orders@0",
		"finished [shop.orders shop.users] from 1, 2 rows, complete true", "3 c shop.orders@1")
}

func TestMissingRowsAreAHoleAndNeverAComplete(t *testing.T) {
	b := newBench(t, &cursor.Request{})
	require.ErrorIs(t, b.firstRows(step, row), bus.ErrHole, "without a plan")
	require.NoError(t, b.firstRows(planned(1, orders)))
	require.ErrorIs(t, b.firstRows(end(0, 1)), bus.ErrHole)
	b.expect("snapshot_started [shop.orders]")
}

func TestAFilteredOrAbandonedSnapshotClaimsNoMoreThanItRead(t *testing.T) {
	b := newBench(t, &cursor.Request{})
	filtered, abandoned := planned(1, orders, users), end(1, 0)
	filtered.Plan.Partial, abandoned.Abandoned = true, users
	for _, header := range []frame.Rows{filtered, abandoned, end(0, 0)} {
		require.NoError(t, b.firstRows(header))
	}
	b.expect("snapshot_started [shop.orders shop.users]", "finished [shop.orders] from 1, 0 rows, complete false")
}

func TestACancelledFirstSnapshotLetsChangesThrough(t *testing.T) {
	b := newBench(t, &cursor.Request{})
	require.NoError(t, b.firstRows(planned(1, orders)))
	b.cursor.Remove(1)
	b.Heed(b.cursor)
	b.read(cursor.AllSlots, 0, 1, insert(1, orders))
	b.expect("snapshot_started [shop.orders]", "finished [shop.orders] from 1, 0 rows, complete false", "1 c shop.orders@1")
}

func TestABuilderThatHearsLateOfAResetStillReadsTheNewSnapshot(t *testing.T) {
	b := newBench(t, &cursor.Request{})
	b.cursor.Place(token(5), cursor.Cluster{}, cursor.GapReset, &cursor.Request{})
	require.NoError(t, b.firstRows(planned(2, orders)), "it passes this over, as it still waits for job 1")
	plan := b.rows

	b.Heed(b.cursor)
	require.NoError(t, b.take(frame.Marker(b.cursor)))
	require.EqualValues(t, 2, b.Awaited)
	require.Less(t, b.Rows, plan, "it must go back for the plan")
}

func TestHeldRowsComeOnlyAtTheirOwnHold(t *testing.T) {
	b := newBench(t, nil)
	b.Begin(1, planOf(orders))
	header := step
	header.Hold = 9
	require.NoError(t, b.HeldRows(8, one(2), header, records(row)))
	b.expect("snapshot_started [shop.orders]")
	require.NoError(t, b.HeldRows(9, one(2), header, records(row)))
	b.expect("1 r shop.orders@0")
}

// A snapshotter waits while ROWS is full and its range has more than one frame there. Large rows fill it alone.
func TestGivingUpOnAHoldFreesTheRowsBeforeIt(t *testing.T) {
	b := newBench(t, nil)
	b.Begin(1, planOf(orders))
	rows, refusal := step, step
	rows.Hold = 8
	require.NoError(t, b.HeldRows(8, one(2), rows, records(row)))
	require.NoError(t, b.HeldRows(9, one(3), refusal, nil))
	require.Equal(t, map[int]uint64{0: 3}, b.Snapshot.Untrimmed)
}

func TestHoldsOfJobsThatAreOverAreIgnored(t *testing.T) {
	b := newBench(t, nil)
	hold := func(job cursor.JobID) frame.Changes {
		header := frame.Marker(b.cursor)
		header.Hold = &frame.Hold{Place: frame.Place{Job: job}}
		return header
	}
	b.Begin(1, planOf(orders))
	b.Begin(3, planOf(users))
	b.expect("snapshot_started [shop.orders]", "finished [shop.orders] from 1, 0 rows, complete false", "snapshot_started [shop.users]")
	require.Equal(t, []bool{false, false, true, true}, []bool{b.Heeds(hold(1)), b.Heeds(hold(2)), b.Heeds(hold(3)), b.Heeds(hold(4))})
}
