package main

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"

	"github.com/mongocdc/mongocdc/test/chaos/audit"
	"github.com/mongocdc/mongocdc/test/testbed"
)

const (
	// Of the seeded documents, every third is written again and again, and the others reach a copy only by snapshots.
	seeded  = 600
	lastKey = -1

	maxBatch      = 160
	batchInterval = 250 * time.Millisecond
	// One write in largeOdds makes a document that is larger than a NATS message.
	largeOdds  = 10_000
	largeBytes = 1200 << 10
)

// writer is the only one of its collection, so that the order of its writes is known. Each write does nothing when it
// is repeated, so it can be sent until MongoDB confirms it, and has then happened exactly once.
type writer struct {
	t          testbed.T
	collection *mongo.Collection
	random     *rand.Rand
	history    audit.History
	// versions are those of the documents that exist.
	versions map[int]int
}

func newWriter(t testbed.T, collection *mongo.Collection, random *rand.Rand) *writer {
	collection = collection.Clone(options.Collection().SetWriteConcern(writeconcern.Majority()))
	w := &writer{t: t, collection: collection, random: random, versions: map[int]int{}}
	var batch []mongo.WriteModel
	for key := range seeded {
		batch = append(batch, w.next(key, false))
	}
	w.send(batch)
	w.history.Seeded = seeded
	return w
}

func (w *writer) run(ctx context.Context) {
	for ctx.Err() == nil {
		var keys []int
		var batch []mongo.WriteModel
		// A batch that mixed deletes with other writes would take a commit for each run of either.
		deleting, due := w.random.IntN(6) == 0, time.Now().Add(batchInterval)
		for range 1 + w.random.IntN(1+w.random.IntN(maxBatch)) {
			// Two writes to one document would not be safe to repeat together.
			if key := 3 * w.random.IntN(1+w.random.IntN(seeded/3)); !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
		for _, key := range keys {
			if _, exists := w.versions[key]; exists || !deleting {
				batch = append(batch, w.next(key, deleting))
			}
		}
		switch {
		case len(batch) == 0:
		case w.random.IntN(10) == 0:
			w.sendInTransaction(batch)
		default:
			w.send(batch)
		}
		pause(ctx, time.Until(due))
	}
}

// next chooses a write to a document, and adds it to the history.
func (w *writer) next(key int, deleting bool) mongo.WriteModel {
	version, size := len(w.history.Writes), w.random.IntN(300)
	if w.random.IntN(largeOdds) == 0 && version > seeded {
		size = largeBytes
	}
	previous, exists := w.versions[key]
	op := audit.Insert
	if deleting {
		op = audit.Delete
	} else if exists {
		op = []audit.Op{audit.Update, audit.Update, audit.Replace}[w.random.IntN(3)]
	}
	w.history.Writes, w.versions[key] = append(w.history.Writes, audit.Write{Op: op, Key: key}), version

	unchanged, fields := bson.M{"_id": key, "version": previous}, bson.M{"version": version, "text": strings.Repeat("x", size)}
	switch op {
	case audit.Insert:
		return mongo.NewUpdateOneModel().SetFilter(bson.M{"_id": key}).SetUpdate(bson.M{"$setOnInsert": fields}).SetUpsert(true)
	case audit.Update:
		return mongo.NewUpdateOneModel().SetFilter(unchanged).SetUpdate(bson.M{"$set": fields})
	case audit.Replace:
		return mongo.NewReplaceOneModel().SetFilter(unchanged).SetReplacement(fields)
	default:
		delete(w.versions, key)
		return mongo.NewDeleteOneModel().SetFilter(unchanged)
	}
}

func (w *writer) send(batch []mongo.WriteModel) {
	testbed.Retry(w.t, "a write", func() error {
		_, err := w.collection.BulkWrite(w.t.Context(), batch)
		return err
	})
}

func (w *writer) sendInTransaction(batch []mongo.WriteModel) {
	testbed.Retry(w.t, "a transaction", func() error {
		return w.collection.Database().Client().UseSession(w.t.Context(), func(ctx context.Context) error {
			write := func(ctx context.Context) (any, error) { return w.collection.BulkWrite(ctx, batch) }
			_, err := mongo.SessionFromContext(ctx).WithTransaction(ctx, write, options.Transaction().SetWriteConcern(writeconcern.Majority()))
			return err
		})
	})
}

// finish makes the last write, and reads the collection as it then is.
func (w *writer) finish() audit.History {
	w.send([]mongo.WriteModel{w.next(lastKey, false)})
	var documents []struct {
		Key     int `bson:"_id"`
		Version int
	}
	cursor, err := w.collection.Find(w.t.Context(), bson.D{})
	testbed.Check(w.t, err)
	testbed.Check(w.t, cursor.All(w.t.Context(), &documents))
	w.history.Final = map[int]int{}
	for _, document := range documents {
		w.history.Final[document.Key] = document.Version
	}
	return w.history
}
