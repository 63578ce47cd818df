package simulation

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/namespace"
	"github.com/mongocdc/mongocdc/shared/store"
)

const (
	faultySteps = 700
	// calmSteps is many times what any run needs to finish its work.
	calmSteps = 50_000
)

// world is one listener, with all that it runs on. Buckets are plain values, since a compare-and-swap that is
// retried until it succeeds comes to one atomic step.
type world struct {
	*scheduler
	// broken is the rule that this run breaks on purpose, if any.
	broken rule
	mongo  mongo

	listener settings
	cursor   cursor.Cursor
	batched  store.Batched

	changes stream[frame.Changes]
	rows    stream[frame.Rows]
	// events holds whole frames, so that checkpoints go through their stored format.
	events stream[struct{}]
	// pages has each page's position as its header.
	pages stream[store.Batched]

	replicas []*replica
	// listenerRevision, jobsRevision and membersRevision count the changes that replicas watch for.
	listenerRevision, jobsRevision, membersRevision int

	history    history
	subscriber subscriber
	seen       *tally
}

// settings are a stored listener and what it compiles to.
type settings struct {
	store.Listener
	config *listener.Config
}

// simulate runs one seed, and returns the first broken promise.
func simulate(seed uint64, broken rule, seen *tally, log func(string, ...any)) (err error) {
	s := &scheduler{Rand: rand.New(rand.NewPCG(seed, 0)), log: log, faulty: true}
	s.faultOdds = pick(s, []int{12, 40, 200})
	w := &world{scheduler: s, broken: broken, seen: seen, batched: store.Batched{Frame: 1}}
	w.mongo = mongo{collections: map[namespace.Name]collection{}, clock: 1}
	w.subscriber = newSubscriber(w)
	defer func() {
		cause := recover()
		s.stopAll()
		if v, ok := cause.(violation); ok {
			err = fmt.Errorf("seed %d, step %d: %w", seed, s.steps, v.error)
		} else if cause != nil {
			panic(fmt.Sprintf("seed %d: %v", seed, cause))
		}
	}()

	for range s.IntN(20) {
		w.write()
	}
	w.create()
	w.startReplicas()
	writeOdds, commandOdds := pick(s, []int{4, 8, 16}), pick(s, []int{40, 100, 300})
	for range faultySteps {
		if s.oneIn(writeOdds) {
			w.write()
		}
		if s.oneIn(commandOdds) {
			w.command()
		}
		if s.fault() {
			w.disturb(pick(s, w.replicas))
		}
		s.advance()
	}
	w.recover()
	return nil
}

// recover ends the faults, after which everything must get done. In some runs the snapshotters come back last.
func (w *world) recover() {
	w.faulty = false
	w.record("the world", "faults stop")
	late := w.oneIn(2)
	for _, r := range w.replicas {
		r.setAlive(!late || r.Name != store.Snapshotter)
	}
	if late {
		if w.settle(); !w.cursor.InFirstSnapshot() {
			w.subscriber.expectEveryChange()
		}
		for _, r := range w.replicas {
			r.setAlive(true)
		}
	}
	w.settle()
	if len(w.cursor.Jobs) > 0 {
		violate("nothing is happening, but snapshots are still due: %+v", w.cursor.Jobs)
	}
	w.subscriber.expectEveryChange()
	w.subscriber.expectEqualCopy()
}

func (w *world) settle() {
	for limit := w.steps + calmSteps; w.advance(); {
		if w.steps > limit {
			violate("the work does not come to an end")
		}
	}
}

func (w *world) write() {
	w.mongo.write(w.scheduler, w.history.inForce)
	w.history.excuseUnselected(len(w.mongo.oplog))
}

// changeCursor edits the stored cursor, unless the edit fails.
func (w *world) changeCursor(edit func(*cursor.Cursor) error) error {
	before, next := w.cursor, w.cursor
	next.Jobs = slices.Clip(next.Jobs)
	if err := edit(&next); err != nil {
		return err
	}
	w.cursor = next
	if next.Era != before.Era || next.LastJob != before.LastJob || len(next.Jobs) != len(before.Jobs) {
		w.jobsRevision++
		w.history.noteJobs(before, next)
		w.record("the cursor", "%+v, %+v, jobs %+v", next.Era, next.Origin, next.Jobs)
	}
	return nil
}

// align is store.Align.
func (w *world) align(p *process, l settings) (aligned cursor.Cursor) {
	p.write(func() {
		must(w.changeCursor(func(c *cursor.Cursor) error {
			c.Align(l.Generation, l.Backfill)
			return nil
		}))
		aligned = w.cursor
	})
	return aligned
}

// publishChanges adds a frame to CHANGES, which has no fence.
func (w *world) publishChanges(p *process, header frame.Changes, records []byte) (span bus.Span) {
	p.write(func() {
		span = w.changes.append(bus.Frames, header, records)
		w.history.inForce = max(w.history.inForce, header.Generation)
		p.trace("CHANGES %v: %+v, %s to %s, hold %+v", span, header.Era, header.From, header.To, header.Hold)
	})
	return span
}

// publishRows adds a frame to ROWS if its topic's last sequence is after.
func (w *world) publishRows(p *process, topic bus.Topic, after uint64, header frame.Rows, records []byte) (span bus.Span, stored bool) {
	p.write(func() {
		if stored = w.rows.newest(topic).Last == after || w.broken == fenceRows && header.Plan == nil; stored {
			span = w.rows.append(topic, header, records)
			p.trace("ROWS %v on %s: hold %d, %d rows so far, end %v", span, topic, header.Hold, header.Rows, header.End)
		}
	})
	return span, stored
}

// must is for an error that only a fault in the product can cause.
func must(err error) {
	if err != nil && !errors.Is(err, store.ErrUnchanged) {
		violate("%w", err)
	}
}
