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
	// ErrNewerFormat is returned for a value that a later release wrote, which is neither read nor replaced.
	ErrNewerFormat = errors.New("upgrade mongocdc")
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
	kv     Bucket
	prefix string
	// fleeting says that the bucket may be gone, which is the same as empty.
	fleeting bool
}

// NewTable names a table. A prefix is empty, or ends with a dot.
func NewTable[T any](kv Bucket, prefix string) Table[T] {
	return Table[T]{kv: kv, prefix: prefix}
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
		err = fmt.Errorf("it has format %d, and this mongocdc reads up to %d; %w", value.Version, FormatVersion, ErrNewerFormat)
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

// Put writes a key, whatever it holds, unless that is in a newer format.
func (t Table[T]) Put(ctx context.Context, key string, value T) error {
	return untilUnopposed(ctx, func() error {
		old, err := IgnoreNotFound(t.Get(ctx, key))
		if errors.Is(err, ErrNewerFormat) || err != nil && old.Revision == 0 {
			return err
		}
		_, err = t.Swap(ctx, key, value, old.Revision)
		return err
	})
}

// Post writes a key that no one else ever writes, in one request.
func (t Table[T]) Post(ctx context.Context, key string, value T) error {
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
	var entry Entry[T]
	err := untilUnopposed(ctx, func() (err error) {
		if entry, err = t.Get(ctx, key); err != nil {
			return err
		}
		if err = edit(&entry.Value); err == nil {
			_, err = t.Swap(ctx, key, entry.Value, entry.Revision)
		}
		return err
	})
	if errors.Is(err, ErrUnchanged) {
		err = nil
	}
	return entry.Value, err
}

// untilUnopposed repeats a read and a Swap for as long as they end in a conflict.
func untilUnopposed(ctx context.Context, attempt func() error) error {
	wait := pace.Backoff{Min: time.Millisecond, Max: 100 * time.Millisecond}
	for {
		if err := attempt(); !errors.Is(err, ErrConflict) {
			return err
		}
		if err := wait.Sleep(ctx); err != nil {
			return err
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
