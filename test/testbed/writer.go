package testbed

import (
	"context"
	"sync/atomic"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"
)

const writePause = 10 * time.Millisecond

// Writer makes a known series of changes, one at a time, through any failover. It takes its collections in turn, and
// in each it inserts _id 0, updates it, inserts _id 1, and so on.
type Writer struct {
	db          *Database
	collections []string
	written     atomic.Int64
	stopping    atomic.Bool
	done        chan struct{}
}

// StartWriter writes to the collections until [Writer.Stop], or the end of the test.
func (d *Database) StartWriter(collections ...string) *Writer {
	w := &Writer{db: d, collections: collections, done: make(chan struct{})}
	ctx := d.mongo.t.Context()
	go func() {
		defer close(w.done)
		for ; ctx.Err() == nil; time.Sleep(writePause) {
			// A write that failed may have been made, so it is made again before stopping. Repeating one changes nothing.
			if w.write(ctx, int(w.written.Load())) == nil {
				if w.written.Add(1); w.stopping.Load() {
					return
				}
			}
		}
	}()
	return w
}

func (w *Writer) write(ctx context.Context, n int) error {
	name, step := w.collections[n%len(w.collections)], n/len(w.collections)
	collection := w.db.Collection(name, options.Collection().SetWriteConcern(writeconcern.Majority()))
	update := bson.M{"$setOnInsert": bson.M{"updated": false}}
	if step%2 == 1 {
		update = bson.M{"$set": bson.M{"updated": true}}
	}
	return collection.FindOneAndUpdate(ctx, bson.M{"_id": step / 2}, update,
		options.FindOneAndUpdate().SetUpsert(true).SetReturnDocument(options.After)).Err()
}

// Stop ends the writing, after the change under way.
func (w *Writer) Stop() {
	w.db.mongo.t.Helper()
	w.stopping.Store(true)
	select {
	case <-w.done:
	case <-time.After(Patience):
		w.db.mongo.t.Fatalf("timed out waiting for write %d to %s", w.written.Load(), w.db.Name())
	}
}
