// Package pace holds the ways of waiting that end with a context.
package pace

import (
	"context"
	"time"
)

// Sleep waits for d, or returns the reason why ctx ended.
func Sleep(ctx context.Context, d time.Duration) error { return Signal(nil).wait(ctx, d) }

// Every calls step now and then after each interval, until it fails or ctx ends. It waits as Signal.Wait does.
func Every(ctx context.Context, interval time.Duration, step func() error) error {
	for {
		if err := step(); err != nil {
			return err
		}
		if err := Signal(nil).Wait(ctx, interval); err != nil {
			return err
		}
	}
}

// Backoff is a wait that doubles from Min up to Max.
type Backoff struct {
	Min, Max time.Duration
	last     time.Duration
}

// Next is the next wait.
func (b *Backoff) Next() time.Duration {
	b.last = min(max(2*b.last, b.Min), b.Max)
	return b.last
}

// Sleep waits for the next wait.
func (b *Backoff) Sleep(ctx context.Context) error { return Sleep(ctx, b.Next()) }

// Reset starts again from Min.
func (b *Backoff) Reset() { b.last = 0 }

// Signal wakes one goroutine. Raising it many times wakes it once.
type Signal chan struct{}

// NewSignal returns a signal that is not raised.
func NewSignal() Signal { return make(Signal, 1) }

// Raise never blocks.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Wait returns when the signal is raised or timeout has passed, or with the reason why ctx ended. A timeout of
// a second or more is cut to end on a whole second, so that the chores of many idle listeners wake the process once.
func (s Signal) Wait(ctx context.Context, timeout time.Duration) error {
	if timeout >= time.Second {
		timeout -= time.Duration(time.Now().Add(timeout).Nanosecond())
	}
	return s.wait(ctx, timeout)
}

func (s Signal) wait(ctx context.Context, timeout time.Duration) error {
	select {
	case <-s:
	case <-time.After(timeout):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
