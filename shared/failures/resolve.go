package failures

import (
	"context"
	"time"
)

// Resolve closes errors without sending anything. Resolving one twice does nothing.
func (s *Store) Resolve(ctx context.Context, selection Selection) (Outcome, error) {
	entries, outcome, err := s.selected(ctx, selection)
	for i := 0; i < len(entries) && err == nil; i++ {
		_, err = s.change(ctx, entries[i].ID, resolving(ByUser))
		err = outcome.note(entries[i].ID, err)
	}
	return outcome, err
}

func resolving(by Resolver) func(*entry) error {
	return func(e *entry) error {
		e.State, e.Resolved, e.ResolvedBy = Resolved, time.Now().UTC(), by
		return nil
	}
}
