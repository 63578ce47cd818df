package control

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/source"
	"github.com/mongocdc/mongocdc/shared/store"
)

// Apply carries a plan out. When it returns, each new listener's starting point is fixed and each edit is in force.
// It returns store.ErrConflict if a listener was changed since the plan was made.
func (c *Control) Apply(ctx context.Context, plan *Plan) error {
	// MongoDB is asked first, so that its failure leaves nothing half done.
	starts := make([]cursor.Token, len(plan.Listeners))
	for i, l := range plan.Listeners {
		if l.Action != Create {
			continue
		}
		mongo, err := source.Connect(ctx, l.connection, l.config.Driver)
		if err != nil {
			return err
		}
		defer mongo.Close()
		if l.config.Start != nil {
			starts[i] = startToken(*l.config.Start)
		} else if starts[i], err = mongo.Now(ctx, l.config.Selection); err != nil {
			return err
		}
	}
	for _, connection := range plan.Connections {
		if connection.Action != Unchanged {
			if err := c.Store.Connections.Put(ctx, connection.Name, connection.connection); err != nil {
				return err
			}
		}
	}
	for i, l := range plan.Listeners {
		var err error
		switch l.Action {
		case Create:
			err = c.create(ctx, l, starts[i])
		case Update:
			err = c.update(ctx, l)
		case Unchanged:
			_, err = c.Store.Align(ctx, l.stored.Value) // completes an edit that was cut short
		}
		if err != nil {
			return fmt.Errorf("listener %q: %w", l.Name, err)
		}
	}
	return nil
}

// create claims the name, makes everything, and only then lets services see the listener.
// Each step can be done twice, so applying again completes a creation that was cut short.
func (c *Control) create(ctx context.Context, plan ListenerPlan, start cursor.Token) error {
	l, revision := plan.next, plan.stored.Revision
	l.Instance, l.Created, l.Phase, l.Generation = strings.ToLower(rand.Text()[:8]), time.Now().UTC(), store.Creating, 1
	switch remains := plan.stored.Value; remains.Phase {
	case store.Creating:
		l.Instance = remains.Instance
	case store.Deleting:
		if err := c.dismantle(ctx, remains); err != nil {
			return err
		}
		revision = 0
	}
	revision, err := c.Store.Listeners.Swap(ctx, plan.Name, l, revision)
	if err != nil {
		return err
	}
	firstPage, err := store.IgnoreNotFound(c.Store.Retired.Get(ctx, plan.Name))
	if err != nil {
		return err
	}
	if err := c.Store.Conn.Provision(ctx, l.Pipe(), firstPage.Value); err != nil {
		return err
	}
	if err := c.provide(ctx, l, plan); err != nil {
		return err
	}

	first := cursor.Cursor{Era: cursor.Era{Generation: l.Generation}}
	snapshot := firstSnapshot(plan.config.Snapshot.Mode, cursor.ReasonInitial)
	if plan.config.Start != nil {
		snapshot = nil
	}
	first.Place(start, plan.cluster, "", snapshot)
	_, placing := c.Store.Cursors.Swap(ctx, l.Key(), first, 0)
	_, batching := c.Store.Batches.Swap(ctx, l.Key(), store.Batched{Frame: 1}, 0)
	for _, err := range []error{placing, batching, c.Store.Catalogs.Put(ctx, l.Key(), store.NewCatalog(plan.Collections))} {
		if err != nil && !errors.Is(err, store.ErrConflict) { // an earlier attempt's stands
			return err
		}
	}
	if err := c.announce(ctx, l); err != nil {
		return err
	}
	l.Phase = store.Live
	_, err = c.Store.Listeners.Swap(ctx, plan.Name, l, revision)
	return err
}

func (c *Control) update(ctx context.Context, plan ListenerPlan) error {
	return c.revise(ctx, plan.Name, plan.stored.Revision, func(l *store.Listener) error {
		l.Spec, l.Database, l.Backfill = plan.next.Spec, plan.next.Database, plan.next.Backfill
		if err := c.provide(ctx, *l, plan); err != nil {
			return err
		}
		return c.Store.Catalogs.Put(ctx, l.Key(), store.NewCatalog(plan.Collections))
	})
}
