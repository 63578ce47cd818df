package bus_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/bus"
)

func TestAGaugeHoldsAProducerAtItsLimitUntilThereIsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit, size = 1000, 30
		var used uint64
		gauge := bus.Gauge{Size: func(context.Context) (uint64, error) { return used, nil }}
		for range 2 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			for used = 0; gauge.Admit(ctx, limit, size) == nil; used += size {
				require.Less(t, used, uint64(limit))
			}
			cancel()
			require.GreaterOrEqual(t, used, uint64(limit))
		}
	})
}

func TestAGaugeAdmitsOneWriteLargerThanItsLimit(t *testing.T) {
	gauge := bus.Gauge{Size: func(context.Context) (uint64, error) { return 0, nil }}
	require.NoError(t, gauge.Admit(t.Context(), 1000, 5000))
}

func TestATrimmerRunsOnlyTheNewestTrim(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hurry := false
		trimmer, ended, failure := bus.NewTrimmer(100, func() bool { return hurry }), make(chan error), errors.New("no stream")
		go func() { ended <- trimmer.Run(t.Context()) }()
		var done []string
		consume := func(bytes int, name string, result error) {
			trimmer.Consumed(bytes, func(context.Context) error {
				done = append(done, name)
				return result
			})
			synctest.Wait()
		}
		consume(60, "replaced", nil)
		consume(60, "at the step", nil)
		consume(1, "in time", nil)
		require.Equal(t, []string{"at the step"}, done)
		time.Sleep(time.Minute)
		synctest.Wait()
		require.Equal(t, []string{"at the step", "in time"}, done)
		hurry = true
		consume(1, "in a hurry", nil)
		require.Equal(t, []string{"at the step", "in time", "in a hurry"}, done)
		consume(100, "failing", failure)
		require.ErrorIs(t, <-ended, failure)
	})
}
