package bus

import (
	"cmp"
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/page"
)

// InternalConsumer is a key of a consumer's metadata. Such a consumer holds pages, but is no subscriber.
const InternalConsumer = "mongocdc.internal"

// Subscriber is a durable consumer of a listener's pages.
type Subscriber struct {
	Name string `json:"name"`
	// Behind is the number of messages that it has not acknowledged. It may be too low for a moment.
	Behind uint64 `json:"behind"`
	// Acknowledged is the stream sequence up to which it has acknowledged all.
	Acknowledged uint64 `json:"-"`
	Internal     bool   `json:"-"`
}

// Subscribers lists a listener's durable consumers.
func (c *Conn) Subscribers(ctx context.Context, listener string) ([]Subscriber, error) {
	pages, err := c.Stream(ctx, page.Stream(listener))
	if err != nil || pages.CachedInfo().State.Consumers == 0 {
		return nil, err
	}
	var subscribers []Subscriber
	listed := 0
	consumers := pages.ListConsumers(ctx)
	for info := range consumers.Info() {
		if listed++; info.Config.Durable != "" || info.Config.InactiveThreshold == 0 {
			subscriber, failure := subscriberOf(ctx, pages, info)
			subscribers, err = append(subscribers, subscriber), cmp.Or(err, failure)
		}
	}
	if err := cmp.Or(err, consumers.Err()); err != nil {
		return nil, Explain(err)
	}
	// A cluster leaves out the consumers that have no leader at the moment, and pages must not go for that.
	if pages, err = c.Stream(ctx, page.Stream(listener)); err == nil && listed < pages.CachedInfo().State.Consumers {
		err = ErrFenced
	}
	return subscribers, err
}

func subscriberOf(ctx context.Context, pages jetstream.Stream, info *jetstream.ConsumerInfo) (Subscriber, error) {
	s := Subscriber{
		Name: info.Name, Behind: info.NumPending + uint64(info.NumAckPending), Acknowledged: info.AckFloor.Stream,
		Internal: info.Config.Metadata[InternalConsumer] == "true",
	}
	if info.NumAckPending == 0 { // it may have started late
		s.Acknowledged = max(s.Acknowledged, info.Delivered.Stream)
	}
	filters := info.Config.FilterSubjects
	if info.Config.FilterSubject != "" {
		filters = []string{info.Config.FilterSubject}
	}
	passed := pages.CachedInfo().State.LastSeq
	if s.Behind > 0 || len(filters) == 0 || s.Acknowledged >= passed {
		return s, nil
	}
	// It needs no message on other subjects. The server counts a consumer's backlog late, so the stream is asked.
	for _, filter := range filters {
		next, err := pages.GetMsg(ctx, s.Acknowledged+1, jetstream.WithGetMsgSubject(filter))
		if err == nil {
			passed = min(passed, next.Sequence-1)
		} else if !errors.Is(err, jetstream.ErrMsgNotFound) {
			return s, err
		}
	}
	s.Acknowledged = passed
	return s, nil
}
