package bus

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/pace"
)

// prefetchBytes must be above maxPart: a consumer spins on a message larger than its buffer.
const prefetchBytes = 2*maxPart + 64<<10

// ErrHole means that frames are missing from a log which no checkpoint has passed.
var ErrHole = errors.New("frames are missing from NATS")

// Follower delivers a log's frames in order, as they are written.
type Follower struct {
	// Entries is closed when the follower ends; Err then says why. An entry's Data is valid until the next is received.
	Entries <-chan Entry
	err     error
	stop    context.CancelFunc
}

// Follow starts at a sequence. Missing messages are passed over in silence, so the caller compares spans.
func (l *Log) Follow(ctx context.Context, from uint64) *Follower {
	ctx, stop := context.WithCancel(ctx)
	entries := make(chan Entry)
	f := &Follower{Entries: entries, stop: stop}
	go func() {
		defer close(entries)
		f.err = l.follow(ctx, from, entries)
	}()
	return f
}

// Err says why Entries was closed.
func (f *Follower) Err() error { return f.err }

// Stop ends the follower, and waits for it.
func (f *Follower) Stop() {
	f.stop()
	for range f.Entries { //nolint:revive // draining is the wait
	}
}

func (l *Log) follow(ctx context.Context, from uint64, entries chan<- Entry) error {
	var entry Entry
	var expected uint64 // the next part of an unfinished frame
	var filling, spare []byte
	return l.conn.Read(ctx, l.stream, from, prefetchBytes, func(message jetstream.Msg, meta *jetstream.MsgMetadata) error {
		seq := meta.Sequence.Stream
		switch span := spanOf(seq, message.Headers()); seq {
		case span.First:
			entry = Entry{Span: span, Data: message.Data(), Stored: meta.Timestamp}
		case expected:
			entry.Data = append(entry.Data, message.Data()...)
		default:
			return nil // the rest of a frame whose start is gone
		}
		if expected = seq + 1; seq < entry.Last {
			return nil
		}
		entry.Pending = meta.NumPending
		entry.unpack(message.Headers(), &filling)
		select {
		case entries <- entry:
			entry, filling, spare = Entry{}, spare, filling
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
}

// Read calls handle for each message of a stream from a sequence on, without acknowledging anything, until handle
// or ctx ends it. It buffers up to prefetch bytes, which must be more than the largest message.
func (c *Conn) Read(ctx context.Context, stream jetstream.Stream, from uint64, prefetch int,
	handle func(jetstream.Msg, *jetstream.MsgMetadata) error,
) error {
	for next := max(from, 1); ; {
		err := readUnbroken(ctx, stream, next, prefetch, func(message jetstream.Msg, meta *jetstream.MsgMetadata) error {
			next = meta.Sequence.Stream + 1
			return handle(message, meta)
		})
		if !errors.Is(err, errBroken) {
			return err
		}
		if err := pace.Sleep(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
}

// errBroken says that a consumer has gone, fallen silent or lost a delivery.
var errBroken = errors.New("the consumer broke off")

// readUnbroken reads through one consumer. It does without the library's iterator, which under a limit in bytes makes
// a channel for a million messages that the garbage collector has to scan at every cycle.
func readUnbroken(ctx context.Context, stream jetstream.Stream, from uint64, prefetch int,
	handle func(jetstream.Msg, *jetstream.MsgMetadata) error,
) error {
	consumer, err := stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: from,
		AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: time.Minute,
	})
	if err != nil {
		return cmp.Or(context.Cause(ctx), Explain(err))
	}
	defer func() {
		// Tidiness only: the server removes it after the inactive threshold.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 250*time.Millisecond)
		defer cancel()
		_ = stream.DeleteConsumer(ctx, consumer.CachedInfo().Name)
	}()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	messages := make(chan jetstream.Msg)
	consuming, err := consumer.Consume(func(message jetstream.Msg) {
		select {
		case messages <- message:
		case <-ctx.Done():
		}
	}, jetstream.PullMaxBytes(prefetch), jetstream.PullHeartbeat(5*time.Second),
		jetstream.ConsumeErrHandler(func(jetstream.ConsumeContext, error) { cancel(errBroken) }))
	if err != nil {
		return Explain(err)
	}
	defer consuming.Stop()
	for delivery := uint64(1); ; delivery++ {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case message := <-messages:
			meta, err := message.Metadata()
			if err != nil {
				return Explain(err)
			} else if meta.Sequence.Consumer != delivery {
				return errBroken
			}
			if err := handle(message, meta); err != nil {
				return err
			}
		}
	}
}
