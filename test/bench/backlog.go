package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/mongocdc/mongocdc/test/testbed"
)

// backlog is what a workload wrote. Every run reads the same one, from its start.
type backlog struct {
	workload
	db *testbed.Database
	// token and time are just before the first change.
	token string
	time  bson.Timestamp
	// want counts the events that each document should give, and events is their sum.
	want   map[bson.ObjectID]int
	events int
}

// writer makes a workload's writes.
type writer struct {
	*rig
	*backlog
	next func() any
}

func (r *rig) prepare(w workload) *backlog {
	b := &backlog{workload: w, db: r.database()}
	for i := range max(w.collections, 1) {
		if w.preImages {
			b.db.CreateWithPreImages(collectionName(i))
		} else {
			r.check(b.db.CreateCollection(r.Context(), collectionName(i)))
		}
	}
	wr := writer{r, b, orders()}
	if w.shape != nil {
		wr.next = w.shape()
	}
	wr.begin()
	w.write(wr)
	r.mongo.Admin(bson.D{{Key: "fsync", Value: 1}}) // or MongoDB's checkpoint would fall within somebody's run
	return b
}

func collectionName(i int) string { return fmt.Sprint("c", i) }

// begin starts the backlog here. What was written before is only history.
func (w writer) begin() {
	stream, err := w.db.Watch(w.Context(), bson.A{})
	w.check(err)
	w.db.Insert("start", bson.D{})
	stream.Next(w.Context())
	w.check(stream.Err())
	w.token = stream.Current.Lookup("_id", "_data").StringValue()
	w.time.T, w.time.I = stream.Current.Lookup("clusterTime").Timestamp()
	w.time.I++
	w.check(stream.Close(w.Context()))
	w.want, w.events = map[bson.ObjectID]int{}, 0
}

func (w writer) expect(id bson.ObjectID) {
	w.want[id]++
	w.events++
}

// insert adds documents to a collection, and returns their ids.
func (w writer) insert(ctx context.Context, collection string, count int) (ids []bson.ObjectID) {
	documents := make([]bson.Raw, count)
	for i := range documents {
		var err error
		documents[i], err = bson.Marshal(w.next())
		w.check(err)
		id := documents[i].Lookup("_id").ObjectID()
		if ids = append(ids, id); collection != unwatched && (w.keeps == nil || w.keeps(documents[i])) {
			w.expect(id)
		}
	}
	_, err := w.db.Collection(collection).InsertMany(ctx, documents)
	w.check(err)
	return ids
}

// fill inserts the workload's documents, a hundred to each collection in turn.
func (w writer) fill() (ids []bson.ObjectID) {
	for i := 0; len(ids) < w.count; i++ {
		ids = append(ids, w.insert(w.Context(), collectionName(i%max(w.collections, 1)), min(100, w.count-len(ids)))...)
	}
	return ids
}

func (w writer) update(ids []bson.ObjectID) {
	for batch := range slices.Chunk(ids, 1000) {
		var updates []mongo.WriteModel
		for _, id := range batch {
			w.expect(id)
			updates = append(updates, mongo.NewUpdateOneModel().SetFilter(bson.M{"_id": id}).
				SetUpdate(bson.M{"$set": bson.M{"status": "paid"}, "$inc": bson.M{"revision": 1}}))
		}
		_, err := w.db.Collection(collectionName(0)).BulkWrite(w.Context(), updates)
		w.check(err)
	}
}

func inserts(w writer) { w.fill() }

// updates changes each document once, in random order.
func updates(w writer) {
	ids := w.fill()
	rand.New(rand.NewPCG(1, 0)).Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	w.begin()
	w.update(ids)
}

func hotKeys(w writer) {
	ids := w.insert(w.Context(), collectionName(0), 10)
	w.begin()
	w.update(slices.Repeat(ids, w.count/len(ids)))
}

func deletes(w writer) {
	ids := w.fill()
	w.begin()
	for _, id := range ids {
		w.expect(id)
	}
	_, err := w.db.Collection(collectionName(0)).DeleteMany(w.Context(), bson.D{})
	w.check(err)
}

func transactions(w writer) {
	const size = 10_000
	for range w.count / size {
		w.check(w.db.Client().UseSession(w.Context(), func(ctx context.Context) error {
			session := mongo.SessionFromContext(ctx)
			w.check(session.StartTransaction())
			w.insert(ctx, collectionName(0), size)
			return session.CommitTransaction(ctx)
		}))
	}
}

const unwatched = "unwatched"

func onePercent(w writer) {
	for range w.count / 10 {
		w.insert(w.Context(), unwatched, 990)
		w.insert(w.Context(), collectionName(0), 10)
	}
}
