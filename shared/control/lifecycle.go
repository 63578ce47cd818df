package control

import (
	"context"
	"errors"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/failures"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/page"
	"github.com/mongocdc/mongocdc/shared/store"
)

// retiredMargin is more messages than a batcher can write between a deletion's look at the stream and its removal.
const retiredMargin = 1_000_000

// Get returns one stored listener, or with no name all, and their connections. Secrets are masked.
func (c *Control) Get(ctx context.Context, name string) (*listener.File, error) {
	listeners, err := c.Store.Listeners.List(ctx)
	if err != nil {
		return nil, err
	}
	connections, err := c.Store.Connections.List(ctx)
	if err != nil {
		return nil, err
	}
	file := &listener.File{Connections: []listener.Connection{}, Listeners: []listener.Listener{}}
	for _, l := range listeners {
		if name == "" || l.Key == name {
			file.Listeners = append(file.Listeners, l.Value.Spec)
		}
	}
	if name != "" && len(file.Listeners) == 0 {
		return nil, unknownListener(name, listeners)
	}
	for _, connection := range connections {
		if name == "" || slices.ContainsFunc(file.Listeners, func(l listener.Listener) bool { return l.Connection == connection.Key }) {
			file.Connections = append(file.Connections, connection.Value)
		}
	}
	return file.Redacted(), nil
}

// Pause stops reading MongoDB and keeps the cursor. What was read before is still delivered; nothing later is.
func (c *Control) Pause(ctx context.Context, name string) error {
	return c.revise(ctx, name, 0, func(l *store.Listener) error {
		if l.Paused {
			return store.ErrUnchanged
		}
		l.Paused = true
		return nil
	})
}

// Resume goes on from the cursor. It also makes a listener that has failed try again at once.
func (c *Control) Resume(ctx context.Context, name string) error {
	return c.revise(ctx, name, 0, func(l *store.Listener) error {
		config, err := l.Compile()
		if err != nil {
			return err
		}
		if config.Snapshot.Mode == listener.Always {
			l.Backfill = &cursor.Request{Reason: cursor.ReasonMode}
		}
		l.Paused = false
		return nil
	})
}

// Delete removes a listener with its cursor, pages and errors. Its connection stays.
func (c *Control) Delete(ctx context.Context, name string) error {
	if _, err := c.find(ctx, name); err != nil {
		return err
	}
	l, err := c.Store.Listeners.Change(ctx, name, func(l *store.Listener) error {
		// A later release may keep more for its listener than this one knows to remove.
		if _, err := c.Store.Cursors.Get(ctx, l.Key()); errors.Is(err, store.ErrNewerFormat) {
			return err
		}
		l.Phase = store.Deleting
		return nil
	})
	if err != nil {
		return err
	}
	return c.dismantle(ctx, l)
}

func (c *Control) dismantle(ctx context.Context, l store.Listener) error {
	conn := c.Store.Conn
	pages, err := conn.JetStream.Stream(ctx, page.Stream(l.Spec.Name))
	if err == nil {
		err = c.Store.Retired.Put(ctx, l.Spec.Name, pages.CachedInfo().State.LastSeq+retiredMargin)
	}
	if err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
		return bus.Explain(err)
	}
	if err := errors.Join(
		conn.Dismantle(ctx, l.Pipe()), failures.Dismantle(ctx, conn, l),
		c.Store.Cursors.Delete(ctx, l.Key()), c.Store.Catalogs.Delete(ctx, l.Key()), c.Store.Batches.Delete(ctx, l.Key()),
	); err != nil {
		return err
	}
	return c.Store.Listeners.Delete(ctx, l.Spec.Name)
}
