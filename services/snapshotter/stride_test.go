package snapshotter

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/listener"
)

const testFrame = 512 << 10

func documentsOf(size int) []bson.Raw { return slices.Repeat([]bson.Raw{make(bson.Raw, size)}, 4) }

func TestStrideGrowsUntilItFillsAFrame(t *testing.T) {
	s := newStride(listener.Snapshot{}, false, testFrame)
	for range 5 {
		s.saw(documentsOf(1024))
		s.took(time.Millisecond)
	}
	require.Equal(t, testFrame/1024, s.rows)
	require.Equal(t, minPatience, s.patience)
}

func TestStrideStaysWithinItsBounds(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		config, first := listener.Snapshot{FetchSize: 1 + r.IntN(5000), ChunkSize: 1 + r.IntN(5000)}, r.IntN(2) == 0
		limit := config.ChunkSize
		if first {
			limit = config.FetchSize
		}
		s := newStride(config, first, testFrame)
		for range 50 {
			if r.IntN(3) == 0 {
				s.refused()
			} else {
				s.saw(documentsOf(1 << r.IntN(21)))
				s.took(time.Microsecond << r.IntN(26))
			}
			require.True(t, minRows <= s.rows && s.rows <= max(limit, minRows), "seed %d: %d rows", seed, s.rows)
			require.True(t, minPatience <= s.patience && s.patience <= maxPatience, "seed %d: %s", seed, s.patience)
		}
	}
}

// However the time of a step divides between a fixed part and its rows, a backfill gets on.
func TestStrideFindsAStepThatIsNotRefused(t *testing.T) {
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 0))
		fixed, perRow := time.Millisecond<<r.IntN(13), time.Microsecond<<r.IntN(21)
		s, refusals := newStride(listener.Snapshot{}, false, testFrame), 0
		for range 100 {
			if elapsed := fixed + time.Duration(s.rows)*perRow; elapsed > s.patience {
				s.refused()
				refusals++
			} else {
				s.took(elapsed)
			}
		}
		require.LessOrEqual(t, refusals, 50, "%s a step and %s a row", fixed, perRow)
	}
}

func TestStrideAsksLiveChangesForLessOnceStepsAreQuickAgain(t *testing.T) {
	s := newStride(listener.Snapshot{}, false, testFrame)
	s.refused()
	require.Equal(t, minPatience, s.patience, "a shorter step is tried first")
	s.refused()
	require.Greater(t, s.patience, minPatience)
	s.took(time.Millisecond)
	require.Equal(t, minPatience, s.patience)
}
