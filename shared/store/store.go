// Package store keeps listeners, cursors, members and their reports in JetStream KV buckets, as versioned JSON.
package store

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/listener"
)

// StatusTTL is how long the keys of a replica that died are kept.
const StatusTTL = time.Minute

// StateBucket holds the tables that services keep for themselves, each under a prefix of its own.
const StateBucket = "MONGOCDC_STATE"

// Store is every table. Cursors, Catalogs and Batches are keyed by Listener.Key.
type Store struct {
	Conn *bus.Conn

	Connections Table[listener.Connection]
	Listeners   Table[Listener]
	Cursors     Table[cursor.Cursor]
	Catalogs    Table[Catalog]
	Batches     Table[Batched]
	// Retired holds, by name, the first sequence for the pages of a later listener of that name. Starting past the
	// old one's end means that no write of a frozen batcher can meet its fence.
	Retired Table[uint64]

	// Members and Reports are keyed by Member.Key. They go when NATS restarts, until a service is back.
	Members Table[Member]
	Reports Table[[]Report]
}

// Open opens the buckets, and makes those that are not there.
func Open(ctx context.Context, conn *bus.Conn) (*Store, error) {
	var listeners, cursors, state, members, status Bucket
	var group errgroup.Group
	open := func(kv *Bucket, name string, ttl time.Duration) {
		group.Go(func() (err error) {
			*kv, err = OpenBucket(ctx, conn, name, ttl)
			return err
		})
	}
	open(&listeners, "MONGOCDC_LISTENERS", 0)
	open(&cursors, "MONGOCDC_CURSORS", 0)
	open(&state, StateBucket, 0)
	open(&members, "MONGOCDC_MEMBERS", StatusTTL)
	open(&status, "MONGOCDC_STATUS", StatusTTL)
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return &Store{
		Conn:        conn,
		Connections: NewTable[listener.Connection](listeners, "connection."),
		Listeners:   NewTable[Listener](listeners, "listener."),
		Cursors:     NewTable[cursor.Cursor](cursors, ""),
		Catalogs:    NewTable[Catalog](state, "catalog."),
		Batches:     NewTable[Batched](state, "batched."),
		Retired:     NewTable[uint64](state, "retired."),
		Members:     Table[Member]{kv: members, fleeting: true},
		Reports:     Table[[]Report]{kv: status, fleeting: true},
	}, nil
}

// Align brings a listener's cursor up to its generation and returns it. Whoever is about to work under a generation
// calls this first, so an edit takes effect whole even if its `apply` died half-way.
func (s *Store) Align(ctx context.Context, l Listener) (cursor.Cursor, error) {
	return s.Cursors.Change(ctx, l.Key(), func(c *cursor.Cursor) error {
		if c.Generation >= l.Generation {
			return ErrUnchanged
		}
		c.Align(l.Generation, l.Backfill)
		return nil
	})
}

// IgnoreNotFound turns ErrNotFound into success, for a caller to whom the zero value will do.
func IgnoreNotFound[T any](entry Entry[T], err error) (Entry[T], error) {
	if errors.Is(err, ErrNotFound) {
		return entry, nil
	}
	return entry, err
}
