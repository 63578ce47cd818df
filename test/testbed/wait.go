package testbed

import (
	"context"
	"errors"
	"time"
)

// Patience is how long the testbed waits for anything. It is generous, since only a failure uses it up.
var Patience = time.Minute

const (
	pollInterval = 25 * time.Millisecond
	// attemptTimeout bounds a request that is sent again on failure, since its server may have gone away.
	attemptTimeout = 2 * time.Second
)

// Eventually waits until condition holds. what completes the sentence "timed out waiting for".
func Eventually(t T, what string, condition func() bool) {
	t.Helper()
	Retry(t, what, func() error {
		if !condition() {
			return errors.New("it did not happen")
		}
		return nil
	})
}

// Retry calls attempt until it succeeds, and reports its last error if it never does.
func Retry(t T, what string, attempt func() error) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for err := attempt(); err != nil; err = attempt() {
		if time.Now().After(deadline) || t.Context().Err() != nil {
			t.Fatalf("timed out waiting for %s: %v", what, err)
		}
		time.Sleep(pollInterval)
	}
}

// briefly makes one request, within attemptTimeout.
func briefly(request func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), attemptTimeout)
	defer cancel()
	return request(ctx)
}
