package cursor_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/namespace"
)

const orders namespace.Name = "shop.orders"

var cluster = cursor.Cluster{ID: "one"}

func placed(snapshot *cursor.Request) *cursor.Cursor {
	c := &cursor.Cursor{Era: cursor.Era{Generation: 1}}
	c.Place(token(10), cluster, "", snapshot)
	return c
}

func progress(c *cursor.Cursor, to uint32, renames ...uint32) cursor.Progress {
	p := cursor.Progress{Era: c.Era, Slots: cursor.AllSlots, To: token(to)}
	for _, at := range renames {
		p.Replaced = append(p.Replaced, cursor.Replacement{NS: orders, Token: token(at)})
	}
	return p
}

func TestProgressFromBeforeAnEditOrAResetIsRefused(t *testing.T) {
	c := placed(nil)
	beforeEdit := progress(c, 20, 15)
	c.Align(2, nil)
	require.ErrorIs(t, c.Merge(beforeEdit), cursor.ErrSuperseded)
	beforeReset := progress(c, 20, 15)
	c.Place(token(5), cluster, cursor.GapReset, nil)
	require.ErrorIs(t, c.Merge(beforeReset), cursor.ErrSuperseded)
	require.Equal(t, token(5), c.Oldest())
	require.Empty(t, c.Jobs)
}

func TestAnEditKeepsThePositionAndAsksForItsBackfillOnce(t *testing.T) {
	c := placed(nil)
	require.NoError(t, c.Merge(progress(c, 20)))
	for _, generation := range []uint64{3, 3, 2} {
		c.Align(generation, &cursor.Request{Reason: cursor.ReasonAdded})
	}
	require.Equal(t, cursor.Era{Epoch: 1, Generation: 3}, c.Era)
	require.Equal(t, token(20), c.Oldest())
	require.Len(t, c.Jobs, 1)
}

func TestARenameMakesABackfillDueInTheMergeThatPassesIt(t *testing.T) {
	c := placed(nil)
	for _, step := range []struct {
		progress cursor.Progress
		jobs     int
		why      string
	}{
		{progress(c, 11, 12), 0, "not reached yet"},
		{progress(c, 13, 12, 13), 1, "one backfill serves both"},
		{progress(c, 14, 12, 13), 1, "another reader passed them first"},
		{progress(c, 15, 15), 2, "the running backfill may have read the old collection"},
		{progress(c, 16, 16), 2, "the one that waits will read the new one"},
	} {
		require.NoError(t, c.Merge(step.progress))
		require.Len(t, c.Jobs, step.jobs, step.why)
	}
}

func TestJobsRunInTurnAndAResetCallsThemOff(t *testing.T) {
	c := placed(&cursor.Request{Reason: cursor.ReasonInitial})
	second, third := c.Enqueue(cursor.Request{}), c.Enqueue(cursor.Request{})
	stale := *c
	require.True(t, c.InFirstSnapshot())
	require.True(t, c.Finish(cursor.Finished{Job: 1, Rows: 7}))
	require.False(t, c.Finish(cursor.Finished{Job: 1}))
	require.EqualValues(t, 7, c.Finished.Rows)
	require.False(t, c.InFirstSnapshot())
	running, _ := c.Running()
	require.Equal(t, second, running.ID)

	c.Place(token(20), cluster, cursor.GapReset, &cursor.Request{})
	require.True(t, c.Removed(second) && c.Removed(third) && c.InFirstSnapshot())
	require.Greater(t, c.Origin.Snapshot, third, "an id is never used again")
	require.False(t, stale.Removed(1) || stale.Removed(c.Origin.Snapshot), "an old copy never claims a removal")
	require.False(t, placed(nil).InFirstSnapshot())
}

func TestOnlyASkipAheadOnTheSameClusterCarriesOnFromEarlierEpochs(t *testing.T) {
	c := placed(nil)
	for _, step := range []struct {
		now     uint32
		cluster cursor.Cluster
		onward  uint64
	}{
		{20, cluster, 1}, {30, cluster, 1},
		{25, cluster, 0}, // the last start was in the future
		{40, cluster, 4},
		{50, cursor.Cluster{ID: "two"}, 0},
	} {
		c.SkipAhead(token(step.now), step.cluster, cursor.GapReset, nil)
		require.Equal(t, cursor.Origin{Start: token(step.now), Gap: cursor.GapReset, Onward: step.onward}, c.Origin)
	}
}

func TestClustersAreToldApart(t *testing.T) {
	own := cursor.Cluster{ID: "one", SetName: "rs0", Hosts: []string{"a", "b"}, Collections: []string{"uuid"}}
	for _, c := range []struct {
		other cursor.Cluster
		same  bool
	}{
		{cursor.Cluster{ID: "one", SetName: "moved"}, true},
		{cursor.Cluster{ID: "two", SetName: "rs0", Hosts: own.Hosts}, false},
		{cursor.Cluster{SetName: "rs0", Hosts: []string{"b", "c"}}, true},
		{cursor.Cluster{SetName: "rs0", Hosts: []string{"c"}, Collections: own.Collections}, true},
		{cursor.Cluster{SetName: "rs0", Hosts: []string{"c"}}, false},
		{cursor.Cluster{SetName: "rs1", Hosts: own.Hosts}, false},
	} {
		require.Equal(t, c.same, own.Same(c.other), "%+v", c.other)
		require.Equal(t, c.same, c.other.Same(own), "%+v", c.other)
	}
}

func TestTheStoredFormatIsRead(t *testing.T) {
	var read cursor.Cursor
	require.NoError(t, json.Unmarshal([]byte(`{
		"epoch": 1, "generation": 1, "origin": {"start": "820000000A00000000", "snapshot": 1}, "cluster": {"id": "one"},
		"positions": [{"slots": "`+strings.Repeat("f", 64)+`", "token": "820000000A00000000"}],
		"jobs": [{"id": 1, "namespaces": ["shop.orders"], "reason": "initial"}], "lastJob": 1}`), &read))
	require.Equal(t, placed(&cursor.Request{Namespaces: []namespace.Name{orders}, Reason: cursor.ReasonInitial}), &read)
}
