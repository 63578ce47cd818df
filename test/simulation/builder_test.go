package simulation

import (
	"errors"
	"maps"
	"slices"

	"github.com/mongocdc/mongocdc/services/envelopebuilder"
	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/page"
)

// builder is the I/O around the envelope-builder's machine.
type builder struct {
	*task
	machine *envelopebuilder.Machine
	items   *envelopebuilder.Items
	// last is the last sequence in EVENTS, and ended the last job that is ended there.
	last  uint64
	ended cursor.Finished
	due   bool
}

func build(t *task) {
	b := &builder{task: t, items: envelopebuilder.NewItems(t.settings.config, page.MaxBytes, nil)}
	b.machine = &envelopebuilder.Machine{Out: b.items}
	b.restore()
	m := b.machine
	hasInput := func() bool {
		if m.Awaited != 0 {
			return t.rows.hasAfter(m.Rows)
		}
		return t.changes.hasAfter(m.Changes)
	}
	heeded := t.latest
	hasNews := func() bool { return t.latest.LastJob != heeded.LastJob || len(t.latest.Jobs) != len(heeded.Jobs) }
	for {
		if m.Heed(heeded); b.due || frame.HasRecords(b.items.Frame) || m.Ended != b.ended {
			if !hasInput() || t.oneIn(2) {
				b.commit()
			}
		}
		t.await(func() bool {
			return hasInput() || hasNews() || b.due || frame.HasRecords(b.items.Frame) || m.Ended != b.ended
		})
		if hasNews() && t.oneIn(2) {
			heeded = t.latest
		} else if m.Awaited != 0 {
			b.takeFirstRows()
		} else {
			b.takeChanges()
		}
	}
}

// restore goes on from the last frame in EVENTS.
func (b *builder) restore() {
	m := b.machine
	if last := b.events.newest(bus.Frames); last.Last != 0 {
		var err error
		m.Checkpoint, _, err = frame.Open[envelopebuilder.Checkpoint](last.records)
		must(err)
		b.last = last.Last
	}
	if m.Settings > b.era.Generation {
		b.superseded()
	}
	if m.Settings = b.era.Generation; m.Snapshot != nil {
		m.Plan = b.loadPlan(m.Snapshot.Job)
		b.seen.add("snapshot resumed")
	}
	b.tidy()
}

func (b *builder) loadPlan(job cursor.JobID) *frame.Plan {
	b.step()
	if stored := b.rows.newest(bus.PlanTopic(job)); stored.Last != 0 {
		return stored.header.Plan
	} else if !b.latest.Removed(job) {
		b.check(bus.ErrHole)
	}
	return &frame.Plan{}
}

func (b *builder) takeFirstRows() {
	if e, ok := b.rows.next(bus.AllTopics, b.machine.Rows); ok {
		b.check(b.machine.FirstRows(e.Span, e.header, e.records))
		b.due = true
	}
}

func (b *builder) takeChanges() {
	m := b.machine
	e, ok := b.changes.next(bus.AllTopics, m.Changes)
	if !ok {
		return
	}
	if e.header.Generation > b.era.Generation {
		b.superseded()
	}
	if b.check(m.Enter(e.Span, e.header)); m.Awaited != 0 {
		return
	}
	if m.Heeds(e.header) && !b.latest.Removed(e.header.Hold.Place.Job) {
		b.takeHeldRows(e.Last, *e.header.Hold)
	}
	if b.broken == dropRepeats && !e.header.Slots.Empty() {
		m.Watermark = cursor.Positions{{Slots: cursor.AllSlots, Token: e.header.From}}
	}
	b.check(m.Apply(e.Span, e.header, e.records))
	b.due = b.due || b.oneIn(8)
}

// takeHeldRows waits for the frame after the one that a hold names, or else writes an empty one there.
func (b *builder) takeHeldRows(at uint64, hold frame.Hold) {
	job, topic := hold.Place.Job, bus.RangeTopic(hold.Place.Job, hold.Place.Range)
	if !b.machine.Running(job) {
		b.machine.Begin(job, b.loadPlan(job))
	}
	var rows entry[frame.Rows]
	arrived := func() (ok bool) {
		rows, ok = b.rows.next(topic, hold.After)
		return ok
	}
	if !b.awaitOrTimeOut(arrived) {
		if _, stored := b.publishRows(b.process, topic, hold.After, frame.Rows{Place: hold.Place}, nil); stored {
			b.seen.add("hold given up")
		}
		if b.step(); !arrived() {
			b.check(bus.ErrHole)
		}
	}
	b.check(b.machine.HeldRows(at, rows.Span, rows.header, rows.records))
	b.due = true
}

// check tells a real hole from input that a rival has consumed and trimmed.
func (b *builder) check(err error) {
	if errors.Is(err, bus.ErrHole) && b.events.last != b.last {
		b.giveUp("a rival has trimmed its input")
	}
	must(err)
}

func (b *builder) commit() {
	data, err := frame.Seal(b.items.Frame, &b.machine.Checkpoint)
	must(err)
	if b.broken == trimAfterCommit {
		b.tidy()
	}
	after, stored := b.last, false
	b.process.write(func() {
		if stored = b.events.last == after || b.broken == fenceEvents; stored {
			b.last = b.events.append(bus.Frames, struct{}{}, data).Last
			b.trace("EVENTS %d: %q", b.last, data)
		}
	})
	if !stored {
		b.seen.add("builder fenced")
		b.giveUp("another builder wrote first")
	}
	b.items.Frame, b.due = frame.Begin(nil), false
	b.tidy()
}

// tidy trims what the checkpoint has passed, and closes the job that it has ended.
func (b *builder) tidy() {
	changes, ended := b.machine.Changes, b.machine.Ended
	var snapshot envelopebuilder.Snapshot
	if s := b.machine.Snapshot; s != nil {
		snapshot.Job, snapshot.Untrimmed = s.Job, maps.Clone(s.Untrimmed)
	}
	b.background(func() {
		for index, before := range snapshot.Untrimmed {
			b.rows.trim(bus.RangeTopic(snapshot.Job, index), before)
		}
		b.changes.trim(bus.Frames, changes)
	})
	if ended == b.ended {
		return
	}
	b.ended = ended
	b.editCursor(b.process, func(c *cursor.Cursor) { c.Finish(ended) })
	b.process.write(func() {
		b.rows.entries = slices.DeleteFunc(b.rows.entries, func(e entry[frame.Rows]) bool { return e.header.Job <= ended.Job })
	})
}
