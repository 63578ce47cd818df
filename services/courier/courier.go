// Package courier serves a listener's subscribers: it takes their error reports, resolves the errors that later events
// have overtaken, and is itself the subscriber that POSTs pages to a webhook.
package courier

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mongocdc/mongocdc/shared/failures"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/fleet"
	"github.com/mongocdc/mongocdc/shared/pace"
	"github.com/mongocdc/mongocdc/shared/store"
)

const (
	// sweepInterval is the pause between sweeps while errors are open. While none is, a report ends the idleInterval.
	sweepInterval   = 250 * time.Millisecond
	idleInterval    = 30 * time.Second
	collectInterval = time.Hour
)

// Service is the courier.
var Service = fleet.Service{Name: store.Courier, Deal: fleet.DealListeners, Work: work}

type courier struct {
	*fleet.Task
	errors  *failures.Store
	sweeper *failures.Sweeper
	// reported is raised when an error may have been opened.
	reported pace.Signal
}

func work(ctx context.Context, task *fleet.Task) error {
	errors, err := failures.For(ctx, task.Store.Conn, task.Listener.Listener)
	if err != nil {
		return err
	}
	c := &courier{task, errors, errors.Sweeper(), pace.NewSignal()}
	requests, err := c.subscribe()
	if err != nil {
		return err
	}
	defer func() { _ = requests.Unsubscribe() }() // it fails only on a closed connection
	task.Working()

	group, ctx := errgroup.WithContext(ctx)
	for range clerks {
		group.Go(func() error { return c.answer(ctx, requests) })
	}
	group.Go(func() error { return c.sweep(ctx) })
	group.Go(func() error {
		return pace.Every(ctx, collectInterval, func() error { return errors.Collect(ctx, time.Now()) })
	})
	if task.Spec.Webhook != nil {
		group.Go(func() error { return c.deliver(ctx) })
	}
	return group.Wait()
}

func (c *courier) sweep(ctx context.Context) error {
	return pace.Every(ctx, sweepInterval, func() error {
		busy, err := c.sweeper.Sweep(ctx)
		switch {
		case fault.Is(err, fault.Stale):
			return nil // the next sweep starts from what the other replica stored
		case err != nil || busy:
			return err
		}
		return c.reported.Wait(ctx, idleInterval)
	})
}
