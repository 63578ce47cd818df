package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/bus"
)

const firstPatience, lastPatience = time.Second, 8 * time.Second

// Bucket is a KV bucket.
type Bucket struct {
	jetstream.KeyValue
	conn *bus.Conn
}

// keys are those that begin with prefix and have a value or the mark of a deletion, less the prefix.
func (b Bucket) keys(ctx context.Context, prefix string) (keys []string, err error) {
	stream, err := b.conn.JetStream.Stream(ctx, "KV_"+b.Bucket())
	if err != nil {
		return nil, err
	}
	prefix = "$KV." + b.Bucket() + "." + prefix
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(prefix+">"))
	if err != nil {
		return nil, err
	}
	for subject := range info.State.Subjects {
		keys = append(keys, subject[len(prefix):])
	}
	return keys, nil
}

// OpenBucket opens a KV bucket, and makes it if it is not there. A ttl of zero keeps values on disk for ever.
// With a ttl they are kept in memory, where they cost no sync and can still be written when the disk store is full.
func OpenBucket(ctx context.Context, conn *bus.Conn, name string, ttl time.Duration) (Bucket, error) {
	// A cluster answers nothing about a stream that has no leader yet, as when another replica has just made it.
	for patience := firstPatience; ; patience *= 2 {
		attempt, cancel := context.WithTimeout(ctx, patience)
		kv, err := openOrCreate(attempt, conn, name, ttl)
		cancel()
		if err == nil {
			return Bucket{kv, conn}, nil
		} else if !errors.Is(err, context.DeadlineExceeded) || patience >= lastPatience {
			return Bucket{}, fmt.Errorf("open %s: %w", name, bus.Explain(err))
		}
	}
}

func openOrCreate(ctx context.Context, conn *bus.Conn, name string, ttl time.Duration) (jetstream.KeyValue, error) {
	kv, err := conn.JetStream.KeyValue(ctx, name)
	if !errors.Is(err, jetstream.ErrBucketNotFound) {
		return kv, err
	}
	if err := createBucket(ctx, conn, name, ttl); err != nil {
		return nil, err
	}
	return conn.JetStream.KeyValue(ctx, name)
}

// createBucket makes the bucket's stream itself, because the library's always allows direct reads. On a cluster those
// may come from a replica that is behind, and a command must see what the last one wrote.
func createBucket(ctx context.Context, conn *bus.Conn, name string, ttl time.Duration) error {
	config := jetstream.StreamConfig{
		Name: "KV_" + name, Subjects: []string{"$KV." + name + ".>"}, MaxMsgsPerSubject: 1, MaxAge: ttl,
		AllowRollup: true, DenyDelete: true, Discard: jetstream.DiscardNew,
		Replicas: conn.Replicas(), AllowDirect: conn.Replicas() == 1,
	}
	create := func(storage jetstream.StorageType) error {
		config.Storage = storage
		if _, err := conn.JetStream.CreateStream(ctx, config); !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
			return err
		}
		return nil
	}
	if ttl > 0 {
		// An account may be allowed no memory storage.
		err := create(jetstream.MemoryStorage)
		if _, refused := errors.AsType[*jetstream.APIError](err); !refused {
			return err
		}
	}
	return create(jetstream.FileStorage)
}
