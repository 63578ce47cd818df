package failures

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/listener"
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

// ForName opens the errors of the listener with that name.
func ForName(ctx context.Context, s *store.Store, name string) (*Store, error) {
	l, err := s.Listeners.Get(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		return nil, fmt.Errorf("listener %q: %w; `mongocdc status` lists the listeners", name, store.ErrNotFound)
	} else if err != nil {
		return nil, err
	}
	return For(ctx, s.Conn, l.Value)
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

const listenerMetadata = "mongocdc.listener"

// Provision makes what a listener's errors and retries need, for each of its subscribers. It is called at each apply.
func Provision(ctx context.Context, conn *bus.Conn, l store.Listener) error {
	shelfConfig := func(stage bus.Stage, keep time.Duration) jetstream.StreamConfig {
		return jetstream.StreamConfig{
			Name: l.Pipe().Stream(stage), Subjects: []string{subjectPrefix(l.Instance, stage) + ">"},
			MaxMsgsPerSubject: 1, MaxAge: keep, Metadata: map[string]string{listenerMetadata: l.Key()},
		}
	}
	retries := jetstream.StreamConfig{Name: page.RetryStream(l.Spec.Name), Subjects: []string{page.RetrySubject(l.Spec.Name, "*")}}
	for _, config := range []jetstream.StreamConfig{shelfConfig(openStage, 0), shelfConfig(resolvedStage, KeepResolved), retries} {
		if err := conn.CreateStream(ctx, config); err != nil {
			return err
		}
	}
	for _, subscriber := range l.Spec.AllSubscribers() {
		if _, err := conn.JetStream.CreateOrUpdateConsumer(ctx, retries.Name, retryConsumer(l, subscriber)); err != nil {
			return bus.Explain(err)
		}
	}
	return nil
}

func retryConsumer(l store.Listener, subscriber listener.Subscriber) jetstream.ConsumerConfig {
	return jetstream.ConsumerConfig{
		Durable: subscriber.Name, FilterSubject: page.RetrySubject(l.Spec.Name, subscriber.Name),
		AckPolicy: jetstream.AckExplicitPolicy, MaxAckPending: 1, AckWait: subscriber.AckWait,
	}
}

// Dismantle removes a listener's errors and retries. Doing it twice does nothing.
func Dismantle(ctx context.Context, conn *bus.Conn, l store.Listener) error {
	pipe := l.Pipe()
	err := conn.DeleteStreams(ctx, pipe.Stream(openStage), pipe.Stream(resolvedStage), page.RetryStream(l.Spec.Name), "OBJ_"+copiesBucket(pipe))
	if err != nil {
		return err
	}
	table, err := progressTable(ctx, conn)
	if err != nil {
		return err
	}
	return table.Delete(ctx, l.Key())
}

// subscriberOf is the last token of a retry's subject.
func subscriberOf(subject string) string { return subject[strings.LastIndexByte(subject, '.')+1:] }
