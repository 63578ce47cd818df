package store

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/bus"
)

// Update is a change to a table.
type Update[T any] struct {
	Entry[T]
	Deleted bool
	// Err is set for a value that cannot be read.
	Err error
}

// loadTimeout bounds the wait for a table's present values. A cluster that is electing a leader drops requests.
const loadTimeout = 10 * time.Second

var (
	errLoaded     = errors.New("loaded")
	errUnanswered = errors.New("NATS did not answer in time; check that it is running and that a cluster has a majority")
)

// Watch calls update for each present value, then loaded, and then update for each change, until either fails or
// ctx ends.
func (t Table[T]) Watch(ctx context.Context, update func(Update[T]) error, loaded func() error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	loading := time.AfterFunc(loadTimeout, func() { cancel(errUnanswered) })
	defer loading.Stop()
	watcher, err := t.kv.Watch(ctx, t.prefix+">")
	if err != nil {
		return cmp.Or(context.Cause(ctx), bus.Explain(err))
	}
	defer func() {
		go func() { _ = watcher.Stop() }() // it waits for the server, which may be gone
		go func() {
			for range watcher.Updates() { //nolint:revive // the library blocks on a full channel
			}
		}()
	}()
	for err == nil {
		select {
		case <-ctx.Done():
			err = context.Cause(ctx)
		case raw, open := <-watcher.Updates():
			switch {
			case !open:
				err = cmp.Or(context.Cause(ctx), bus.ErrDisconnected)
			case raw == nil:
				loading.Stop()
				err = loaded()
			case raw.Operation() != jetstream.KeyValuePut:
				err = update(Update[T]{Entry: Entry[T]{Key: raw.Key()[len(t.prefix):]}, Deleted: true})
			default:
				entry, unreadable := t.decode(raw)
				err = update(Update[T]{Entry: entry, Err: unreadable})
			}
		}
	}
	return err
}

// Map reads the whole table, by key.
func (t Table[T]) Map(ctx context.Context) (map[string]T, error) {
	entries, err := t.List(ctx)
	values := make(map[string]T, len(entries))
	for _, entry := range entries {
		values[entry.Key] = entry.Value
	}
	return values, err
}

// List reads the whole table, in key order.
func (t Table[T]) List(ctx context.Context) ([]Entry[T], error) {
	updates := map[string]Update[T]{}
	err := t.Watch(ctx, func(u Update[T]) error {
		updates[u.Key] = u
		return u.Err
	}, func() error { return errLoaded })
	if errors.Is(err, errLoaded) {
		err = t.complete(ctx, updates)
	}
	if t.fleeting && (errors.Is(err, nats.ErrStreamNotFound) || errors.Is(err, jetstream.ErrStreamNotFound)) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var entries []Entry[T]
	for _, key := range slices.Sorted(maps.Keys(updates)) {
		if !updates[key].Deleted {
			entries = append(entries, updates[key].Entry)
		}
	}
	return entries, nil
}

// complete reads the keys that a watch has left out. It takes the table for loaded by the server's count of pending
// messages, which comes out short when keys are rewritten at that moment.
func (t Table[T]) complete(ctx context.Context, updates map[string]Update[T]) error {
	keys, err := t.kv.keys(ctx, t.prefix)
	if err != nil {
		return bus.Explain(err)
	}
	for _, key := range keys {
		if _, seen := updates[key]; seen {
			continue
		}
		if entry, err := t.Get(ctx, key); err == nil {
			updates[key] = Update[T]{Entry: entry}
		} else if !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	return nil
}
