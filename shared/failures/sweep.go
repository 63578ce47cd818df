package failures

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/store"
)

// Sweeper resolves the errors that have been overtaken, and withdraws the retries that have. Two may run at once.
//
// It compares a subscriber's errors with the pages that this subscriber has acknowledged. Reports come before
// acknowledgements, so by then it knows which of a page's events failed.
type Sweeper struct {
	*Store
	// watchlist is every open error, as of revision. It may have some that others have resolved since.
	watchlist
	revision uint64
	reloadAt time.Time
	// ahead follows the errors that are Retrying, and examined is what the queue of retries was last checked against.
	ahead    *lookahead
	examined queueState

	holdMu sync.Mutex
	held   bool
}

// Sweeper returns a Sweeper that starts from what is stored.
func (s *Store) Sweeper() *Sweeper { return &Sweeper{Store: s, watchlist: newWatchlist()} }

// Sweep makes one round, and reports whether there is anything to come back for. With no open error, it reads no page.
func (s *Sweeper) Sweep(ctx context.Context) (busy bool, err error) {
	// Acknowledgements are read before errors, so every report that came before one of them is known.
	pages, err := s.pageFloors(ctx)
	if err != nil {
		return false, err
	}
	retries, err := s.retryFloors(ctx)
	if err != nil {
		return false, err
	}
	if err := s.refresh(ctx); err != nil {
		return false, err
	}
	if err := s.settleRetries(ctx, retries); err != nil {
		return false, err
	}
	if len(s.errors) == 0 {
		return s.release(ctx, pages)
	}
	if err := s.sweepPages(ctx, pages); err != nil {
		return false, err
	}
	return true, s.moveHold(ctx, pages)
}

// floors are the positions up to which a stream's durable consumers have acknowledged, by name.
type floors map[string]uint64

func (s *Sweeper) pageFloors(ctx context.Context) (floors, error) {
	subscribers, err := s.conn.Subscribers(ctx, s.listener.Spec.Name)
	all := floors{}
	for _, subscriber := range subscribers {
		all[subscriber.Name] = subscriber.Acknowledged
	}
	return all, err
}

func (s *Sweeper) retryFloors(ctx context.Context) (floors, error) {
	all, list := floors{}, s.retries.ListConsumers(ctx)
	for info := range list.Info() {
		if info.Config.Durable != "" {
			all[info.Name] = info.AckFloor.Stream
		}
	}
	if err := list.Err(); err != nil {
		return nil, bus.Explain(err)
	}
	return all, nil
}

// refresh brings the watchlist up to date.
func (s *Sweeper) refresh(ctx context.Context) error {
	state, err := s.state(ctx, s.open)
	if err != nil {
		return err
	}
	began, reload := time.Now(), false
	if state.Msgs == 0 {
		s.watchlist, s.revision = newWatchlist(), state.LastSeq
	} else if stale := uint64(len(s.errors)) > state.Msgs || len(s.names) > 4*len(s.errors)+1000; stale && began.After(s.reloadAt) {
		// Removals cannot be followed. Reading everything again is kept to a tenth of the time.
		s.watchlist, s.revision, reload = newWatchlist(), 0, true
	}
	if s.revision >= state.LastSeq {
		return nil
	}
	err = s.open.entries(ctx, span{from: s.revision + 1, batch: entryBatch}, func(e *entry, _ uint64) error {
		s.add(e)
		s.revision = e.revision
		return nil
	})
	if err != nil {
		return err
	}
	if s.revision = max(s.revision, state.LastSeq); reload {
		s.reloadAt = time.Now().Add(9 * time.Since(began))
	}
	return nil
}

func (s *Sweeper) sweepPages(ctx context.Context, pages floors) error {
	stored, err := s.readProgress(ctx)
	if err != nil {
		return err
	}
	state, err := s.state(ctx, s.pages)
	if err != nil {
		return err
	}
	after := map[string]uint64{}
	for _, e := range s.errors {
		if earliest, ok := after[e.Subscriber]; !ok || stored.Value.swept(e.entry) < earliest {
			after[e.Subscriber] = stored.Value.swept(e.entry)
		}
	}
	next := progress{}
	for subscriber := range after {
		// Without a durable consumer nothing is known to be handled, and later events only rule retries out.
		acknowledged, durable := pages[subscriber]
		through := max(acknowledged, stored.Value[subscriber].Position)
		if !durable {
			through = state.LastSeq
		}
		pass := scanner{Store: s.Store, watchlist: s.watchlist, sightings: newSightings(), handled: func(position, seq uint64) bool {
			return position <= acknowledged && s.errors[idOf(subscriber, seq)] == nil
		}}
		if err := pass.scan(ctx, after[subscriber], through); err != nil {
			return err
		}
		if err := s.conclude(ctx, subscriber, pass.sightings, stored.Value); err != nil {
			return err
		}
		next[subscriber] = mark{s.revision, through}
	}
	if !maps.Equal(next, stored.Value) {
		_, err = s.progress.Swap(ctx, s.listener.Key(), next, stored.Revision)
	}
	return err
}

// conclude applies what was seen to a subscriber's errors.
func (s *Sweeper) conclude(ctx context.Context, subscriber string, seen *sightings, before progress) error {
	if seen.empty() {
		return nil
	}
	for _, e := range s.errors {
		if e.Subscriber != subscriber {
			continue
		}
		overtaken, err := s.overtaken(ctx, e, seen.of(e.recordNames).handled)
		if err != nil {
			return err
		}
		if overtaken {
			err = s.apply(ctx, e.ID, resolving(ByLaterEvent))
		} else if obstacle := seen.obstacle(e, before.cleared(e.entry)); obstacle != "" && e.NoRetry == "" {
			err = s.apply(ctx, e.ID, func(e *entry) error { e.bar(obstacle); return nil })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// overtaken reports whether an acknowledged event with no open error is a success that came after e. It is not if
// it failed too, and a user resolved that.
func (s *Sweeper) overtaken(ctx context.Context, e *tracked, seq uint64) (bool, error) {
	if seq <= e.Seq {
		return false, nil
	}
	later, err := s.resolved.get(ctx, idOf(e.Subscriber, seq))
	if errors.Is(err, store.ErrNotFound) {
		return true, nil
	}
	return err == nil && later.ResolvedBy != ByUser, err
}

// apply changes an error, in the store and on the watchlist.
func (s *Sweeper) apply(ctx context.Context, id string, edit func(*entry) error) error {
	switch e, err := s.change(ctx, id, edit); {
	case errors.Is(err, store.ErrNotFound) || err == nil && e.State == Resolved:
		delete(s.errors, id)
	case err == nil:
		s.add(e)
	default:
		return err
	}
	return nil
}
