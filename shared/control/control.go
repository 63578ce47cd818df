// Package control is what people do to listeners: apply, inspect, pause, snapshot, reset and delete.
// It is the one implementation behind the command line and the console, and works whether or not any service runs.
//
// Applying a file takes two steps. Plan holds it against what is stored (plan.go) and against MongoDB (examine.go), and
// says what follows (consequences.go); Apply then writes it (apply.go). Each other file is one thing that people ask for.
package control

import (
	"context"
	"errors"
	"fmt"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/source"
	"github.com/mongocdc/mongocdc/shared/store"
	"github.com/mongocdc/mongocdc/shared/suggest"
)

// Control acts on the listeners of one NATS account. It is safe for concurrent use.
type Control struct {
	Store *store.Store
}

// Open prepares NATS for mongocdc, if that has not been done.
func Open(ctx context.Context, conn *bus.Conn) (*Control, error) {
	s, err := store.Open(ctx, conn)
	return &Control{s}, err
}

// unknown is the error for a name that no listener has. It is a store.ErrNotFound.
type unknown string

func (u unknown) Error() string { return string(u) }
func (unknown) Unwrap() error   { return store.ErrNotFound }

// find reads a listener in any phase.
func (c *Control) find(ctx context.Context, name string) (store.Entry[store.Listener], error) {
	entry, err := c.Store.Listeners.Get(ctx, name)
	if !errors.Is(err, store.ErrNotFound) {
		return entry, err
	}
	all, err := c.Store.Listeners.List(ctx)
	if err != nil {
		return entry, err
	}
	return entry, unknownListener(name, all)
}

func unknownListener(name string, all []store.Entry[store.Listener]) error {
	var names []string
	for _, l := range all {
		names = append(names, l.Key)
	}
	fix := suggest.Fix(name, names, "`mongocdc status` lists them, and `mongocdc apply` makes one")
	return unknown(fmt.Sprintf("there is no listener %q; %s", name, fix))
}

// Listener reads a live listener. It holds secrets: show only what Get returns.
func (c *Control) Listener(ctx context.Context, name string) (store.Listener, error) {
	entry, err := c.find(ctx, name)
	if err == nil && entry.Value.Phase != store.Live {
		err = fault.Refusal(unfinished(entry.Value))
	}
	return entry.Value, err
}

func unfinished(l store.Listener) string {
	if l.Phase == store.Deleting {
		return fmt.Sprintf("the deletion of %s has not finished; if it was cut short, run `mongocdc delete %[1]s` again", l.Spec.Name)
	}
	return fmt.Sprintf("the creation of %s has not finished; if it was cut short, run `mongocdc apply` again", l.Spec.Name)
}

// Source compiles a stored listener and connects to its MongoDB. The caller closes the deployment.
func (c *Control) Source(ctx context.Context, l store.Listener) (*listener.Config, *source.Deployment, error) {
	config, err := l.Compile()
	if err != nil {
		return nil, nil, err
	}
	connection, err := c.Store.Connections.Get(ctx, l.Spec.Connection)
	if err != nil {
		return nil, nil, err
	}
	mongo, err := source.Connect(ctx, connection.Value, config.Driver)
	return config, mongo, err
}

// revise stores a listener as its next generation, and has that take effect. A revision of zero is any.
func (c *Control) revise(ctx context.Context, name string, revision uint64, edit func(*store.Listener) error) error {
	entry, err := c.find(ctx, name)
	switch l := &entry.Value; {
	case err != nil:
		return err
	case l.Phase != store.Live:
		return fault.Refusal(unfinished(*l))
	case revision != 0 && revision != entry.Revision:
		return store.ErrConflict
	}
	// The last generation's backfill must be in the cursor before this record forgets it.
	if _, err := c.Store.Align(ctx, entry.Value); err != nil {
		return err
	}
	entry.Value.Generation++
	entry.Value.Backfill = nil
	if err := edit(&entry.Value); errors.Is(err, store.ErrUnchanged) {
		return nil
	} else if err != nil {
		return err
	}
	if _, err := c.Store.Listeners.Swap(ctx, name, entry.Value, entry.Revision); err != nil {
		return err
	}
	return c.announce(ctx, entry.Value)
}

// announce brings the cursor up to a listener's generation, and then writes its era to CHANGES. From there on the
// envelope-builder drops what was read under earlier settings, and the cursor refuses to pass it.
func (c *Control) announce(ctx context.Context, l store.Listener) error {
	aligned, err := c.Store.Align(ctx, l)
	if err != nil {
		return err
	}
	changes, err := c.Store.Conn.Log(ctx, l.Pipe(), bus.Changes)
	if err != nil {
		return err
	}
	_, err = bus.AppendHeader(ctx, changes, bus.Frames, bus.Fence{}, frame.Marker(aligned))
	return err
}

// firstSnapshot is what a mode asks for where there is no cursor yet.
func firstSnapshot(mode listener.SnapshotMode, reason string) *cursor.Request {
	if !mode.SnapshotsFirst() {
		return nil
	}
	return &cursor.Request{Reason: reason}
}
