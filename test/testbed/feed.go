package testbed

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Feed reads the messages of a stream, each once and in order, through restarts and failovers of NATS.
// For a listener's pages, use a [Subscriber].
type Feed struct {
	t               T
	js              jetstream.JetStream
	stream, durable string
	subjects        []string
	consumer        jetstream.Consumer
	last            uint64 // the stream sequence of the last message returned
}

// Feed reads a stream from its start, or only some of its subjects. The stream need not exist yet.
func (n *NATS) Feed(stream string, subjects ...string) *Feed {
	n.t.Helper()
	return &Feed{t: n.t, js: n.Connect(), stream: stream, subjects: subjects}
}

// Message waits for the next message.
func (f *Feed) Message() jetstream.Msg {
	f.t.Helper()
	message, err := f.Next(Patience)
	if err != nil {
		f.t.Fatalf("timed out waiting for message %d of %s: %v", f.last+1, f.stream, err)
	}
	return message
}

// Next returns the next message. If none comes in time, it returns the last reason why.
func (f *Feed) Next(wait time.Duration) (jetstream.Msg, error) {
	deadline := time.Now().Add(wait)
	for {
		message, err := f.fetch(min(max(time.Until(deadline), pollInterval), attemptTimeout))
		if message != nil {
			return message, nil
		}
		if err != nil {
			// A delivery may have been lost, so go on from the last message that is known to have arrived.
			f.consumer = nil
			if time.Now().After(deadline) {
				return nil, err
			}
			time.Sleep(pollInterval)
		}
	}
}

// fetch returns neither message nor error when a message came again.
func (f *Feed) fetch(wait time.Duration) (jetstream.Msg, error) {
	if f.consumer == nil {
		if err := briefly(f.open); err != nil {
			return nil, err
		}
	}
	message, err := f.consumer.Next(jetstream.FetchMaxWait(wait))
	if err != nil {
		return nil, err
	}
	metadata, err := message.Metadata()
	if err != nil {
		return nil, err
	}
	if metadata.Sequence.Stream <= f.last {
		return nil, f.acknowledge(message)
	}
	f.last = metadata.Sequence.Stream
	return message, nil
}

func (f *Feed) open(ctx context.Context) (err error) {
	if f.durable != "" {
		f.consumer, err = f.js.Consumer(ctx, f.stream, f.durable)
		return err
	}
	f.consumer, err = f.js.CreateConsumer(ctx, f.stream, jetstream.ConsumerConfig{
		DeliverPolicy:     jetstream.DeliverByStartSequencePolicy,
		OptStartSeq:       f.last + 1,
		FilterSubjects:    f.subjects,
		AckPolicy:         jetstream.AckNonePolicy,
		MemoryStorage:     true,
		Replicas:          1,
		InactiveThreshold: 5 * attemptTimeout,
	})
	return err
}

func (f *Feed) acknowledge(message jetstream.Msg) error {
	if f.durable == "" {
		return nil
	}
	return briefly(message.DoubleAck)
}
