package bustest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Patience is how long a test waits for what should happen at once.
const Patience = time.Minute

// Receive returns the next value from a channel, and fails the test if none comes.
func Receive[T any](t testing.TB, values <-chan T) T {
	t.Helper()
	select {
	case value, open := <-values:
		require.True(t, open, "the channel was closed")
		return value
	case <-time.After(Patience):
		require.FailNow(t, "nothing came")
		panic("unreachable")
	}
}
