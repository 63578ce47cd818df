package loopback_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/loopback"
)

func TestOnlyWhatCannotLeaveTheMachineIsLoopback(t *testing.T) {
	for _, host := range []string{"localhost", "LocalHost", "127.0.0.1", "127.8.9.10", "::1", "::ffff:127.0.0.1"} {
		require.True(t, loopback.Is(host), host)
	}
	for _, host := range []string{"", "0.0.0.0", "::", "192.0.2.1", "localhost.example.com", "127.0.0.1.example.com", "127.0.0.1:80"} {
		require.False(t, loopback.Is(host), host)
	}
}
