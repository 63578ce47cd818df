package failures

import (
	"context"
	"errors"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/page"
	"github.com/mongocdc/mongocdc/shared/store"
)

// Retry queues each error's event for its subscriber, unless a later event for the record has been published. The
// error is resolved once the subscriber has acknowledged the retry without reporting it.
func (s *Store) Retry(ctx context.Context, selection Selection) (Outcome, error) {
	entries, outcome, err := s.selected(ctx, selection)
	if err != nil {
		return outcome, err
	}
	ahead, err := s.lookahead(ctx, entries...)
	for i := 0; i < len(entries) && err == nil; i++ {
		err = outcome.note(entries[i].ID, s.retry(ctx, ahead, entries[i]))
	}
	return outcome, err
}

func (s *Store) retry(ctx context.Context, ahead *lookahead, listed *entry) error {
	if listed.State == Resolved {
		return alreadyResolved
	} else if listed.NoRetry != "" {
		return fault.Refusal(listed.NoRetry)
	}
	if err := ahead.advance(ctx); err != nil {
		return err
	}
	// The error is written first. If the retry then fails to go out, asking again sends it.
	e, err := s.change(ctx, listed.ID, func(e *entry) error {
		if e.NoRetry != "" {
			return fault.Refusal(e.NoRetry)
		}
		if !ahead.vet(e) {
			e.State, e.Attempts, e.Checked = Retrying, e.Attempts+1, ahead.reached
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case e.State == Resolved:
		return alreadyResolved
	case e.NoRetry != "":
		return fault.Refusal(e.NoRetry)
	}
	return s.send(ctx, e)
}

func (s *Store) send(ctx context.Context, e *entry) error {
	_, err := s.retries.Consumer(ctx, e.Subscriber)
	if errors.Is(err, jetstream.ErrConsumerNotFound) { // the listener file does not name this subscriber
		_, err = s.retries.CreateConsumer(ctx, retryConsumer(s.listener, listener.Subscriber{Name: e.Subscriber}))
	}
	if err != nil {
		return bus.Explain(err)
	}
	data, err := s.retryPage(ctx, e)
	if err != nil {
		return err
	}
	_, err = s.conn.Publish(ctx, bus.Fence{}, &nats.Msg{
		Subject: page.RetrySubject(s.listener.Spec.Name, e.Subscriber),
		Header:  nats.Header{page.HeaderAttempt: {strconv.Itoa(e.Attempts)}},
		Data:    data,
	})
	return err
}

// retryPage holds the event whole if that fits, and otherwise refers to the error's own copies.
func (s *Store) retryPage(ctx context.Context, e *entry) ([]byte, error) {
	e.RetryOf = e.ID
	marshal := func(event page.Event) ([]byte, error) {
		return page.Marshal(page.Page{Listener: s.listener.Spec.Name, Instance: s.listener.Instance, Page: e.Page, Events: []page.Event{event}})
	}
	whole := e.Event
	if err := s.fill(ctx, &whole); err != nil {
		return nil, err
	}
	if data, err := marshal(whole); err != nil || len(data) <= s.conn.MaxPage() {
		return data, err
	}
	return marshal(e.Event)
}

// Confirm reports whether a retry that was delivered may still be applied. An attempt of zero stands for the latest.
//
// A later event can be published at any time after a retry is queued. If a subscriber asks first, and takes no page
// until it is done with the retry, whatever is published after the answer is applied after the retry.
func (s *Store) Confirm(ctx context.Context, id string, attempt int) (bool, error) {
	e, err := s.open.get(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	} else if err != nil || e.State != Retrying {
		return false, err
	}
	if attempt == 0 {
		attempt = e.Attempts
	}
	ahead, err := s.lookahead(ctx, e)
	if err == nil {
		err = ahead.advance(ctx)
	}
	if err == nil {
		e, err = s.change(ctx, id, ahead.vetting)
	}
	return err == nil && e.awaits(attempt), err
}
