package failures

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nuid"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/page"
	"github.com/mongocdc/mongocdc/shared/store"
	"github.com/mongocdc/mongocdc/shared/subscriber/inbox"
)

const (
	// maxInline is the most bytes of a key or a record that an entry holds itself, which keeps listing quick.
	maxInline = 16 << 10
	// orphanAge is how long a copy may wait for the entry that will refer to it.
	orphanAge = time.Hour
)

// fill fetches what an event refers to.
func (s *Store) fill(ctx context.Context, event *page.Event) error {
	err := inbox.Fill(ctx, s.conn.JetStream, event)
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		return fault.Refusal(err.Error())
	}
	return err
}

// setAside moves a large key or record to the errors' own Object Store, where it outlives its page.
func (s *Store) setAside(ctx context.Context, e *entry) error {
	for _, part := range e.Parts() {
		value := *part.Value
		if len(value) <= maxInline {
			continue
		}
		bucket := copiesBucket(s.listener.Pipe())
		copies, err := s.conn.JetStream.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: bucket, Replicas: s.conn.Replicas()})
		if err != nil {
			return bus.Explain(err)
		}
		name := e.ID + "." + nuid.Next()
		if _, err := copies.PutBytes(ctx, name, value); err != nil {
			return bus.Explain(err)
		}
		*part.Value, *part.Ref = nil, &page.Ref{Bucket: bucket, Name: name, Bytes: len(value)}
	}
	return nil
}

// Collect removes the copies that no error refers to any more, as of now: it was edited, or resolved and then expired.
func (s *Store) Collect(ctx context.Context, now time.Time) error {
	copies, err := s.conn.JetStream.ObjectStore(ctx, copiesBucket(s.listener.Pipe()))
	var objects []*jetstream.ObjectInfo
	if err == nil {
		objects, err = copies.List(ctx)
	}
	if err != nil && !errors.Is(err, jetstream.ErrBucketNotFound) && !errors.Is(err, jetstream.ErrNoObjectsFound) {
		return bus.Explain(err)
	}
	for _, object := range objects {
		id, _, _ := strings.Cut(object.Name, ".")
		e, err := s.load(ctx, id)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		refers := func(part page.Part) bool { return *part.Ref != nil && (*part.Ref).Name == object.Name }
		if now.Sub(object.ModTime) < orphanAge || err == nil && slices.ContainsFunc(e.Parts(), refers) {
			continue
		}
		if err := copies.Delete(ctx, object.Name); err != nil && !errors.Is(err, jetstream.ErrObjectNotFound) {
			return bus.Explain(err)
		}
	}
	return nil
}
