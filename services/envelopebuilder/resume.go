package envelopebuilder

import (
	"context"
	"fmt"
	"time"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/fleet"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/page"
)

// recordsSlack is how far large records may run ahead of the pages that retention counts them under.
const recordsSlack = 1 << 30

// resume makes a builder that goes on from the last frame in EVENTS.
func resume(ctx context.Context, task *fleet.Task) (*builder, error) {
	conn := task.Store.Conn
	logs := map[bus.Stage]*bus.Log{}
	for _, stage := range bus.Stages {
		var err error
		if logs[stage], err = conn.Log(ctx, task.Pipe(), stage); err != nil {
			return nil, err
		}
	}
	records, err := conn.Records(ctx, task.Pipe())
	if err != nil {
		return nil, err
	}
	room := bus.Gauge{Size: records.Size}
	b := &builder{Task: task, changes: logs[bus.Changes], rows: logs[bus.Rows]}
	b.items = NewItems(task.Config, conn.MaxPage(), func(seq uint64, json []byte) (page.Ref, error) {
		if err := room.Admit(ctx, task.Config.Retention.Bytes+recordsSlack, len(json)); err != nil {
			return page.Ref{}, err
		}
		return records.Put(ctx, seq, json)
	})
	for _, ns := range task.Collections().Collections {
		b.items.Captured = append(b.items.Captured, string(ns))
	}
	if task.Config.Heartbeat > 0 && !task.Paused {
		b.heartbeat = time.Tick(task.Config.Heartbeat)
	}

	b.machine = &Machine{Out: b.items, WithTransactions: task.Config.Envelope.Transactions}
	last, err := b.loadCheckpoint(ctx, logs[bus.Events])
	if err != nil {
		return nil, err
	}
	b.out = newCommitter(b, logs[bus.Events], last)
	if s := b.machine.Snapshot; s != nil {
		if b.machine.Plan, err = b.loadPlan(ctx, s.Job); err != nil {
			return nil, b.explain(ctx, err)
		}
	}
	return b, b.out.catchUp(ctx)
}

// loadCheckpoint returns the span of the frame that it came from.
func (b *builder) loadCheckpoint(ctx context.Context, events *bus.Log) (bus.Span, error) {
	state, err := events.State(ctx)
	if err != nil {
		return bus.Span{}, err
	}
	last, err := events.Last(ctx, bus.Frames)
	switch {
	case err != nil || state.LastSeq == 0 && last.Data == nil:
	case last.Data != nil:
		b.machine.Checkpoint, _, err = frame.Open[Checkpoint](last.Data)
	case state.Msgs > 0:
		err = bus.ErrFenced // asked a replica that is behind
	default:
		err = fault.Mark(fault.Lasting, fmt.Errorf(
			"the stream %s was purged, and with it the count of events; delete the listener and apply it again", b.Pipe().Stream(bus.Events)))
	}
	if b.machine.Settings > b.Generation {
		return bus.Span{}, cursor.ErrSuperseded
	}
	b.machine.Settings = b.Generation
	return last.Span, err
}

// loadPlan reads a job's plan. That of a job which was called off may be gone, and no longer matters.
func (b *builder) loadPlan(ctx context.Context, job cursor.JobID) (*frame.Plan, error) {
	entry, err := b.rows.Last(ctx, bus.PlanTopic(job))
	switch {
	case err != nil:
		return nil, err
	case entry.Data != nil:
		header, _, err := frame.Open[frame.Rows](entry.Data)
		return header.Plan, err
	case b.Latest().Removed(job):
		return &frame.Plan{}, nil
	default:
		return nil, bus.ErrHole
	}
}
