package failures

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/bus"
)

// errEnough ends a read early, without an error.
var errEnough = errors.New("enough")

// span is the part of a stream to read.
type span struct {
	// from is a sequence. Without one, since may give a time.
	from    uint64
	since   time.Time
	subject string
	// batch is the number of messages that are asked for at a time.
	batch int
}

// read passes messages to visit, in order, until it has caught up with the stream's end.
func read(ctx context.Context, stream jetstream.Stream, s span, visit func(jetstream.Msg, *jetstream.MsgMetadata) error) error {
	config := jetstream.ConsumerConfig{
		FilterSubject: s.subject, AckPolicy: jetstream.AckNonePolicy,
		MemoryStorage: true, Replicas: 1, InactiveThreshold: time.Minute,
	}
	if s.from > 0 {
		config.DeliverPolicy, config.OptStartSeq = jetstream.DeliverByStartSequencePolicy, s.from
	} else if !s.since.IsZero() {
		config.DeliverPolicy, config.OptStartTime = jetstream.DeliverByStartTimePolicy, &s.since
	}
	consumer, err := stream.CreateConsumer(ctx, config)
	if err != nil {
		return bus.Explain(err)
	}
	// Tidiness only: the server removes it after the inactive threshold.
	defer func() { _ = stream.DeleteConsumer(ctx, consumer.CachedInfo().Name) }()

	var received uint64
	for info := consumer.CachedInfo(); info.NumPending > 0 || info.Delivered.Consumer != received; {
		if info.Delivered.Consumer != received {
			return bus.ErrDisconnected
		}
		batch, err := consumer.FetchNoWait(s.batch)
		if err != nil {
			return bus.Explain(err)
		}
		for message := range batch.Messages() {
			meta, err := message.Metadata()
			if received++; err != nil || meta.Sequence.Consumer != received {
				return bus.ErrDisconnected
			}
			if err := visit(message, meta); errors.Is(err, errEnough) {
				return nil
			} else if err != nil {
				return err
			}
		}
		// A fetch also ends quietly when the server is slow, so only the server can say that this was all.
		if info, err = consumer.Info(ctx); err != nil {
			return bus.Explain(err)
		}
	}
	return nil
}

// entries reads errors, less their records.
func (s shelf) entries(ctx context.Context, part span, visit func(e *entry, pending uint64) error) error {
	return read(ctx, s.Stream, part, func(message jetstream.Msg, meta *jetstream.MsgMetadata) error {
		e, err := decode(message.Data(), meta.Sequence.Stream)
		if err != nil {
			return err
		}
		e.Record, e.RecordRef = nil, nil
		return visit(e, meta.NumPending)
	})
}
