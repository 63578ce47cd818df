package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/mongocdc/mongocdc/test/testbed"
)

const (
	commandPause     = 250 * time.Millisecond
	progressInterval = 100
	// After the first few, each fault waits for its share of deliveries. On a slow machine, faults would otherwise
	// keep everything stopped, and find nothing.
	freeFaults, changesPerFault = 10, 40
)

// fault is one step of a plan.
type fault struct {
	// kind is an index in kinds, and victim one in replicas or listeners.
	kind, victim int
	// after is the time since the fault before.
	after, lasts time.Duration
	// seed makes any further choices.
	seed uint64
}

// plan begins with one fault of each kind, and draws the rest by weight.
func plan(s settings) []fault {
	random := rand.New(rand.NewPCG(s.seed, 1<<32))
	var weighted []int
	for i, kind := range kinds {
		for range kind.weight {
			weighted = append(weighted, i)
		}
	}
	order := random.Perm(len(kinds))
	faults := make([]fault, s.faults)
	for i := range faults {
		f := fault{kind: weighted[random.IntN(len(weighted))], seed: random.Uint64()}
		if i < len(order) {
			f.kind = order[i]
		}
		kind := kinds[f.kind]
		f.victim = random.IntN(kind.victims)
		f.after = time.Duration(2 * random.Float64() * float64(s.interval))
		share := random.Float64() // squared, so that most are short
		f.lasts = time.Duration(share * share * float64(kind.longest))
		faults[i] = f
	}
	return faults
}

// inflict starts each fault in its turn, and waits until all have been undone. Faults overlap, unless they have the
// same target. It returns how many there were of each kind.
func (w *world) inflict(faults []fault) string {
	var active sync.WaitGroup
	turns, counts := map[string]*sync.Mutex{}, make([]int, len(kinds))
	for i, f := range faults {
		if pause(w.t.Context(), f.after); w.t.Failed() || w.t.Context().Err() != nil {
			break
		}
		testbed.Eventually(w.t, "more changes to be delivered", func() bool { return w.received() >= (i-freeFaults)*changesPerFault })
		kind := kinds[f.kind]
		target := kind.target(w, f.victim)
		if turns[target] == nil {
			turns[target] = new(sync.Mutex)
		}
		turn := turns[target]
		active.Go(func() {
			turn.Lock()
			defer turn.Unlock()
			w.note("%d: %s: %s", i+1, kind.name, target)
			kind.inflict(w, f)
			w.note("%d: over", i+1)
		})
		if counts[f.kind]++; (i+1)%progressInterval == 0 {
			w.t.Logf("%d faults, %d changes delivered", i+1, w.received())
		}
	}
	active.Wait()
	if w.t.Failed() {
		w.t.Fatalf("the run was cut short")
	}
	var tally []string
	for i, kind := range kinds {
		tally = append(tally, fmt.Sprint(counts[i], " × ", kind.name))
	}
	return strings.Join(tally, ", ")
}

func (w *world) note(format string, args ...any) {
	_, _ = fmt.Fprintln(w.diary, time.Now().Format("15:04:05.000"), fmt.Sprintf(format, args...)) // only an aid
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
