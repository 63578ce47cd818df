package envelopebuilder

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/pace"
)

// takeHeldRows delivers the rows of a backfill at their hold. They were read after every change before the hold, and
// every change that is newer than them comes after it.
func (b *builder) takeHeldRows(ctx context.Context, at bus.Entry, hold frame.Hold) error {
	job := hold.Place.Job
	if b.Latest().Removed(job) {
		return nil
	}
	if !b.machine.Running(job) {
		plan, err := b.loadPlan(ctx, job)
		if err != nil {
			return err
		}
		b.machine.Begin(job, plan)
	}
	entry, err := b.awaitRows(ctx, at.Stored, hold)
	if err != nil {
		return err
	}
	header, records, err := frame.Open[frame.Rows](entry.Data)
	if err != nil {
		return err
	}
	return b.takeRows(entry, func() error { return b.machine.HeldRows(at.Last, entry.Span, header, records) })
}

// awaitRows returns the frame after the one that a hold names. If none comes in time, it writes an empty one there
// itself. That refuses the late rows, so changes flow even with no snapshotter alive.
func (b *builder) awaitRows(ctx context.Context, held time.Time, hold frame.Hold) (bus.Entry, error) {
	topic := bus.RangeTopic(hold.Place.Job, hold.Place.Range)
	// Time spent at earlier holds counts, or a dead snapshotter's holds would each take their turn.
	expiry := held.Add(hold.Patience)
	deadline := time.Now().Add(min(hold.Patience, expiry.Sub(b.waitedUntil)))
	wait := pace.Backoff{Min: time.Millisecond, Max: 8 * time.Millisecond}
	for refusals := 0; refusals < maxRefusals; {
		entry, err := b.rows.Next(ctx, topic, hold.After)
		if err != nil || entry.Data != nil {
			return entry, err
		}
		if time.Now().After(deadline) {
			b.waitedUntil = expiry
			_, err = bus.AppendHeader(ctx, b.rows, topic, bus.AfterSubject(hold.After), frame.Rows{Place: hold.Place})
			if errors.Is(err, bus.ErrFenced) {
				refusals, err = refusals+1, nil
			}
		}
		if err = cmp.Or(err, wait.Sleep(ctx)); err != nil {
			return bus.Entry{}, err
		}
	}
	return bus.Entry{}, bus.ErrHole // the range's frames are gone
}

// maxRefusals gives a replica of the stream that is behind about a second to show the frame that refused ours.
const maxRefusals = 100
