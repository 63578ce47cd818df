package bus

import (
	"context"
	"time"

	"github.com/mongocdc/mongocdc/shared/pace"
)

// Gauge makes a producer wait while its output is over a limit. The limit is the producer's own: the server never
// removes or refuses anything for it. One goroutine uses a gauge at a time.
type Gauge struct {
	// Size measures the output, in bytes.
	Size func(context.Context) (uint64, error)
	// credit is what may be written before measuring again.
	credit int64
}

// Gauge watches the log's size.
func (l *Log) Gauge() *Gauge {
	return &Gauge{Size: func(ctx context.Context) (uint64, error) {
		state, err := l.State(ctx)
		return state.Bytes, err
	}}
}

// Admit returns when the output is under limit, and counts size bytes as written.
func (g *Gauge) Admit(ctx context.Context, limit uint64, size int) error {
	for g.credit <= 0 {
		used, err := AwaitUnder(ctx, limit, g.Size)
		if err != nil {
			return err
		}
		g.credit = int64(min(limit-used, limit/4)) // others may be writing too
	}
	g.credit -= int64(size)
	return nil
}

// AwaitUnder measures again and again, and returns the first result that is under limit.
func AwaitUnder(ctx context.Context, limit uint64, measure func(context.Context) (uint64, error)) (uint64, error) {
	wait := pace.Backoff{Min: 5 * time.Millisecond, Max: 500 * time.Millisecond}
	for {
		if used, err := measure(ctx); err != nil || used < limit {
			return used, err
		}
		if err := wait.Sleep(ctx); err != nil {
			return 0, err
		}
	}
}
