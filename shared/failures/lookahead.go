package failures

import (
	"context"

	"github.com/mongocdc/mongocdc/shared/store"
)

// lookahead compares errors with every page that has been published, acknowledged or not.
type lookahead struct {
	scanner
	progress progress
	// reached is the position of the last page that it knows.
	reached uint64
}

func (s *Store) lookahead(ctx context.Context, entries ...*entry) (*lookahead, error) {
	stored, err := s.readProgress(ctx)
	l := &lookahead{scanner{Store: s, watchlist: newWatchlist(), sightings: newSightings()}, stored.Value, ^uint64(0)}
	for _, e := range entries {
		if l.add(e); e.NoRetry == "" && e.State != Resolved {
			l.reached = min(l.reached, l.progress.cleared(e))
		}
	}
	return l, err
}

// advance catches up with the end of the pages.
func (l *lookahead) advance(ctx context.Context) error {
	state, err := l.state(ctx, l.pages)
	if err != nil {
		return err
	}
	missing := l.missing
	if err := l.scan(ctx, l.reached, state.LastSeq); err != nil {
		return err
	}
	if l.reached = state.LastSeq; l.missing == missing {
		return nil
	}
	stored, err := l.readProgress(ctx) // the Sweeper may have just dealt with those pages, and let them go
	l.progress = stored.Value
	return err
}

// vet bars an error, freshly read, if anything stands in the way of its retry. It reports whether it did so.
func (l *lookahead) vet(e *entry) bool {
	obstacle := l.obstacle(l.errors[e.ID], l.progress.cleared(e))
	return obstacle != "" && e.bar(obstacle)
}

// vetting is vet as an edit.
func (l *lookahead) vetting(e *entry) error {
	if !l.vet(e) {
		return store.ErrUnchanged
	}
	return nil
}
