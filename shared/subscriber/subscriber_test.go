package subscriber

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNeedsNeitherTheDriverNorTheServer(t *testing.T) {
	deps, err := exec.Command("go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	require.Contains(t, string(deps), "github.com/nats-io/nats.go")
	require.NotContains(t, string(deps), "go.mongodb.org")
	require.NotContains(t, string(deps), "nats-server")
}

func TestOnlyTemporaryErrorsAreTriedAgain(t *testing.T) {
	down, bad := errors.New("down"), errors.New("bad")
	results := []error{fmt.Errorf("save: %w", Temporary(down)), WithCode("value", bad), nil}
	err := Subscriber{Log: slog.New(slog.DiscardHandler)}.insist(context.Background(), func() error {
		result := results[0]
		results = results[1:]
		return result
	})
	require.ErrorIs(t, err, bad)
	require.Len(t, results, 1)
	require.NoError(t, Temporary(WithCode("value", nil)))
}
