// Package envelopebuilder is the service that turns CHANGES and ROWS into finished JSON in EVENTS, exactly once.
//
// A Machine decides what each frame comes to (machine.go), and Items writes that as JSON (items.go). Each frame of
// output carries the machine's checkpoint and is fenced on the one before (commit.go), so of two builders only one
// can add to EVENTS, and a successor goes on from its last frame.
package envelopebuilder

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/fleet"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/store"
)

// Service is the envelope-builder.
var Service = fleet.Service{Name: store.EnvelopeBuilder, Deal: fleet.DealListeners, Work: work}

// builder builds one listener's events.
type builder struct {
	*fleet.Task
	changes, rows *bus.Log
	machine       *Machine
	items         *Items
	out           *committer
	heartbeat     <-chan time.Time
	// waitedUntil is a time on the NATS server's clock that is known to have passed.
	waitedUntil time.Time
}

func work(ctx context.Context, task *fleet.Task) error {
	group, ctx := errgroup.WithContext(ctx)
	b, err := resume(ctx, task)
	if err != nil {
		return err
	}
	task.Working()
	group.Go(func() error { return b.out.trimmer.Run(ctx) })
	group.Go(func() error { return b.explain(ctx, b.run(ctx)) })
	return group.Wait()
}

func (b *builder) run(ctx context.Context) (err error) {
	for err == nil {
		if b.machine.Awaited != 0 {
			err = b.follow(ctx, b.rows, b.machine.Rows, b.takeFirstRows)
		} else {
			err = b.follow(ctx, b.changes, b.machine.Changes, b.takeChanges)
		}
	}
	_ = b.out.flight.Wait() // the next start finds out what became of it
	return err
}

// follow passes a log's frames to take, until the machine wants the other log. Output goes out whenever the last
// write has landed, so frames are small when changes are few, and grow under load.
func (b *builder) follow(ctx context.Context, log *bus.Log, after uint64, take func(context.Context, bus.Entry) error) (err error) {
	input := log.Follow(ctx, after+1)
	defer input.Stop()
	awaited := b.machine.Awaited
	for b.machine.Heed(b.Latest()); err == nil && b.machine.Awaited == awaited; {
		if err = b.out.offer(ctx); err != nil {
			break
		}
		select {
		case result := <-b.out.flight.Landed():
			err = b.out.flight.Land(result)
		case <-b.Jobs:
			b.machine.Heed(b.Latest())
		case now := <-b.heartbeat:
			b.items.Heartbeat(now)
		case entry, open := <-input.Entries:
			if !open {
				return input.Err()
			}
			b.Reached(entry)
			b.items.Now = time.Now()
			// After a reset, what cannot be read of the old epoch is passed over: it lies within the gap.
			if err = take(ctx, entry); unreadable(err) && b.Latest().Epoch > b.machine.Epoch {
				err = nil
			}
		}
	}
	return err
}

func unreadable(err error) bool {
	return errors.Is(err, bus.ErrHole) || errors.Is(err, frame.ErrDamaged)
}

func (b *builder) takeChanges(ctx context.Context, entry bus.Entry) error {
	header, records, err := frame.Open[frame.Changes](entry.Data)
	if err != nil {
		return err
	}
	if header.Generation > b.Generation {
		return cursor.ErrSuperseded // its events must be built under the settings that it was read under, or newer
	}
	if err := b.machine.Enter(entry.Span, header); err != nil || b.machine.Awaited != 0 {
		return err
	}
	if b.machine.Heeds(header) {
		if err := b.takeHeldRows(ctx, entry, *header.Hold); err != nil {
			return err
		}
	}
	if err := b.machine.Apply(entry.Span, header, records); err != nil {
		return err
	}
	b.out.consumed(entry)
	return nil
}

func (b *builder) takeFirstRows(_ context.Context, entry bus.Entry) error {
	header, records, err := frame.Open[frame.Rows](entry.Data)
	if err != nil {
		return err
	}
	return b.takeRows(entry, func() error { return b.machine.FirstRows(entry.Span, header, records) })
}

// takeRows has a frame of ROWS committed and trimmed even if it is empty, since its snapshotter may be waiting for room.
func (b *builder) takeRows(entry bus.Entry, take func() error) error {
	snapshot, plan := b.machine.Snapshot, b.machine.Plan // take may end them
	if err := take(); err != nil {
		return err
	}
	b.out.consumed(entry)
	b.out.due = true
	if snapshot != nil {
		b.Update(func(r *store.Report) {
			r.Snapshot = store.SnapshotProgress{Job: snapshot.Job, Rows: snapshot.Rows, Documents: plan.Documents}
		})
	}
	return nil
}

// explain tells a real hole from input that a rival has consumed and trimmed.
func (b *builder) explain(ctx context.Context, err error) error {
	if !unreadable(err) {
		return err
	}
	if state, err := b.out.log.State(ctx); err != nil {
		return err
	} else if state.LastSeq != b.out.last.Last {
		return bus.ErrFenced
	}
	return fault.Mark(fault.Lasting, fmt.Errorf(
		"%w, after the changes of %s; run `mongocdc cursor reset %s --at` with that time, or without --at to start over",
		err, b.machine.Watermark.Oldest(cursor.AllSlots).Time().Format(time.RFC3339), b.Spec.Name))
}
