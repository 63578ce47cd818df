package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/mongocdc/mongocdc/shared/page"
	"github.com/mongocdc/mongocdc/shared/subscriber"
)

// The mirror's own collections: the last seq that it applied, and the seq at which it last wrote each document.
const (
	positions = "_mirror_positions"
	writes    = "_mirror_writes"
)

type mirror struct{ db *mongo.Database }

// rejected is an event that the target will not take as it is.
type rejected struct {
	error
	seq uint64
}

// apply writes a page's events in one transaction, and then acts on its notice. Both may safely be repeated.
func (m mirror) apply(ctx context.Context, p subscriber.Page) error {
	session, err := m.db.Client().StartSession()
	if err != nil {
		return err
	}
	defer session.EndSession(ctx)
	for len(p.Events) > 0 {
		_, err := session.WithTransaction(ctx, func(ctx context.Context) (any, error) { return nil, m.writeAll(ctx, p) })
		bad, isRejected := errors.AsType[rejected](err)
		if err == nil {
			break
		} else if !isRejected {
			return err
		}
		// Report the event first, and then write the page without it.
		i := slices.IndexFunc(p.Events, func(e page.Event) bool { return e.Seq == bad.seq })
		if err := p.Report(ctx, p.Events[i], bad); err != nil {
			return err
		}
		p.Events = slices.Concat(p.Events[:i], p.Events[i+1:])
	}
	if p.Notice == nil {
		return nil
	}
	return m.act(ctx, p.Instance, *p.Notice)
}

// writeAll moves the position along with the data, and skips what the position already covers.
func (m mirror) writeAll(ctx context.Context, p subscriber.Page) error {
	var position struct{ Seq uint64 }
	instance := bson.M{"_id": p.Instance}
	if err := m.db.Collection(positions).FindOne(ctx, instance).Decode(&position); err != nil && !errors.Is(err, mongo.ErrNoDocuments) {
		return err
	}
	applied := 0
	for _, event := range p.Events {
		if event.Seq <= position.Seq && event.RetryOf == "" {
			continue
		}
		if err := m.write(ctx, p.Instance, event); err != nil {
			return err
		}
		applied++
	}
	moved := bson.M{"$max": bson.M{"seq": p.Events[len(p.Events)-1].Seq}, "$inc": bson.M{"applied": applied}}
	_, err := m.db.Collection(positions).UpdateOne(ctx, instance, moved, options.UpdateOne().SetUpsert(true))
	return err
}

// write is where the mirror last wrote one document.
type write struct {
	ID struct {
		NS  string
		Key bson.RawValue
	} `bson:"_id"`
	Instance string
	Seq      uint64
}

func (m mirror) write(ctx context.Context, instance string, event page.Event) error {
	var change struct {
		Key, DocumentKey bson.RawValue
		Record           struct{ After bson.RawValue }
	}
	text, err := json.Marshal(map[string]json.RawMessage{"key": event.Key, "documentKey": event.DocumentKey, "record": event.Record})
	if err == nil {
		err = bson.UnmarshalExtJSON(text, false, &change)
	}
	if err != nil {
		return rejected{subscriber.WithCode("parse", err), event.Seq}
	}
	w := write{Instance: instance, Seq: event.Seq}
	w.ID.NS, w.ID.Key = event.NS, change.Key
	if event.Op == "d" {
		// A move between shards is a delete and an insert, in either order. The shard key tells the two apart.
		if documentKey, sharded := change.DocumentKey.DocumentOK(); sharded {
			if n, err := m.collection(event.NS).CountDocuments(ctx, documentKey); err != nil || n == 0 {
				return err
			}
		}
		return m.remove(ctx, w)
	}
	after, exists := change.Record.After.DocumentOK()
	if !exists {
		return nil // the document was deleted before it could be looked up, and that event follows
	}
	upsert := options.Replace().SetUpsert(true)
	_, err = m.collection(event.NS).ReplaceOne(ctx, bson.M{"_id": change.Key}, after, upsert)
	if refused, ok := errors.AsType[mongo.WriteException](err); ok && len(refused.WriteErrors) > 0 {
		return rejected{subscriber.WithCode(fmt.Sprint(refused.WriteErrors[0].Code), err), event.Seq}
	} else if err != nil {
		return err
	}
	_, err = m.db.Collection(writes).ReplaceOne(ctx, bson.M{"_id": w.ID}, w, upsert)
	return err
}

func (r rejected) Unwrap() error { return r.error }

func (m mirror) collection(ns string) *mongo.Collection {
	_, name, _ := strings.Cut(ns, ".")
	return m.db.Collection(name)
}

func (m mirror) remove(ctx context.Context, w write) error {
	if _, err := m.collection(w.ID.NS).DeleteOne(ctx, bson.M{"_id": w.ID.Key}); err != nil {
		return err
	}
	_, err := m.db.Collection(writes).DeleteOne(ctx, bson.M{"_id": w.ID})
	return err
}

// act removes the documents that a notice says no longer exist.
func (m mirror) act(ctx context.Context, instance string, notice page.Notice) error {
	gone := bson.M{}
	if !notice.All {
		gone["_id.ns"] = bson.M{"$in": append([]string{}, notice.Namespaces...)}
	}
	switch {
	case notice.Type == page.SnapshotFinished && notice.Complete != nil && *notice.Complete:
		gone["$or"] = []bson.M{{"seq": bson.M{"$lt": notice.FromSeq}}, {"instance": bson.M{"$ne": instance}}}
	case notice.Type != page.Drop && notice.Type != page.Rename:
		return nil
	}
	cursor, err := m.db.Collection(writes).Find(ctx, gone)
	if err != nil {
		return err
	}
	defer func() { _ = cursor.Close(ctx) }()
	for cursor.Next(ctx) {
		var w write
		if err := cursor.Decode(&w); err != nil {
			return err
		}
		if err := m.remove(ctx, w); err != nil {
			return err
		}
	}
	return cursor.Err()
}
