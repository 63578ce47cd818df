// Package inbox is the subscriber's side of the protocol, on pages as bytes: taking pages and retries in a safe order,
// keeping them from timing out, and reporting. Package subscriber and the courier's webhooks are built on it.
package inbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/mongocdc/mongocdc/shared/pace"
	"github.com/mongocdc/mongocdc/shared/page"
)

const (
	// pullTimeout bounds the wait on a server that has gone away.
	pullTimeout = 5 * time.Second
)

// Inbox is the pages and retries of one subscriber.
type Inbox struct {
	JetStream      jetstream.JetStream
	Listener, Name string
	Log            *slog.Logger
}

// Delivery is a page or a retry.
type Delivery struct {
	Data []byte
	// Retry tells the two apart. Position is the same each time that one of them is delivered, and differs between pages,
	// and between retries.
	Retry    bool
	Position uint64
}

// Run calls handle for one delivery at a time, and acknowledges it when that returns nil. It ends when handle fails,
// the subscriber is removed, or ctx ends, and gives back what it had taken. It waits out a loss of NATS.
func (b Inbox) Run(ctx context.Context, handle func(context.Context, Delivery) error) error {
	pages, err := b.consumer(ctx, page.Stream(b.Listener))
	if err != nil {
		return err
	}
	retries, err := b.consumer(ctx, page.RetryStream(b.Listener))
	if err != nil {
		return err
	}
	var turn sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return b.consume(ctx, pages, func(message jetstream.Msg, position uint64) error {
			if message.Subject() != page.Subject(b.Listener) {
				return fmt.Errorf("the listener %s has output: events, which makes no pages; read its stream with a plain NATS consumer", b.Listener)
			}
			if err := b.awaitRetry(ctx); err != nil {
				return err
			}
			turn.Lock()
			defer turn.Unlock()
			return handle(ctx, Delivery{message.Data(), false, position})
		})
	})
	group.Go(func() error {
		return b.consume(ctx, retries, func(message jetstream.Msg, position uint64) error {
			turn.Lock()
			defer turn.Unlock()
			if apply, err := b.confirm(ctx, message); err != nil || !apply {
				return err
			}
			return handle(ctx, Delivery{message.Data(), true, position})
		})
	})
	return group.Wait()
}

// errUnusable marks what no waiting will mend.
var errUnusable = errors.New("cannot subscribe")

func (b Inbox) consumer(ctx context.Context, stream string) (jetstream.Consumer, error) {
	consumer, err := b.JetStream.Consumer(ctx, stream, b.Name)
	switch {
	case errors.Is(err, jetstream.ErrStreamNotFound):
		return nil, fmt.Errorf("%w: there is no listener %s; `mongocdc status` lists the listeners", errUnusable, b.Listener)
	case errors.Is(err, jetstream.ErrConsumerNotFound):
		return nil, fmt.Errorf("%w: the listener %s has no subscriber %s; add it to the listener's subscribers, and apply the file", errUnusable, b.Listener, b.Name)
	case err != nil:
		return nil, fmt.Errorf("open the consumer %s of %s: %w", b.Name, stream, err)
	case consumer.CachedInfo().Config.MaxAckPending != 1:
		return nil, fmt.Errorf("%w: the consumer %s of %s would lose the order of pages; set its max_ack_pending to 1", errUnusable, b.Name, stream)
	}
	return consumer, nil
}

// persist calls attempt until it succeeds, or fails for good.
func (b Inbox) persist(ctx context.Context, what string, attempt func() error) error {
	wait := pace.Backoff{Min: 50 * time.Millisecond, Max: 2 * time.Second}
	for warned := false; ; warned = true {
		err := attempt()
		if err == nil || errors.Is(err, errUnusable) || errors.Is(err, jetstream.ErrObjectNotFound) || b.JetStream.Conn().IsClosed() {
			return err
		}
		if !warned && ctx.Err() == nil {
			b.Log.Warn("waiting for "+what, "reason", err)
		}
		if err := wait.Sleep(ctx); err != nil {
			return err
		}
	}
}

func (b Inbox) consume(ctx context.Context, consumer jetstream.Consumer, handle func(jetstream.Msg, uint64) error) error {
	for ctx.Err() == nil {
		pull, cancel := context.WithTimeout(ctx, pullTimeout)
		message, err := consumer.Next(jetstream.FetchContext(pull))
		cancel()
		if err == nil {
			err = take(message, consumer.CachedInfo().Config.AckWait, handle)
		} else if err = pace.Sleep(ctx, pause(err)); err == nil {
			// A pull cannot tell a quiet stream from a removed one.
			stream := consumer.CachedInfo().Stream
			err = b.persist(ctx, "NATS", func() (err error) {
				consumer, err = b.consumer(ctx, stream)
				return err
			})
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// pause is the wait after a pull that brought nothing.
func pause(err error) time.Duration {
	if errors.Is(err, nats.ErrTimeout) {
		return 0
	}
	return 100 * time.Millisecond
}

// take keeps a message from being delivered again while handle works on it.
func take(message jetstream.Msg, ackWait time.Duration, handle func(jetstream.Msg, uint64) error) error {
	meta, err := message.Metadata()
	if err != nil {
		return err
	}
	working, done := context.WithCancel(context.Background())
	defer done()
	go func() {
		for pace.Sleep(working, ackWait/4) == nil {
			_ = message.InProgress() // if it is lost, the next one will do
		}
	}()
	err = handle(message, meta.Sequence.Stream)
	done()
	// If either answer is lost, the message comes again after the acknowledgement time.
	if err != nil {
		_ = message.Nak()
		return err
	}
	_ = message.Ack()
	return nil
}

// awaitRetry waits for the retry, if any, that this process or another of the same subscriber has in hand. It may have
// been confirmed before the page at hand was published. Any retry after it will be confirmed against that page.
func (b Inbox) awaitRetry(ctx context.Context) error {
	wait := pace.Backoff{Min: time.Millisecond, Max: 250 * time.Millisecond}
	for inHand := uint64(0); ; {
		var info *jetstream.ConsumerInfo
		err := b.persist(ctx, "NATS", func() error {
			retries, err := b.consumer(ctx, page.RetryStream(b.Listener))
			if err == nil {
				info = retries.CachedInfo()
			}
			return err
		})
		if err != nil || info.NumAckPending == 0 || inHand != 0 && info.AckFloor.Stream >= inHand {
			return err
		}
		if inHand == 0 {
			inHand = info.Delivered.Stream
		}
		if err := wait.Sleep(ctx); err != nil {
			return err
		}
	}
}

// confirm asks whether a retry may still be applied.
func (b Inbox) confirm(ctx context.Context, message jetstream.Msg) (bool, error) {
	var retry page.Page
	if err := json.Unmarshal(message.Data(), &retry); err != nil || len(retry.Events) != 1 {
		return false, fmt.Errorf("%s holds a message that is not a retry", message.Subject())
	}
	attempt, _ := strconv.Atoi(message.Headers().Get(page.HeaderAttempt)) // zero stands for the latest
	reply, err := b.ask(ctx, page.Report{Instance: retry.Instance, Confirm: retry.Events[0].RetryOf, Attempt: attempt})
	return reply.Apply != nil && *reply.Apply, err
}
