package failures

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/tidwall/gjson"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/page"
)

// storedPage is a page, split into its events.
type storedPage struct {
	position, number, firstSeq uint64
	events                     []gjson.Result
}

func (p *storedPage) holds(seq uint64) bool {
	return p != nil && seq >= p.firstSeq && seq-p.firstSeq < uint64(len(p.events))
}

// find returns the page that holds an event. If there is none, it returns an empty one at a position before which
// all events are earlier; a scan from there will notice the pages that are missing.
func (s *Store) find(ctx context.Context, subscriber string, seq uint64) (*storedPage, error) {
	if recent := s.recent.Load(); recent.holds(seq) {
		return recent, nil
	}
	state, err := s.state(ctx, s.pages)
	if err != nil {
		return nil, err
	}
	first, high := max(state.FirstSeq, 1), state.LastSeq
	// The search begins with the page that the subscriber has in hand.
	low, probe := first, high
	if consumer, err := s.pages.Consumer(ctx, subscriber); err == nil {
		probe = min(max(consumer.CachedInfo().Delivered.Stream, low), high)
	}
	earlier := max(first-1, 1)
	for ; low <= high; probe = low + (high-low)/2 {
		found, err := s.nextWithEvents(ctx, probe)
		switch {
		case err != nil:
			return nil, err
		case found.holds(seq):
			s.recent.Store(found)
			return found, nil
		case found != nil && found.firstSeq < seq:
			low, earlier = found.position+1, found.position+1
		default:
			high = probe - 1
		}
	}
	return &storedPage{position: earlier}, nil
}

// nextWithEvents is the first page from a position on that has more than a notice, or nil.
func (s *Store) nextWithEvents(ctx context.Context, position uint64) (*storedPage, error) {
	for {
		message, err := s.pages.GetMsg(ctx, position, jetstream.WithGetMsgSubject(page.Subject(s.listener.Spec.Name)))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil, nil
		} else if err != nil {
			return nil, bus.Explain(err)
		}
		text := parse(message.Data)
		if events := text.Get("events").Array(); len(events) > 0 {
			return &storedPage{message.Sequence, text.Get("page").Uint(), events[0].Get("seq").Uint(), events}, nil
		}
		position = message.Sequence + 1
	}
}
