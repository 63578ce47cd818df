package simulation

import (
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	seeds   = flag.Uint64("seeds", 4000, "how many seeds to run")
	oneSeed = flag.Uint64("seed", 0, "run only this seed, and log each step")
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(1000) // runs leave much garbage and keep next to nothing
	m.Run()
}

// tally counts what happened in runs, to show that they reach what they are meant to.
type tally map[string]int

func (t *tally) add(what string) { (*t)[what]++ }

func TestPromisesHold(t *testing.T) {
	if *oneSeed != 0 {
		require.NoError(t, simulate(*oneSeed, "", &tally{}, t.Logf))
		return
	}
	shards := uint64(runtime.GOMAXPROCS(0))
	for shard := range shards {
		t.Run(fmt.Sprint(shard), func(t *testing.T) {
			t.Parallel()
			for seed := 1 + shard; seed <= *seeds; seed += shards {
				require.NoError(t, simulate(seed, "", &tally{}, nil), "see its steps with -seed %d", seed)
			}
		})
	}
}

func TestRunsReachTheHardCases(t *testing.T) {
	seen := tally{}
	for seed := range uint64(300) {
		require.NoError(t, simulate(1+seed, "", &seen, nil))
	}
	t.Log(seen)
	for _, what := range []string{
		"crash", "builder fenced", "batcher fenced", "hold given up", "snapshot resumed", "copy compared", "drop ", "rename ",
		"gap cursor_reset", "gap rewind", "gap history_lost",
		"snapshot_finished initial", "snapshot_finished requested", "snapshot_finished collection_added", "snapshot_finished collection_replaced",
	} {
		require.Greater(t, seen[what], 10, what)
	}
}

func TestASeedRepeatsItself(t *testing.T) {
	steps := func() (lines []string) {
		require.NoError(t, simulate(7, "", &tally{}, func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }))
		return lines
	}
	require.Equal(t, steps(), steps())
}

// rule is something that the services do for the sake of a promise.
type rule string

const (
	mergeAfterPublishing rule = "a reader moves the cursor only past stored frames"
	mergeWithinEra       rule = "the cursor refuses progress from before an edit"
	backfillReplaced     rule = "a collection that a rename replaces is backfilled"
	readAfterHold        rule = "a backfill reads after its hold is stored"
	distrustSurvey       rule = "a backfill allows for collections made after its survey"
	fenceRows            rule = "writes to ROWS are fenced"
	dropRepeats          rule = "the builder drops what it has seen"
	trimAfterCommit      rule = "the builder trims only behind a stored checkpoint"
	fenceEvents          rule = "writes to EVENTS are fenced"
	fencePages           rule = "pages are fenced"
)

func TestABrokenRuleIsCaught(t *testing.T) {
	for _, broken := range []rule{
		mergeAfterPublishing, mergeWithinEra, backfillReplaced, readAfterHold, distrustSurvey,
		fenceRows, dropRepeats, trimAfterCommit, fenceEvents, fencePages,
	} {
		t.Run(string(broken), func(t *testing.T) {
			t.Parallel()
			for seed := uint64(1); seed <= 4000; seed++ {
				if err := simulate(seed, broken, &tally{}, nil); err != nil {
					require.NoError(t, simulate(seed, "", &tally{}, nil), "the seed fails with the rule kept, too")
					t.Log(err)
					return
				}
			}
			t.Fatal("no seed shows a broken promise")
		})
	}
}
