package reader

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"
	"golang.org/x/sync/errgroup"

	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/fields"
	"github.com/mongocdc/mongocdc/shared/namespace"
	"github.com/mongocdc/mongocdc/shared/source"
)

const (
	// Lookups are sized by the documents before them, since an update event says nothing of its document's size.
	firstLookupSpan = 16
	maxLookupSpan   = 4096
	lookupBytes     = 4 << 20
	// Past maxLookupBytes a lookup is given up, and done again for fewer events.
	maxLookupBytes  = 32 << 20
	parallelLookups = 4
)

// lookup fetches the documents of updates with one query for each collection in a batch.
type lookup struct {
	mongo *source.Deployment
	// span is how many updates to look up at once.
	span int
}

// fill gives the updates among the first events their documents, and returns those first events.
// A document may be newer than its update, and is nil if it has gone.
func (l *lookup) fill(ctx context.Context, events []event) ([]event, error) {
	for {
		updates, count, end := map[namespace.Name][]*event{}, 0, 0
		for ; end < len(events) && count < l.span; end++ {
			if e := &events[end]; e.Op == change.Update {
				updates[e.NS] = append(updates[e.NS], e)
				count++
			}
		}
		if count == 0 {
			return events, nil
		}
		bytes, err := l.fetch(ctx, updates, events[end-1].ClusterTime)
		if err != nil {
			return nil, err
		}
		l.span = min(max(lookupBytes*count/max(bytes, 1), 1), 4*l.span, maxLookupSpan)
		if bytes < maxLookupBytes || count == 1 {
			return events[:end], nil
		}
	}
}

// fetch returns the number of bytes read. If that reaches maxLookupBytes, it stopped short.
func (l *lookup) fetch(ctx context.Context, updates map[namespace.Name][]*event, after bson.Timestamp) (int, error) {
	var bytes atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelLookups)
	for ns, events := range updates {
		group.Go(func() error {
			if bytes.Load() >= maxLookupBytes {
				return nil
			}
			found, err := l.mongo.Find(ctx, source.Find{NS: ns, Filter: byIDs(events), After: after, MaxBytes: maxLookupBytes})
			bytes.Add(int64(found.Bytes))
			attach(events, found.Documents)
			return err
		})
	}
	err := group.Wait()
	return int(bytes.Load()), err
}

func byIDs(events []*event) bson.Raw {
	ids := make([]byte, 4, 24*len(events))
	var index [20]byte
	for i, e := range events {
		id := bsoncore.Document(e.Key).Lookup("_id")
		ids = append(bsoncore.AppendHeader(ids, id.Type, string(strconv.AppendInt(index[:0], int64(i), 10))), id.Data...)
	}
	ids = bsoncore.UpdateLength(append(ids, 0), 0, int32(len(ids)+1))
	in := bsoncore.NewDocumentBuilder().AppendArray("$in", ids).Build()
	return bson.Raw(bsoncore.NewDocumentBuilder().AppendDocument("_id", in).Build())
}

// attach pairs updates with the documents that were found for them.
func attach(events []*event, documents []bson.Raw) {
	type id struct {
		kind bson.Type
		data string
	}
	idOf := func(document bson.Raw) id {
		value := document.Lookup("_id")
		return id{value.Type, string(value.Value)}
	}
	found := make(map[id][]bson.Raw, len(documents))
	for i, document := range documents {
		key := idOf(document)
		if twins := found[key]; twins != nil {
			found[key] = append(twins, document)
		} else {
			found[key] = documents[i : i+1 : i+1]
		}
	}
	for _, e := range events {
		e.After = choose(e, found[idOf(e.Key)])
		e.originalAfter = e.After
	}
}

// choose finds an update's document among those with its _id. A sharded collection may have one on each shard, told
// apart by the shard key, which the event gives as it was before the update.
func choose(e *event, candidates []bson.Raw) bson.Raw {
	if len(candidates) == 1 && !fields.HasShardKey(e.Key) {
		return candidates[0]
	}
	key, _ := e.Key.Elements() // MongoDB's own document
	for _, candidate := range candidates {
		if !slices.ContainsFunc(key, func(field bson.RawElement) bool { return !keeps(e.Delta, field, candidate) }) {
			return candidate
		}
	}
	return nil
}

// keeps reports whether a document still has a field of its key, or the update gave that field another value.
func keeps(delta bson.Raw, field bson.RawElement, document bson.Raw) bool {
	path := field.Key()
	if document.Lookup(strings.Split(path, ".")...).Equal(field.Value()) {
		return true
	}
	touches := func(changed string) bool { return changed == path || strings.HasPrefix(path, changed+".") }
	updated, _ := delta.Lookup("updatedFields").DocumentOK()
	removed, _ := delta.Lookup("removedFields").ArrayOK()
	names, _ := updated.Elements()
	values, _ := removed.Values()
	return slices.ContainsFunc(names, func(e bson.RawElement) bool { return touches(e.Key()) }) ||
		slices.ContainsFunc(values, func(v bson.RawValue) bool { name, _ := v.StringValueOK(); return touches(name) })
}
