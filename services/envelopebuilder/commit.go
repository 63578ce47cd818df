package envelopebuilder

import (
	"context"
	"maps"
	"sync/atomic"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/store"
)

const (
	// eventsLimit is how much may wait in EVENTS before the builder does.
	eventsLimit = 48 << 20
	// trimStep is how much consumed input is worth a trim.
	trimStep = 12 << 20
	// idleFrames is how many frames of input that yield nothing are worth a checkpoint, so that they are trimmed too.
	idleFrames = 32
)

// committer writes the builder's output and checkpoint to EVENTS, and then tidies up behind it.
type committer struct {
	*builder
	log     *bus.Log
	trimmer *bus.Trimmer
	flight  bus.Flight
	// last is the last frame in EVENTS, and ended the last job closed. The flight owns them, the lead and the gauges.
	last            bus.Span
	ended           cursor.Finished
	lead            lead
	room, leadGauge bus.Gauge
	// trimmed is the last trim that was done.
	trimmed atomic.Pointer[trim]

	// The rest describes the next frame, which is filled in one buffer while the spare is in flight.
	spare           []byte
	seq             uint64
	frames, bytes   int
	due             bool
	checkpointEnded cursor.Finished
}

// trim is the input that a checkpoint has passed.
type trim struct {
	changes uint64
	job     cursor.JobID
	ranges  map[int]uint64
}

func newCommitter(b *builder, log *bus.Log, last bus.Span) *committer {
	c := &committer{
		builder: b, log: log, trimmer: bus.NewTrimmer(trimStep, b.InBackfill),
		last: last, seq: b.machine.Seq, checkpointEnded: b.machine.Ended,
	}
	c.room.Size, c.leadGauge.Size = c.backlog, c.leadSize
	return c
}

// backlog is the size of EVENTS, or nothing if only its last frame is left. That is never trimmed, however large.
func (c *committer) backlog(ctx context.Context) (uint64, error) {
	state, err := c.log.State(ctx)
	if state.FirstSeq >= c.last.First {
		return 0, err
	}
	return state.Bytes, err
}

// leadSize leaves out the oldest frame in EVENTS, which the batcher keeps until it is done with all of it.
func (c *committer) leadSize(ctx context.Context) (uint64, error) {
	state, err := c.log.State(ctx)
	return c.lead.after(state.FirstSeq), err
}

// write stores a frame once there is room. A checkpoint alone does not wait, or its input could never be trimmed.
func (c *committer) write(ctx context.Context, data []byte, hasRecords bool) error {
	paced := hasRecords && c.InBackfill()
	if hasRecords {
		if err := c.room.Admit(ctx, eventsLimit, len(data)); err != nil {
			return err
		}
	}
	if paced {
		if err := c.leadGauge.Admit(ctx, backfillLead, len(data)); err != nil {
			return err
		}
	}
	span, err := c.log.Append(ctx, bus.Frames, bus.AfterStream(c.last.Last), data)
	if err != nil {
		return err
	}
	if c.last = span; paced {
		c.lead = append(c.lead, written{span, len(data)})
	}
	return nil
}

// catchUp does what a predecessor may not have lived to do after its last write.
func (c *committer) catchUp(ctx context.Context) error {
	c.Update(func(r *store.Report) { r.Seq = c.seq })
	// Not left to the trimmer: on a full store, each start may fail before that is due.
	if err := c.trim(ctx, c.passed()); err != nil {
		return err
	}
	return c.committed(ctx, c.machine.Ended, c.passed(), 0)
}

func (c *committer) consumed(entry bus.Entry) {
	c.frames++
	c.bytes += entry.Size
}

// offer sends the next frame if there is cause to and the way is free, or if it is full.
func (c *committer) offer(ctx context.Context) error {
	due := c.due || frame.HasRecords(c.items.Frame) || c.frames >= idleFrames || c.bytes >= trimStep || c.machine.Ended != c.checkpointEnded
	if due && (c.flight.Idle() || len(c.items.Frame) >= c.log.FrameSize()) {
		return c.send(ctx)
	}
	return nil
}

func (c *committer) send(ctx context.Context) error {
	if err := c.flight.Wait(); err != nil {
		return err
	}
	passed, hasRecords := c.passed(), frame.HasRecords(c.items.Frame)
	data, err := frame.Seal(c.items.Frame, &c.machine.Checkpoint)
	if err != nil {
		return err
	}
	seq, events, skips, bytes, ended := c.machine.Seq, c.machine.Seq-c.seq, c.items.Skips, c.bytes, c.machine.Ended
	c.flight.Start(func() error {
		if err := c.write(ctx, data, hasRecords); err != nil {
			return err
		}
		c.Update(func(r *store.Report) { r.Seq, r.Events, r.Skipped = seq, r.Events+events, r.Skipped+skips })
		return c.committed(ctx, ended, passed, bytes)
	})
	c.items.Frame, c.items.Skips, c.spare = frame.Begin(c.spare), 0, data
	c.seq, c.frames, c.bytes, c.due, c.checkpointEnded = c.machine.Seq, 0, 0, false, ended
	return nil
}

// passed is what may be trimmed once the present checkpoint is stored. The checkpoint forgets what has been.
func (c *committer) passed() *trim {
	t := &trim{changes: c.machine.Changes}
	if s := c.machine.Snapshot; s != nil {
		if done := c.trimmed.Load(); done != nil && done.job == s.Job {
			maps.DeleteFunc(s.Untrimmed, func(index int, before uint64) bool { return done.ranges[index] == before })
		}
		t.job, t.ranges = s.Job, maps.Clone(s.Untrimmed)
	}
	return t
}

func (c *committer) committed(ctx context.Context, ended cursor.Finished, passed *trim, bytes int) error {
	c.trimmer.Consumed(bytes, func(ctx context.Context) error { return c.trim(ctx, passed) })
	if ended == c.ended {
		return nil
	}
	c.ended = ended
	return c.closeJobs(ctx, ended)
}

// trim leaves each range's last frame, which is where its snapshotter goes on from.
func (c *committer) trim(ctx context.Context, t *trim) error {
	for index, before := range t.ranges {
		if err := c.rows.Trim(ctx, bus.RangeTopic(t.job, index), before); err != nil {
			return err
		}
	}
	if done := c.trimmed.Swap(t); done != nil && done.changes == t.changes {
		return nil
	}
	return c.changes.Trim(ctx, bus.AllTopics, t.changes)
}

// closeJobs takes an ended job off the cursor's list, which lets the next begin, and removes the frames of all so far.
func (c *committer) closeJobs(ctx context.Context, ended cursor.Finished) error {
	_, err := c.Store.Cursors.Change(ctx, c.Key(), func(stored *cursor.Cursor) error {
		if !stored.Finish(ended) {
			return store.ErrUnchanged
		}
		return nil
	})
	if err != nil {
		return err
	}
	jobs, err := c.rows.Jobs(ctx)
	for _, job := range jobs {
		if job <= ended.Job && err == nil {
			err = c.rows.Clear(ctx, bus.JobTopics(job))
		}
	}
	return err
}
