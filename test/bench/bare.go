package main

import (
	"context"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// bareLoop reads a backlog with the driver alone, in one goroutine, and delivers nothing: a change stream with
// updateLookup, or for a snapshot a find whose documents are converted by MarshalExtJSON.
func (r *rig) bareLoop(b *backlog) func() sample {
	return func() sample {
		meter := r.startMeter(nil, nil)
		next, results := r.openBare(b)
		defer func() { r.check(results.Close(r.Context())) }()
		// The clock starts once the small first reply is used up, or the time spent on it would not be counted.
		var began time.Time
		events, untimed := 0, 0
		for events < b.events && (began.IsZero() || results.RemainingBatchLength() > 0 || time.Since(began) < *limit) {
			if !next() {
				r.Fatalf("%s: the bare loop ended after %d events: %v", b.name, events, results.Err())
			}
			if events++; began.IsZero() && results.RemainingBatchLength() == 0 {
				began, untimed = time.Now(), events
			}
		}
		return sample{rate: float64(events-untimed) / time.Since(began).Seconds(), events: events, used: meter.read()}
	}
}

// replies is what a cursor and a change stream have in common.
type replies interface {
	RemainingBatchLength() int
	Err() error
	Close(context.Context) error
}

func (r *rig) openBare(b *backlog) (next func() bool, _ replies) {
	ctx, collection := r.Context(), b.db.Collection(collectionName(0))
	if b.snapshot {
		found, err := collection.Find(ctx, bson.D{})
		r.check(err)
		return func() bool {
			if !found.Next(ctx) {
				return false
			}
			_, err := bson.MarshalExtJSON(found.Current, false, false)
			return err == nil
		}, found
	}
	stages := mongo.Pipeline{}
	if b.pipeline != "" {
		r.check(bson.UnmarshalExtJSON([]byte(b.pipeline), false, &stages))
	}
	o := options.ChangeStream().SetStartAtOperationTime(&b.time).SetFullDocument(options.UpdateLookup)
	if b.preImages {
		o.SetFullDocumentBeforeChange(options.WhenAvailable)
	}
	stream, err := collection.Watch(ctx, stages, o)
	r.check(err)
	return func() bool { return stream.Next(ctx) }, stream
}
