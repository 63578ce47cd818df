package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/pace"
)

// FormatVersion is the format of every value that this release stores.
const FormatVersion = 1

var (
	// ErrNotFound is returned for a key that has no value.
	ErrNotFound = errors.New("not found")
	// ErrConflict is returned when a key is not at the revision that a write expected.
	ErrConflict = fault.Mark(fault.Stale, errors.New("it was changed at the same time by someone else; try again"))
)

// stored is the JSON of every value.
type stored[T any] struct {
	Version int `json:"version"`
	Value   T   `json:"value"`
}

// Entry is a value with its key, the revision that a later write may expect, and the server's time of writing.
type Entry[T any] struct {
	Key      string
	Value    T
	Revision uint64
	Written  time.Time
}

// Table is the keys of a KV bucket that begin with one prefix and hold one type.
type Table[T any] struct {
	kv     jetstream.KeyValue
	prefix string
}

// NewTable names a table. A prefix is empty, or ends with a dot.
func NewTable[T any](kv jetstream.KeyValue, prefix string) Table[T] { return Table[T]{kv, prefix} }

// OpenBucket opens a KV bucket, and makes it if it is not there. A ttl of zero keeps values for ever.
func OpenBucket(ctx context.Context, conn *bus.Conn, name string, ttl time.Duration) (jetstream.KeyValue, error) {
	kv, err := conn.JetStream.KeyValue(ctx, name)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		kv, err = createBucket(ctx, conn, jetstream.KeyValueConfig{Bucket: name, TTL: ttl, Replicas: conn.Replicas()})
	}
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", name, bus.Explain(err))
	}
	return kv, nil
}

func createBucket(ctx context.Context, conn *bus.Conn, config jetstream.KeyValueConfig) (jetstream.KeyValue, error) {
	_, err := conn.JetStream.CreateKeyValue(ctx, config)
	if err != nil && !errors.Is(err, jetstream.ErrBucketExists) {
		return nil, err
	}
	if config.Replicas > 1 {
		// Direct reads may come from a replica that is behind, and a command must see what the last one wrote.
		stream, err := conn.JetStream.Stream(ctx, "KV_"+config.Bucket)
		if err != nil {
			return nil, err
		}
		leaderOnly := stream.CachedInfo().Config
		leaderOnly.AllowDirect = false
		if _, err := conn.JetStream.UpdateStream(ctx, leaderOnly); err != nil {
			return nil, err
		}
	}
	return conn.JetStream.KeyValue(ctx, config.Bucket)
}

// Get reads a key.
func (t Table[T]) Get(ctx context.Context, key string) (Entry[T], error) {
	raw, err := t.kv.Get(ctx, t.prefix+key)
	if errors.Is(err, jetstream.ErrKeyNotFound) || errors.Is(err, jetstream.ErrInvalidKey) {
		return Entry[T]{}, fmt.Errorf("%s%s in %s: %w", t.prefix, key, t.kv.Bucket(), ErrNotFound)
	} else if err != nil {
		return Entry[T]{}, bus.Explain(err)
	}
	return t.decode(raw)
}

func (t Table[T]) decode(raw jetstream.KeyValueEntry) (Entry[T], error) {
	var value stored[T]
	err := json.Unmarshal(raw.Value(), &value) // fills in what it can, the version included
	if value.Version > FormatVersion {
		err = fmt.Errorf("it has format %d, and this mongocdc reads up to %d; upgrade mongocdc", value.Version, FormatVersion)
	} else if err == nil && value.Version < 1 {
		err = errors.New("mongocdc did not write it")
	}
	entry := Entry[T]{Key: raw.Key()[len(t.prefix):], Revision: raw.Revision(), Written: raw.Created()}
	if err != nil {
		return entry, fault.Mark(fault.Lasting, fmt.Errorf("cannot read %s in %s: %w", raw.Key(), raw.Bucket(), err))
	}
	entry.Value = value.Value
	return entry, nil
}

func (t Table[T]) write(value T, put func([]byte) (uint64, error)) (uint64, error) {
	data, err := json.Marshal(stored[T]{FormatVersion, value})
	if err != nil {
		return 0, err
	}
	revision, err := put(data)
	if errors.Is(err, jetstream.ErrKeyRevisionMismatch) || errors.Is(err, jetstream.ErrKeyExists) {
		return 0, ErrConflict
	} else if err != nil {
		return 0, bus.Explain(err)
	}
	return revision, nil
}

// Put writes a key, whatever it holds.
func (t Table[T]) Put(ctx context.Context, key string, value T) error {
	_, err := t.write(value, func(data []byte) (uint64, error) { return t.kv.Put(ctx, t.prefix+key, data) })
	return err
}

// Swap writes a key if it is at the given revision; zero expects no value.
func (t Table[T]) Swap(ctx context.Context, key string, value T, revision uint64) (uint64, error) {
	return t.write(value, func(data []byte) (uint64, error) {
		if revision == 0 {
			return t.kv.Create(ctx, t.prefix+key, data)
		}
		return t.kv.Update(ctx, t.prefix+key, data, revision)
	})
}

// ErrUnchanged is returned by an edit to end Change without a write, and without an error.
var ErrUnchanged = errors.New("unchanged")

// Change edits an existing value by compare-and-swap, again and again until no one else gets in between.
// It returns the value as it then is.
func (t Table[T]) Change(ctx context.Context, key string, edit func(*T) error) (T, error) {
	wait := pace.Backoff{Min: time.Millisecond, Max: 100 * time.Millisecond}
	for {
		entry, err := t.Get(ctx, key)
		if err == nil {
			err = edit(&entry.Value)
		}
		if errors.Is(err, ErrUnchanged) {
			return entry.Value, nil
		} else if err != nil {
			return entry.Value, err
		}
		if _, err = t.Swap(ctx, key, entry.Value, entry.Revision); !errors.Is(err, ErrConflict) {
			return entry.Value, err
		}
		if err := wait.Sleep(ctx); err != nil {
			return entry.Value, err
		}
	}
}

// Delete removes a key, if it is there.
func (t Table[T]) Delete(ctx context.Context, key string) error {
	if err := t.kv.Delete(ctx, t.prefix+key); err != nil {
		return bus.Explain(err)
	}
	return nil
}
