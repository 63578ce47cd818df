package failures

import (
	"context"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/store"
)

// mark says that a subscriber's errors, up to a revision, have been compared with the pages up to a position.
type mark struct {
	Revision uint64 `json:"revision"`
	Position uint64 `json:"position"`
}

// progress is how far the Sweeper has come, by subscriber.
type progress map[string]mark

func progressTable(ctx context.Context, conn *bus.Conn) (store.Table[progress], error) {
	kv, err := store.OpenBucket(ctx, conn, store.StateBucket, 0)
	return store.NewTable[progress](kv, "errors."), err
}

func (s *Store) readProgress(ctx context.Context) (store.Entry[progress], error) {
	return store.IgnoreNotFound(s.progress.Get(ctx, s.listener.Key()))
}

// swept is the position up to which the Sweeper is done with an error.
func (p progress) swept(e *entry) uint64 {
	if m := p[e.Subscriber]; e.First <= m.Revision {
		return max(e.Position-1, m.Position)
	}
	return e.Position - 1
}

// cleared is the position up to which no page holds an obstacle that the stored error does not name.
func (p progress) cleared(e *entry) uint64 { return max(p.swept(e), e.Checked) }
