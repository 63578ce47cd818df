// Package subscriber reads a mongocdc listener in Go. It keeps the order, extends the acknowledgement time while your
// function works, fetches large records, reports failures, and takes retries.
//
//	warehouse := subscriber.Subscriber{Conn: conn, Listener: "orders", Name: "warehouse"}
//	err := warehouse.Events(ctx, func(ctx context.Context, event subscriber.Event) error {
//		return save(ctx, event.Key, event.Record)
//	})
//
// Delivery is at least once: after a crash, the page in hand comes again. For exactly-once effects, store Instance and
// Seq with your data, and skip what is not beyond them, unless it is a retry. Several processes may run under one name;
// they take turns.
package subscriber

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/pace"
	"github.com/mongocdc/mongocdc/shared/page"
	"github.com/mongocdc/mongocdc/shared/subscriber/inbox"
)

// Subscriber is one of a listener's `subscribers`.
type Subscriber struct {
	// Conn should be made with nats.MaxReconnects(-1), or a long outage closes it.
	Conn           *nats.Conn
	Listener, Name string
	// OnNotice, if set, is called by Events for each notice, again and again until it returns nil.
	OnNotice func(context.Context, page.Notice) error
	// Log is told whenever the subscriber has to wait. The default is slog's.
	Log *slog.Logger
}

// Event is a change or a snapshot row, with its whole key and record. On a retry, RetryOf is set, and Seq is the
// original one.
type Event struct {
	page.Event
	// Instance changes only when the listener is deleted and made again.
	Instance string
}

// Page is some events in order, and perhaps a notice that follows them. A retry is a page of one event.
type Page struct {
	page.Page
	inbox inbox.Inbox
}

// IsRetry reports whether the page is a retry.
func (p Page) IsRetry() bool { return len(p.Events) > 0 && p.Events[0].RetryOf != "" }

// Report opens an error for one of the page's events, and returns once that is stored. Reporting twice is harmless.
func (p Page) Report(ctx context.Context, event page.Event, failure error) error {
	coded, _ := errors.AsType[codedError](failure)
	return p.inbox.Report(ctx, p.Instance, event, coded.code, failure.Error())
}

// Pages calls handle for each page and each retry, one at a time. When handle fails, it gets the same page again after
// a pause; use Page.Report for an event that will never succeed as it is.
//
// Pages returns nil when ctx ends. It fails if the subscriber does not exist, or the connection is closed for good.
func (s Subscriber) Pages(ctx context.Context, handle func(context.Context, Page) error) error {
	return s.run(ctx, func(ctx context.Context, p Page) error {
		return s.insist(ctx, func() error { return Temporary(handle(ctx, p)) })
	})
}

// Events calls handle for each event and each retry, one at a time. An error from handle is reported, and the next
// event follows, unless the error is Temporary. Events returns as Pages does.
func (s Subscriber) Events(ctx context.Context, handle func(context.Context, Event) error) error {
	return s.run(ctx, func(ctx context.Context, p Page) error {
		for _, event := range p.Events {
			err := s.insist(ctx, func() error { return handle(ctx, Event{event, p.Instance}) })
			if err != nil && ctx.Err() == nil {
				err = p.Report(ctx, event, err)
			}
			if err != nil {
				return err
			}
		}
		if p.Notice == nil || s.OnNotice == nil {
			return nil
		}
		return s.insist(ctx, func() error { return Temporary(s.OnNotice(ctx, *p.Notice)) })
	})
}

func (s Subscriber) log() *slog.Logger {
	return cmp.Or(s.Log, slog.Default()).With("listener", s.Listener, "subscriber", s.Name)
}

func (s Subscriber) run(ctx context.Context, handle func(context.Context, Page) error) error {
	if s.Conn == nil || s.Listener == "" || s.Name == "" {
		return errors.New("a Subscriber needs its Conn, Listener and Name")
	}
	js, err := jetstream.New(s.Conn)
	if err != nil {
		return err
	}
	box := inbox.Inbox{JetStream: js, Listener: s.Listener, Name: s.Name, Log: s.log()}
	err = box.Run(ctx, func(ctx context.Context, delivery inbox.Delivery) error {
		p, err := box.Open(ctx, delivery.Data)
		if err != nil {
			return err
		}
		return handle(ctx, Page{p, box})
	})
	_ = s.Conn.FlushTimeout(time.Second) // so that a page that was given back goes on at once, even if the process ends
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// insist calls attempt for as long as it fails with a Temporary error.
func (s Subscriber) insist(ctx context.Context, attempt func() error) error {
	wait := pace.Backoff{Min: 100 * time.Millisecond, Max: 30 * time.Second}
	for {
		err := attempt()
		if _, temporary := errors.AsType[temporaryError](err); !temporary || ctx.Err() != nil {
			return err
		}
		s.log().Warn("trying again", "reason", err)
		if err := wait.Sleep(ctx); err != nil {
			return err
		}
	}
}
