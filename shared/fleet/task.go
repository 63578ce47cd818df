package fleet

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/pace"
	"github.com/mongocdc/mongocdc/shared/store"
)

const (
	// failedRetry lets a listener notice by itself that, say, a privilege has been granted.
	failedRetry = 10 * time.Second
	// stopGrace bounds what a task does on its way out.
	stopGrace = 500 * time.Millisecond
)

// Task is one replica's work on one listener, under one version of its settings.
type Task struct {
	Listener
	Share Share
	// Self is this replica's id.
	Self  string
	Store *store.Store
	Log   *slog.Logger
	// Jobs is raised when the listener's list of snapshots changes; see Latest.
	Jobs pace.Signal

	*Meter
	node   *Node
	cancel context.CancelFunc
	done   chan struct{}

	mu     sync.Mutex
	latest cursor.Cursor
}

// Latest is the cursor as of the last change to its jobs.
func (t *Task) Latest() cursor.Cursor {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.latest
}

// InBackfill reports whether the latest cursor has a backfill running.
func (t *Task) InBackfill() bool { return t.Latest().InBackfill() }

func (t *Task) setLatest(c cursor.Cursor) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if c.LastJob != t.latest.LastJob || len(c.Jobs) != len(t.latest.Jobs) {
		t.Jobs.Raise()
	}
	t.latest = c
}

// Current reads the stored cursor, aligned with the task's settings, or fails if those are out of date.
func (t *Task) Current(ctx context.Context) (cursor.Cursor, error) {
	c, err := t.Store.Align(ctx, t.Listener.Listener)
	if err == nil && c.Era != t.era() {
		err = cursor.ErrSuperseded
	}
	return c, err
}

// StoreFull reports whether any replica is finding NATS full.
func (t *Task) StoreFull() bool { return t.node.storeFull() }

func (l Listener) era() cursor.Era {
	return cursor.Era{Epoch: l.Cursor.Epoch, Generation: l.Generation}
}

// serves reports whether the task is still the right one for a listener and a share.
func (t *Task) serves(l Listener, share Share) bool {
	return t.era() == l.era() && t.Connection == l.Connection && t.Share == share
}

// Grace is a context for tidying up after ctx has ended.
func Grace(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
}

// run calls work until it is done or ctx ends. Each call starts from stored state, so a retry and a restart are
// the same thing.
func (t *Task) run(ctx context.Context, work func(context.Context, *Task) error) {
	wait := pace.Backoff{Min: 50 * time.Millisecond, Max: 2 * time.Second}
	retries := 0
	for {
		began := time.Now()
		err := work(ctx, t)
		if err == nil || ctx.Err() != nil {
			return
		}
		if time.Since(began) > failedRetry && t.Report().Working {
			wait.Reset()
			retries = 0
		}
		delay := wait.Next()
		if fault.Is(err, fault.Stale) {
			t.Log.Debug("starting over", "reason", err)
		} else {
			if retries++; t.Config.Retry.Max >= 0 && retries > t.Config.Retry.Max {
				err = fault.Mark(fault.Final, fmt.Errorf("%w; errors.max.retries is used up, so go on with `mongocdc resume %s`", err, t.Spec.Name))
			}
			t.Trouble(err)
			delay = max(delay, t.Config.Retry.Wait)
		}
		if fault.Is(err, fault.Lasting) {
			delay = failedRetry
		}
		if fault.Is(err, fault.Final) || pace.Sleep(ctx, delay) != nil {
			return
		}
	}
}
