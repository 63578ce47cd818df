package bus

import (
	"context"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/page"
)

// InternalConsumer is a key of a consumer's metadata. Such a consumer holds pages, but is no subscriber.
const InternalConsumer = "mongocdc.internal"

// Subscriber is a durable consumer of a listener's pages.
type Subscriber struct {
	Name string `json:"name"`
	// Behind is the number of messages that it has not acknowledged.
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
			subscribers = append(subscribers, subscriberOf(info))
		}
	}
	if err := consumers.Err(); err != nil {
		return nil, Explain(err)
	}
	// A cluster leaves out the consumers that have no leader at the moment, and pages must not go for that.
	if pages, err = c.Stream(ctx, page.Stream(listener)); err == nil && listed < pages.CachedInfo().State.Consumers {
		err = ErrFenced
	}
	return subscribers, err
}

func subscriberOf(info *jetstream.ConsumerInfo) Subscriber {
	s := Subscriber{
		Name: info.Name, Behind: info.NumPending + uint64(info.NumAckPending), Acknowledged: info.AckFloor.Stream,
		Internal: info.Config.Metadata[InternalConsumer] == "true",
	}
	if info.NumAckPending == 0 { // it may have started late, or take only some subjects
		s.Acknowledged = max(s.Acknowledged, info.Delivered.Stream)
	}
	return s
}
