package reader

import (
	"context"
	"fmt"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/fields"
	"github.com/mongocdc/mongocdc/shared/source"
	"github.com/mongocdc/mongocdc/shared/store"
)

// refiner turns a stream's events into the changes that a listener asks for.
type refiner struct {
	reader
	capture  capture
	approach approach
	routes   routes
	lookup   lookup
	where    where
	masker   *fields.Masker
	decoder  decoder
	// troubleAt is the cluster time of the last event that the pipeline failed on, or of the stream's start.
	troubleAt bson.Timestamp
	troubled  bool
}

func (r reader) newRefiner(plan capture, approach approach, positions cursor.Positions) *refiner {
	return &refiner{
		reader: r, capture: plan, approach: approach,
		routes:    routes{selection: r.Config.Selection, slots: r.Share.Slots, positions: positions},
		lookup:    lookup{mongo: r.mongo, span: firstLookupSpan},
		where:     where{mongo: r.mongo, filter: r.Config.Filter},
		masker:    r.Config.Mask.NewMasker(),
		troubleAt: positions.Oldest(r.Share.Slots).ClusterTime(),
	}
}

// refine calls emit for each change that comes of the events, in order.
func (r *refiner) refine(ctx context.Context, events []event, emit func(context.Context, *change.Change) error) error {
	events = r.pick(events)
	if r.approach.careful {
		if err := r.runPipeline(ctx, events); err != nil {
			return err
		}
	}
	for len(events) > 0 {
		ready := events
		if r.capture.lookup {
			var err error
			if ready, err = r.lookup.fill(ctx, events); err != nil {
				return err
			}
		}
		if err := r.where.apply(ctx, ready); err != nil {
			return err
		}
		for i := range ready {
			if c := &ready[i].Change; c.Op != 0 {
				r.finish(c)
				if err := emit(ctx, c); err != nil {
					return err
				}
			}
		}
		clear(ready) // lets go of the looked-up documents
		events = events[len(ready):]
	}
	return nil
}

func (r *refiner) pick(events []event) []event {
	picked := events[:0]
	for i := range events {
		if r.routes.wants(&events[i]) {
			picked = append(picked, events[i])
		}
	}
	return picked
}

// runPipeline does what a careful stream left undone.
func (r *refiner) runPipeline(ctx context.Context, events []event) error {
	if len(events) == 0 {
		return nil
	}
	raws := make([]bson.Raw, len(events))
	for i := range events {
		raws[i] = events[i].raw
	}
	outcomes, err := r.mongo.Evaluate(ctx, source.Evaluation{Database: events[0].NS.Database(), Stages: r.capture.stages}, raws)
	if err != nil {
		return err
	}
	for i, outcome := range outcomes {
		switch e := &events[i]; {
		case outcome.Failure != "":
			r.troubleAt, r.troubled = e.ClusterTime, true
			e.Skip("the pipeline failed on it with " + outcome.Failure)
		case outcome.Document == nil:
			e.Op = 0
		default:
			if err := r.decoder.decode(outcome.Document, e); err != nil {
				return err
			}
		}
	}
	return nil
}

// pastTrouble reports whether a careful stream can go back to the fast way: it has dealt with the event that called
// for care, or found none, and has left that event's cluster time behind.
func (r *refiner) pastTrouble(through cursor.Token, caughtUp bool) bool {
	return r.approach.careful && (r.troubled || caughtUp) && through.ClusterTime().After(r.troubleAt)
}

// finish leaves in a change only what may be stored.
func (r *refiner) finish(c *change.Change) {
	if limit := r.Config.Capture.SkipOver; limit > 0 && max(len(c.After), len(c.Before)) > limit {
		c.Skip(fmt.Sprintf("it is larger than cursor.oversize.skip.threshold (%d bytes)", limit))
	}
	if r.lacksImage(c) {
		r.Update(func(report *store.Report) { report.MissingImages++ })
	}
	if c.Op == change.Rename { // the builder then need not know what is selected
		c.FromSelected, c.ToSelected = r.routes.of(c.NS).selected, r.routes.of(c.To).selected
	}
	r.capture.keep.Strip(c)
	if err := r.masker.Apply(c); err != nil {
		c.Skip("its BSON is malformed")
	}
}

func (r *refiner) lacksImage(c *change.Change) bool {
	hasPast := slices.Contains([]change.Op{change.Update, change.Replace, change.Delete, change.Leave}, c.Op)
	return r.capture.before != "" && hasPast && c.Before == nil ||
		r.capture.after != "" && r.Config.Capture.PostImage && c.Op == change.Update && c.After == nil
}
