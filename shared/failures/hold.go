package failures

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/bus"
)

// holdName is a durable consumer that keeps pages from being removed until they have been swept. It exists only while
// errors are open, so a listener that has none needs no courier. No subscriber's name has capitals.
const holdName = "MONGOCDC_OPEN_ERRORS"

// holdBatch is the most pages that the hold is moved by at a time.
const holdBatch = 1000

func (f floors) hasHold() bool {
	_, has := f[holdName]
	return has
}

// Hold keeps every unacknowledged page for the Sweeper. Call it between storing a report and replying to it.
func (s *Sweeper) Hold(ctx context.Context) error {
	s.holdMu.Lock()
	defer s.holdMu.Unlock()
	if s.held {
		return nil
	}
	pages, err := s.pageFloors(ctx)
	if err == nil && !pages.hasHold() {
		err = s.createHold(ctx, pages)
	}
	s.held = err == nil
	return err
}

// floor is the position up to which every subscriber has acknowledged.
func (s *Sweeper) floor(ctx context.Context, pages floors) (uint64, error) {
	state, err := s.state(ctx, s.pages)
	floor := state.LastSeq
	for name, acknowledged := range pages {
		if name != holdName {
			floor = min(floor, acknowledged)
		}
	}
	return floor, err
}

func (s *Sweeper) createHold(ctx context.Context, pages floors) error {
	floor, err := s.floor(ctx, pages)
	if err != nil {
		return err
	}
	_, err = s.pages.CreateConsumer(ctx, jetstream.ConsumerConfig{
		Durable: holdName, Metadata: map[string]string{bus.InternalConsumer: "true"},
		Description:   "Keeps pages until a mongocdc courier has compared them with the open errors",
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: floor + 1,
		AckPolicy: jetstream.AckAllPolicy, AckWait: 5 * time.Second, MaxAckPending: -1, HeadersOnly: true,
	})
	if err != nil && !errors.Is(err, jetstream.ErrConsumerExists) {
		return bus.Explain(err)
	}
	return nil
}

// moveHold lets go of the pages that every subscriber had acknowledged when the sweep began.
func (s *Sweeper) moveHold(ctx context.Context, pages floors) error {
	if !pages.hasHold() {
		return s.createHold(ctx, pages)
	}
	floor, err := s.floor(ctx, pages)
	at := pages[holdName]
	if err != nil || at >= floor || len(pages) == 1 { // with no subscriber, no page is removed anyway
		return err
	}
	hold, err := s.pages.Consumer(ctx, holdName)
	for err == nil && at < floor {
		var batch jetstream.MessageBatch
		if batch, err = hold.FetchNoWait(int(min(floor-at, holdBatch))); err != nil {
			break
		}
		var last jetstream.Msg
		for message := range batch.Messages() {
			if meta, err := message.Metadata(); err == nil && meta.Sequence.Stream <= floor {
				last, at = message, meta.Sequence.Stream
			}
		}
		if last == nil {
			break
		}
		err = last.Ack()
	}
	if err != nil {
		return bus.Explain(err)
	}
	return nil
}

// release removes the hold, unless an error has been opened meanwhile, which it reports.
func (s *Sweeper) release(ctx context.Context, pages floors) (busy bool, err error) {
	s.holdMu.Lock()
	defer s.holdMu.Unlock()
	if !pages.hasHold() && !s.held {
		return false, nil
	}
	if open, err := s.Count(ctx); err != nil || open > 0 {
		return true, err
	}
	s.held = false
	if err := s.pages.DeleteConsumer(ctx, holdName); err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return false, bus.Explain(err)
	}
	return false, nil
}
