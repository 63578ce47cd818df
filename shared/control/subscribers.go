package control

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/failures"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/page"
	"github.com/mongocdc/mongocdc/shared/store"
)

// provide makes what a listener's settings need on the subscribers' side, before those settings take effect.
func (c *Control) provide(ctx context.Context, l store.Listener, plan ListenerPlan) error {
	if l.Spec.Output == listener.OutputEvents {
		if err := c.Store.Conn.AddSubjects(ctx, plan.Name, plan.config.Envelope.Topics.Subjects()); err != nil {
			return err
		}
	}
	pages, err := c.Store.Conn.Stream(ctx, page.Stream(plan.Name))
	if err != nil {
		return err
	}
	for _, subscriber := range l.Spec.AllSubscribers() {
		if err := makeConsumer(ctx, pages, subscriber); err != nil {
			return fmt.Errorf("subscriber %s: %w", subscriber.Name, bus.Explain(err))
		}
	}
	for _, name := range removedSubscribers(plan.stored.Value.Spec, l.Spec) {
		if err := pages.DeleteConsumer(ctx, name); err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
			return bus.Explain(err)
		}
	}
	return failures.Provision(ctx, c.Store.Conn, l)
}

// makeConsumer keeps the place, and any other setting, of a consumer that exists.
func makeConsumer(ctx context.Context, pages jetstream.Stream, subscriber listener.Subscriber) error {
	config := jetstream.ConsumerConfig{Durable: subscriber.Name, AckPolicy: jetstream.AckExplicitPolicy}
	if existing, err := pages.Consumer(ctx, subscriber.Name); err == nil {
		config = existing.CachedInfo().Config
	} else if !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return err
	}
	config.AckWait, config.MaxAckPending = subscriber.AckWait, 1 // one in flight keeps the order
	_, err := pages.CreateOrUpdateConsumer(ctx, config)
	return err
}

func removedSubscribers(old, next listener.Listener) (names []string) {
	for _, was := range old.AllSubscribers() {
		if !slices.ContainsFunc(next.AllSubscribers(), func(s listener.Subscriber) bool { return s.Name == was.Name }) {
			names = append(names, was.Name)
		}
	}
	return names
}
