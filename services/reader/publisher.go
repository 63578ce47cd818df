package reader

import (
	"cmp"
	"context"
	"slices"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/fleet"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/listener"
)

const (
	// changesLimit is how much may wait in CHANGES before readers do.
	changesLimit = 256 << 20
	// quietMoves is how many of an idle server's periodic no-ops are worth one frame.
	quietMoves = 3
)

// publisher writes frames to CHANGES, one at a time, and has each saved in the cursor once it is acknowledged.
type publisher struct {
	*fleet.Task
	log    *bus.Log
	gauge  *bus.Gauge
	flight bus.Flight
	saver  *saver
	start  cursor.Token
	// broken is set once a frame may not have been stored, after which no other may follow it.
	broken bool

	// The next frame is filled in one buffer while the other is in flight.
	header         frame.Changes
	filling, spare []byte
	// covered is how much of filling the header's To reaches.
	covered  int
	events   int
	replaced []cursor.Replacement
	moves    int
	// due says that the next frame should go out as soon as it can.
	due bool
}

func (r reader) startPublisher(ctx context.Context, stored cursor.Cursor, start cursor.Token) (*publisher, error) {
	log, err := r.Store.Conn.Log(ctx, r.Pipe(), bus.Changes)
	if err != nil {
		return nil, err
	}
	p := &publisher{Task: r.Task, log: log, gauge: log.Gauge(), start: start, header: frame.Marker(stored), filling: frame.Begin(nil)}
	p.header.Slots, p.header.From, p.header.To = r.Share.Slots, start, start
	p.covered = len(p.filling)
	p.saver = startSaver(ctx, r.Task)
	return p, nil
}

// add puts a change in the next frame, and sends that if it is full.
func (p *publisher) add(ctx context.Context, c *change.Change) error {
	p.filling = frame.AppendChange(p.filling, c)
	p.events++
	p.due = true
	if c.Op == change.Rename && c.ToSelected && p.backfills(c) {
		p.replaced = append(p.replaced, cursor.Replacement{NS: c.To, Token: cursor.Token(c.Token)})
	}
	if len(p.filling) < p.log.FrameSize() {
		return nil
	}
	p.header.To = cursor.Token(c.Token)
	return p.send(ctx)
}

// announce puts notices in the next frame. Unlike a change's, their tokens are no position to go on from.
func (p *publisher) announce(skips []change.Change) {
	for i := range skips {
		p.filling = frame.AppendChange(p.filling, &skips[i])
	}
}

func (p *publisher) backfills(rename *change.Change) bool {
	return p.Share.Slots.Holds(rename.To) && p.Config.Snapshot.Mode != listener.NoData && p.Config.Snapshot.Includes(rename.To)
}

// reach says that there is nothing more up to a token. That alone is worth a frame, or a quiet collection's cursor
// would fall off a busy oplog; but an idle server, whose no-ops each begin a second, gets few.
func (p *publisher) reach(token cursor.Token) {
	p.covered = len(p.filling)
	if token > p.header.To {
		p.header.To = token
		p.moves++
		p.due = p.due || p.moves >= quietMoves || token.ClusterTime().I > 2 || p.Config.Envelope.Transactions
	}
}

// send starts the next frame on its way, once the one before has landed.
func (p *publisher) send(ctx context.Context) error {
	if err := p.flight.Wait(); err != nil {
		return err
	}
	data, err := frame.Seal(p.filling, p.header)
	if err != nil {
		return err
	}
	events := p.events
	progress := cursor.Progress{Era: p.header.Era, Slots: p.header.Slots, To: p.header.To, Replaced: slices.Clip(p.replaced)}
	p.flight.Start(func() (err error) {
		defer func() { p.broken = err != nil }()
		if events > 0 { // a frame without events must not wait behind those with
			if err := p.gauge.Admit(ctx, p.limit(), len(data)); err != nil {
				return err
			}
		}
		if _, err := p.log.Append(ctx, bus.Frames, bus.Fence{}, data); err != nil {
			return err
		}
		p.Count(events)
		p.saver.published(progress)
		return nil
	})
	p.filling, p.spare = frame.Begin(p.spare), data
	p.covered = len(p.filling)
	p.header.From, p.events, p.replaced, p.moves, p.due = p.header.To, 0, nil, 0, false
	return nil
}

// limit is raised during a first snapshot, when every change waits, so that a long one does not outlast the oplog.
func (p *publisher) limit() uint64 {
	if p.Latest().InFirstSnapshot() {
		return max(changesLimit, p.Config.Retention.Bytes)
	}
	return changesLimit
}

func (p *publisher) advanced() bool { return p.header.To > p.start }

// finish publishes and saves as much as it safely can after the error that ended the stream, and returns that error.
func (p *publisher) finish(ctx context.Context, cause error) error {
	failure := p.flight.Wait()
	grace, cancel := fleet.Grace(ctx)
	defer cancel()
	if !p.broken && p.header.To > p.header.From {
		p.filling, p.events = p.filling[:p.covered], 0 // the rest will be read again
		failure = cmp.Or(p.send(grace), p.flight.Wait())
	}
	if err := cmp.Or(failure, p.saver.stop(grace)); err != nil && ctx.Err() == nil {
		return err
	}
	return cause
}
