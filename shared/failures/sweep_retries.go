package failures

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/page"
	"github.com/mongocdc/mongocdc/shared/store"
)

// queued is a retry in the stream of retries.
type queued struct {
	id, subscriber string
	attempt        int
	position       uint64
}

// queueState changes whenever a queued retry may have become void.
type queueState struct {
	revision, lastRetry uint64
	open                int
}

func (s *Sweeper) queue(ctx context.Context, subject string, visit func(queued) error) error {
	return read(ctx, s.retries, span{subject: subject, batch: pageBatch}, func(message jetstream.Msg, meta *jetstream.MsgMetadata) error {
		attempt, _ := strconv.Atoi(message.Headers().Get(page.HeaderAttempt)) // no error awaits attempt zero
		return visit(queued{parse(message.Data()).Get("events.0.retryOf").Str, subscriberOf(message.Subject()), attempt, meta.Sequence.Stream})
	})
}

func (s *Sweeper) settleRetries(ctx context.Context, retries floors) error {
	state, err := s.state(ctx, s.retries)
	if err != nil || state.Msgs == 0 {
		s.ahead = nil
		return err
	}
	for subscriber, acknowledged := range retries {
		if acknowledged >= state.FirstSeq {
			if err := s.finishRetries(ctx, subscriber, acknowledged); err != nil {
				return err
			}
		}
	}
	if err := s.vetRetries(ctx); err != nil {
		return err
	}
	if now := (queueState{s.revision, state.LastSeq, len(s.errors)}); now != s.examined {
		s.examined = now
		return s.withdrawRetries(ctx)
	}
	return nil
}

// finishRetries resolves the errors whose retries were acknowledged and not reported, and removes those retries.
func (s *Sweeper) finishRetries(ctx context.Context, subscriber string, acknowledged uint64) error {
	subject, succeeded, last := page.RetrySubject(s.listener.Spec.Name, subscriber), newSightings(), uint64(0)
	err := s.queue(ctx, subject, func(retry queued) error {
		if retry.position > acknowledged {
			return errEnough
		}
		last = retry.position
		return s.apply(ctx, retry.id, func(e *entry) error {
			if !e.awaits(retry.attempt) {
				return store.ErrUnchanged
			}
			for _, name := range e.names() {
				succeeded.event(name, e.Seq, true) // a later event than the record's other errors
			}
			return resolving(ByRetry)(e)
		})
	})
	if err != nil || last == 0 {
		return err
	}
	if err := s.conclude(ctx, subscriber, succeeded, nil); err != nil {
		return err
	}
	if err := s.retries.Purge(ctx, jetstream.WithPurgeSubject(subject), jetstream.WithPurgeSequence(last+1)); err != nil {
		return bus.Explain(err)
	}
	return nil
}

// vetRetries bars the errors that are Retrying and have been overtaken by an event, even one not yet acknowledged.
func (s *Sweeper) vetRetries(ctx context.Context) (err error) {
	var retrying []*entry
	known := s.ahead != nil
	for id, e := range s.errors {
		if e.State == Retrying {
			retrying = append(retrying, e.entry)
			known = known && s.ahead.errors[id] != nil
		}
	}
	if !known {
		if s.ahead, err = s.lookahead(ctx, retrying...); err != nil {
			return err
		}
	}
	if len(retrying) == 0 {
		s.ahead = nil
		return nil
	}
	if err := s.ahead.advance(ctx); err != nil {
		return err
	}
	for _, e := range retrying {
		if trial := *e; s.ahead.vet(&trial) {
			if err := s.apply(ctx, e.ID, s.ahead.vetting); err != nil {
				return err
			}
		}
	}
	return nil
}

// withdrawRetries removes the void retries that have not been delivered. One that has must stay, since its pending
// acknowledgement is what keeps a subscriber's other processes from taking a page meanwhile.
func (s *Sweeper) withdrawRetries(ctx context.Context) error {
	return s.queue(ctx, "", func(retry queued) error {
		if e := s.errors[retry.id]; e != nil && e.awaits(retry.attempt) {
			return nil
		}
		// The watchlist may be older than the retry.
		if e, err := s.open.get(ctx, retry.id); err == nil && e.awaits(retry.attempt) {
			return nil
		} else if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		if consumer, err := s.retries.Consumer(ctx, retry.subscriber); err == nil && consumer.CachedInfo().Delivered.Stream >= retry.position {
			return nil
		} else if err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
			return bus.Explain(err)
		}
		if err := s.retries.DeleteMsg(ctx, retry.position); err != nil {
			return bus.Explain(err)
		}
		return nil
	})
}

// subscriberOf is the last token of a retry's subject.
func subscriberOf(subject string) string { return subject[strings.LastIndexByte(subject, '.')+1:] }
