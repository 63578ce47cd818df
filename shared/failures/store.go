package failures

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/page"
	"github.com/mongocdc/mongocdc/shared/store"
)

// KeepResolved is how long a resolved error is kept. An open one is kept for ever.
const KeepResolved = 30 * 24 * time.Hour

const (
	openStage     bus.Stage = "ERRORS"
	resolvedStage bus.Stage = "RESOLVED"
)

func subjectPrefix(instance string, stage bus.Stage) string {
	return fmt.Sprintf("mongocdc.internal.%s.%s.", instance, stage)
}

// copiesBucket is named like the listener's own Object Store, since subscribers read both.
func copiesBucket(pipe bus.Pipe) string { return pipe.Records() + "_errors" }

// Store is the errors of one listener. It is safe for concurrent use.
type Store struct {
	conn     *bus.Conn
	listener store.Listener

	open, resolved shelf
	pages, retries jetstream.Stream
	progress       store.Table[progress]
	// recent is the page of the last report, which is often that of the next.
	recent atomic.Pointer[storedPage]
}

// For opens the errors of a listener.
func For(ctx context.Context, conn *bus.Conn, l store.Listener) (s *Store, err error) {
	s = &Store{conn: conn, listener: l}
	s.open.prefix, s.resolved.prefix = subjectPrefix(l.Instance, openStage), subjectPrefix(l.Instance, resolvedStage)
	for name, stream := range map[string]*jetstream.Stream{
		l.Pipe().Stream(openStage): &s.open.Stream, l.Pipe().Stream(resolvedStage): &s.resolved.Stream,
		page.Stream(l.Spec.Name): &s.pages, page.RetryStream(l.Spec.Name): &s.retries,
	} {
		if *stream, err = conn.Stream(ctx, name); err != nil {
			return nil, err
		}
	}
	s.progress, err = progressTable(ctx, conn)
	return s, err
}

// state is a stream's present extent. Info is not safe for concurrent use, so it takes a handle of its own.
func (s *Store) state(ctx context.Context, stream jetstream.Stream) (jetstream.StreamState, error) {
	fresh, err := s.conn.Stream(ctx, stream.CachedInfo().Config.Name)
	if err != nil {
		return jetstream.StreamState{}, err
	}
	return fresh.CachedInfo().State, nil
}

// Count is the number of open errors.
func (s *Store) Count(ctx context.Context) (uint64, error) {
	state, err := s.state(ctx, s.open)
	return state.Msgs, err
}

// Counts is the number of open errors of every listener, by store.Listener.Key. It takes one request.
func Counts(ctx context.Context, conn *bus.Conn) (map[string]uint64, error) {
	counts := map[string]uint64{}
	streams := conn.JetStream.ListStreams(ctx, jetstream.WithStreamListSubject(subjectPrefix("*", openStage)+">"))
	for info := range streams.Info() {
		counts[info.Config.Metadata[listenerMetadata]] = info.State.Msgs
	}
	if err := streams.Err(); err != nil {
		return nil, bus.Explain(err)
	}
	return counts, nil
}
