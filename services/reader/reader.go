// Package reader is the service that follows MongoDB's change streams and writes their events to CHANGES.
//
// An event's way through it: a feed reads the streams ahead (feed.go); lanes decode and merge their events (lanes.go);
// a refiner picks the wanted ones and completes them (refiner.go); a publisher packs them into frames, and moves the
// cursor once NATS has acknowledged those (publisher.go). So CHANGES has every change at least once, and in order.
package reader

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/fleet"
	"github.com/mongocdc/mongocdc/shared/source"
	"github.com/mongocdc/mongocdc/shared/store"
)

// Service is the reader.
var Service = fleet.Service{Name: store.Reader, Deal: deal, Work: work}

// reader reads one listener's share.
type reader struct {
	*fleet.Task
	mongo *source.Deployment
}

func work(ctx context.Context, task *fleet.Task) error {
	mongo, err := source.Connect(ctx, task.Connection, task.Config.Driver)
	if err != nil {
		return err
	}
	defer mongo.Close()
	r := reader{task, mongo}

	group, ctx := errgroup.WithContext(ctx)
	if task.Share.Lead {
		group.Go(func() error { return r.keepUp(ctx) })
	}
	if task.Share.Slots.Empty() {
		group.Go(func() error { return r.standBy(ctx) })
	} else {
		group.Go(func() error { return r.read(ctx) })
	}
	return group.Wait()
}

// standBy says that a reader with nothing to read is fit for a share. One that reaches another cluster is not.
func (r reader) standBy(ctx context.Context) error {
	stored, err := r.Current(ctx)
	if err == nil {
		_, err = r.verify(ctx, stored)
	}
	if err == nil {
		r.Working()
	}
	return err
}

// verify lists the collections, and fails unless this is the cluster that the cursor belongs to.
func (r reader) verify(ctx context.Context, stored cursor.Cursor) ([]source.Collection, error) {
	survey, err := r.mongo.Survey(ctx, r.Config.Selection)
	if err != nil {
		return nil, err
	}
	return survey, r.mongo.Verify(ctx, stored.Cluster, survey, r.Spec.Name)
}

// read follows the change streams, and opens them again in another way where an error calls for that.
func (r reader) read(ctx context.Context) error {
	approach := newApproach(r.Config)
	for {
		stored, err := r.Current(ctx)
		if err != nil {
			return err
		}
		advanced, err := r.follow(ctx, stored, approach)
		switch {
		case ctx.Err() != nil:
			return err
		case source.IsHistoryLost(err) && !advanced:
			return r.loseHistory(ctx, stored)
		case source.IsHistoryLost(err):
			continue // only the stored cursor counts, and it has moved
		case source.IsTooLarge(err) && approach.size == sendableOnly && advanced:
			continue // a newer event than those that were left out
		}
		if approach, err = approach.after(err, r.Config); err != nil {
			return err
		}
	}
}

// follow publishes changes from the stored cursor on, until something fails. It reports whether it got anywhere.
func (r reader) follow(ctx context.Context, stored cursor.Cursor, approach approach) (advanced bool, err error) {
	survey, err := r.verify(ctx, stored)
	if err != nil {
		return false, err
	}
	coverage, err := r.mongo.Cover(ctx, r.Config.Selection, r.Share.Slots, survey)
	if err != nil {
		return false, err
	}
	start := stored.Positions.Oldest(r.Share.Slots)
	plan := planCapture(r.Config)
	query := plan.query(start, approach)
	var skips []change.Change
	if approach.size == sendableOnly {
		if skips, err = r.skipUnsendable(ctx, &query); err != nil {
			return false, err
		}
	}
	streams, err := r.mongo.Watch(ctx, coverage, query)
	if err != nil {
		return false, err
	}
	feed := startFeed(ctx, streams, start, r.Config.Envelope.Transactions)
	defer feed.stop(ctx)
	out, err := r.startPublisher(ctx, stored, start)
	if err != nil {
		return false, err
	}
	out.announce(skips)
	r.Working()

	err = r.pump(ctx, feed, r.newRefiner(plan, approach, stored.Positions), out)
	return out.advanced(), out.finish(ctx, err)
}

// pump moves events from the feed to the publisher. A frame goes out whenever the last one has landed, so frames
// are small when changes are few, and grow under load.
func (r reader) pump(ctx context.Context, feed *feed, refiner *refiner, out *publisher) error {
	for {
		var err error
		select {
		case result := <-out.flight.Landed():
			err = out.flight.Land(result)
		case reply := <-feed.awaited():
			err = r.pass(ctx, feed, reply, refiner, out)
		case err = <-out.saver.failed:
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		if err == nil && out.due && out.flight.Idle() {
			err = out.send(ctx)
		}
		if err != nil {
			return err
		}
	}
}

// pass takes one reply of a change stream all the way into the next frame.
func (r reader) pass(ctx context.Context, feed *feed, reply reply, refiner *refiner, out *publisher) error {
	events, through, err := feed.take(reply)
	if err != nil {
		return err
	}
	if err := refiner.refine(ctx, events, out.add); err != nil {
		return err
	}
	out.reach(through)
	lag := time.Duration(int64(reply.Clock.T)-int64(through.ClusterTime().T)) * time.Second
	r.Lag(lag, time.Now().Add(time.Second+refiner.capture.await()))
	if refiner.pastTrouble(through, len(reply.Events) == 0) {
		return errPastTrouble
	}
	return nil
}
