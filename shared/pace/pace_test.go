package pace_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/pace"
)

func TestABackoffDoublesUpToItsMaxUntilItIsReset(t *testing.T) {
	b := pace.Backoff{Min: 2, Max: 11}
	require.Equal(t, []time.Duration{2, 4, 8, 11, 11}, []time.Duration{b.Next(), b.Next(), b.Next(), b.Next(), b.Next()})
	b.Reset()
	require.EqualValues(t, 2, b.Next())
}

func TestASignalRaisedManyTimesWakesOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		signal, began := pace.NewSignal(), time.Now()
		signal.Raise()
		signal.Raise()
		for _, waited := range []time.Duration{0, time.Hour} {
			require.NoError(t, signal.Wait(t.Context(), time.Hour))
			require.Equal(t, waited, time.Since(began))
		}
	})
}

func TestLongWaitsEndTogetherButASleepIsExact(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now() // a whole second
		require.NoError(t, pace.Sleep(t.Context(), 1300*time.Millisecond))
		require.Equal(t, 1300*time.Millisecond, time.Since(began))
		require.NoError(t, pace.NewSignal().Wait(t.Context(), 5*time.Second))
		require.Equal(t, 6*time.Second, time.Since(began))
	})
}

func TestEveryEndsWithItsContextOrItsStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cause, began := errors.New("stopped"), time.Now()
		ctx, cancel := context.WithTimeoutCause(t.Context(), 25, cause)
		defer cancel()
		var steps []time.Duration
		require.ErrorIs(t, pace.Every(ctx, 10, func() error {
			steps = append(steps, time.Since(began))
			return nil
		}), cause)
		require.Equal(t, []time.Duration{0, 10, 20}, steps)
		require.EqualValues(t, 25, time.Since(began))
		require.ErrorIs(t, pace.Every(t.Context(), 10, func() error { return cause }), cause)
	})
}
