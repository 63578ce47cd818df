package bus

import (
	"context"
	"sync"
	"time"

	"github.com/mongocdc/mongocdc/shared/pace"
)

// trimInterval is the longest that consumed input stays stored.
const trimInterval = 5 * time.Second

// Trimmer removes a stage's input behind its checkpoint, in the background and in large steps, since each purge
// costs the server a rewrite.
type Trimmer struct {
	mu    sync.Mutex
	trim  func(context.Context) error
	bytes int
	due   pace.Signal
	step  int
}

// NewTrimmer trims whenever step bytes have been consumed, and a few seconds after any less.
func NewTrimmer(step int) *Trimmer { return &Trimmer{due: pace.NewSignal(), step: step} }

// Consumed records that more bytes of input are behind the checkpoint. The given trim replaces any earlier one.
func (t *Trimmer) Consumed(bytes int, trim func(context.Context) error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.trim = trim
	if t.bytes += bytes; t.bytes >= t.step {
		t.due.Raise()
	}
}

// Run trims until ctx ends or a trim fails.
func (t *Trimmer) Run(ctx context.Context) error {
	for t.due.Wait(ctx, trimInterval) == nil {
		t.mu.Lock()
		trim := t.trim
		t.trim, t.bytes = nil, 0
		t.mu.Unlock()
		if trim == nil {
			continue
		}
		if err := trim(ctx); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}
