// Package batcher is the service that joins the events in EVENTS into pages and publishes them, exactly once.
//
// A Pager decides where pages end (pager.go). Each published message carries the batcher's position and is fenced on
// the one before (publish.go), so a successor goes on from the last page. The batcher also removes pages that are no
// longer needed (retention.go).
package batcher

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/envelope"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/fleet"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/page"
	"github.com/mongocdc/mongocdc/shared/store"
)

// Service is the batcher.
var Service = fleet.Service{Name: store.Batcher, Deal: fleet.DealListeners, Work: work}

// trimStep is how much consumed input is worth a trim.
const trimStep = 12 << 20

// batcher publishes one listener's pages.
type batcher struct {
	*fleet.Task
	events    *bus.Log
	pages     jetstream.Stream
	pager     *Pager
	trimmer   *bus.Trimmer
	retention *retention
	room      *bus.Gauge
	flight    bus.Flight
	// contextHeaders are Debezium's, for `output: events`.
	contextHeaders []envelope.Header
	// published is the position after the last acknowledged write.
	published atomic.Pointer[position]

	// newest is the last frame read, and consumed the bytes read since the last flight.
	newest   bus.Entry
	consumed int
	// flying are the messages in flight, whose buffers can be used again afterwards.
	flying []Message
}

func work(ctx context.Context, task *fleet.Task) error {
	b, err := open(ctx, task)
	if err != nil {
		return err
	}
	task.Working()
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return b.trimmer.Run(running) })
	group.Go(func() error { return b.retention.run(running) })
	group.Go(func() error { return b.explain(running, b.run(running)) })
	err = group.Wait()

	grace, cancel := fleet.Grace(ctx)
	defer cancel()
	_ = b.save(grace, b.published.Load().Batched) // the last page has it too
	return err
}

func open(ctx context.Context, task *fleet.Task) (b *batcher, err error) {
	conn := task.Store.Conn
	b = &batcher{Task: task, trimmer: bus.NewTrimmer(trimStep, task.InBackfill), contextHeaders: task.Config.Envelope.Headers(task.Instance)}
	if b.events, err = conn.Log(ctx, task.Pipe(), bus.Events); err != nil {
		return nil, err
	}
	if b.pages, err = conn.Stream(ctx, page.Stream(task.Spec.Name)); err != nil {
		return nil, err
	}
	at, err := b.resume(ctx)
	if err != nil {
		return nil, err
	}
	b.published.Store(&at)
	b.pager = &Pager{Listener: task.Spec.Name, Instance: task.Instance, PageSize: task.Spec.PageSize, MaxBytes: conn.MaxPage(), Closed: at.Batched}
	if b.retention, err = newRetention(ctx, b); err != nil {
		return nil, err
	}
	b.room = &bus.Gauge{Size: b.retention.makeRoom}
	if err := b.retention.relieve(ctx); err != nil {
		return nil, err
	}
	return b, b.catchUp(ctx, at.Batched)
}

// catchUp trims what has been published. On a full store, each start may fail before the trimmer is due.
func (b *batcher) catchUp(ctx context.Context, published store.Batched) error {
	newest, err := b.events.Last(ctx, bus.Frames)
	if err != nil {
		return err
	}
	return b.trim(ctx, published, min(published.Frame, newest.First))
}

// trim removes the frames before keepFrom, once the table has a position that needs none of them.
func (b *batcher) trim(ctx context.Context, published store.Batched, keepFrom uint64) error {
	if err := b.save(ctx, published); err != nil {
		return err
	}
	return b.events.Trim(ctx, bus.AllTopics, keepFrom)
}

// run reads frames and publishes what they close. The next frame is read while the last one's pages are in flight.
func (b *batcher) run(ctx context.Context) (err error) {
	input := b.events.Follow(ctx, b.pager.Closed.Frame)
	defer input.Stop()
	defer func() { _ = b.flight.Wait() }() // the next start finds out what became of it
	for err == nil {
		entries, deadline := input.Entries, b.deadline()
		if b.readyBytes() >= b.events.FrameSize() {
			entries, deadline = nil, nil
		}
		select {
		case result := <-b.flight.Landed():
			err = b.flight.Land(result)
		case <-deadline:
			b.pager.Close()
		case entry, open := <-entries:
			if !open {
				return input.Err()
			}
			err = b.take(entry)
		}
		if err == nil && b.flight.Idle() {
			b.send(ctx)
		}
	}
	return err
}

func (b *batcher) take(entry bus.Entry) error {
	header, records, err := frame.Open[frame.Events](entry.Data)
	if err != nil {
		return err
	}
	if header.Settings > b.Generation {
		return cursor.ErrSuperseded
	}
	b.Reached(entry)
	b.newest, b.consumed = bus.Entry{Span: entry.Span, Pending: entry.Pending}, b.consumed+entry.Size
	// The server's clock counts, so that a restart does not begin the wait again; but never one that is ahead of ours.
	stored := entry.Stored
	if now := time.Now(); stored.After(now) {
		stored = now
	}
	return b.pager.Take(entry.Span, stored, records)
}

// deadline fires when the open page has waited long enough. One that is overdue still takes what is already in
// EVENTS, or that arrives while the last page is in flight, so a backlog makes full pages.
func (b *batcher) deadline() <-chan time.Time {
	since, open := b.pager.Since()
	if !open || b.newest.Pending > 0 || !b.flight.Idle() {
		return nil
	}
	return time.After(time.Until(since.Add(b.Spec.MaxWaitTime)))
}

func (b *batcher) readyBytes() (bytes int) {
	for i := range b.pager.Ready {
		bytes += len(b.pager.Ready[i].JSON) + len(b.pager.Ready[i].Ref)
	}
	return bytes
}

// explain tells a real hole from input that a rival has published and trimmed.
func (b *batcher) explain(ctx context.Context, err error) error {
	if !errors.Is(err, bus.ErrHole) {
		return err
	}
	if at, err := b.resume(ctx); err != nil {
		return err
	} else if b.published.Load().Before(at.Batched) {
		return bus.ErrFenced
	}
	return fault.Mark(fault.Lasting, fmt.Errorf("%w: something else removed them from %s; delete the listener and apply it again",
		err, b.Pipe().Stream(bus.Events)))
}
