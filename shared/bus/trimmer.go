package bus

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/mongocdc/mongocdc/shared/pace"
)

// The longest and the shortest time between two trims.
const trimInterval, trimPause = 5 * time.Second, 25 * time.Millisecond

// Trimmer removes a stage's input behind its checkpoint, in the background and in large steps, since each purge
// costs the server a rewrite.
type Trimmer struct {
	mu    sync.Mutex
	trim  func(context.Context) error
	bytes int
	due   pace.Signal
	step  int
	hurry func() bool
}

// NewTrimmer trims whenever step bytes have been consumed, and a few seconds after any less. While hurry says that
// the producer is pacing itself by what is left, it trims any amount.
func NewTrimmer(step int, hurry func() bool) *Trimmer {
	return &Trimmer{due: pace.NewSignal(), step: step, hurry: hurry}
}

// Consumed records that more bytes of input are behind the checkpoint. The given trim replaces any earlier one.
func (t *Trimmer) Consumed(bytes int, trim func(context.Context) error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.trim = trim
	if t.bytes += bytes; t.bytes >= t.step || t.hurry() {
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
		if err := cmp.Or(trim(ctx), pace.Sleep(ctx, trimPause)); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}
