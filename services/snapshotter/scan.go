package snapshotter

import (
	"context"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/fields"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/shell"
	"github.com/mongocdc/mongocdc/shared/source"
)

const (
	// maxStretchBytes is above the largest document, so that a read that is cut short still has two.
	maxStretchBytes = 17 << 20
	// A filtered read looks at keysPerRow keys for each row that it may return, and at no fewer than minKeys.
	keysPerRow, minKeys = 8, 256
	// codeBoundsCrossed is MongoDB's error for a min that is not below its max.
	codeBoundsCrossed = 51175
)

var (
	minKey = bson.Raw(bsoncore.NewDocumentBuilder().AppendMinKey("_id").Build())
	maxKey = bson.Raw(bsoncore.NewDocumentBuilder().AppendMaxKey("_id").Build())
)

// scanner reads one range in the order of the _id index. It uses index bounds, since `$gt` would stop at the first
// key of another BSON type.
type scanner struct {
	*snapshotter
	bounds frame.Range
	// filters must all match. unfiltered says that the last stretch was read without them.
	filters    []bson.Raw
	unfiltered bool
	// after is the cluster time that reads must have caught up with.
	after    bson.Timestamp
	shardKey []string
	// twins is set once a whole read had one _id, after which reads are bounded by count alone.
	twins  bool
	masker *fields.Masker
}

func (s *snapshotter) newScanner(ctx context.Context, bounds frame.Range) (_ *scanner, err error) {
	scan := &scanner{snapshotter: s, bounds: bounds, masker: s.Config.Mask.NewMasker()}
	var requested bson.Raw
	if s.job.Filter != "" {
		if requested, err = shell.ParseDocument(s.job.Filter); err != nil {
			return nil, fault.Mark(fault.Lasting, err)
		}
	}
	scan.filters = slices.DeleteFunc([]bson.Raw{s.Config.Filter, s.Config.Snapshot.Overrides[bounds.NS], requested},
		func(filter bson.Raw) bool { return filter == nil })
	if bounds.NS != "" {
		scan.shardKey, err = s.mongo.ShardKey(ctx, bounds.NS)
	}
	return scan, err
}

// stretch reads about limit documents from a key on, and returns the first key that it has not read, or nil at the
// range's end. Keys are {_id: …}.
func (s *scanner) stretch(ctx context.Context, from bson.Raw, limit int) (documents []bson.Raw, next bson.Raw, err error) {
	s.unfiltered = false
	if documents, next, err = s.readFiltered(ctx, from, limit); !source.IsRejection(err) {
		return documents, next, err
	}
	collection, failure := s.mongo.Describe(ctx, s.bounds.NS)
	switch {
	case failure != nil:
		return nil, nil, failure
	case !collection.Watchable(): // dropped on the way, and perhaps replaced by a view
		return nil, nil, nil
	case slices.Contains(mongo.ErrorCodes(err), codeBoundsCrossed): // replaced by one with another collation
		return nil, nil, nil
	case len(s.filters) > 0: // one document may have failed a filter; shape singles it out
		s.unfiltered = true
		return s.read(ctx, nil, from, s.bounds.Max, limit)
	default:
		return nil, nil, fault.Mark(fault.Lasting, err)
	}
}

// readFiltered first finds where the stretch ends, so that a selective filter does not make one step scan the range.
func (s *scanner) readFiltered(ctx context.Context, from bson.Raw, limit int) ([]bson.Raw, bson.Raw, error) {
	if len(s.filters) == 0 || isMaxKey(from) {
		return s.read(ctx, s.filters, from, s.bounds.Max, limit)
	}
	edge, err := s.find(ctx, nil, between(from, s.bounds.Max).SetProjection(source.ByID).SetSkip(int64(max(keysPerRow*limit, minKeys))).SetLimit(1))
	if err != nil {
		return nil, nil, err
	} else if len(edge.Documents) == 0 {
		return s.read(ctx, s.filters, from, s.bounds.Max, limit)
	}
	documents, next, err := s.read(ctx, s.filters, from, edge.Documents[0], limit)
	if next == nil {
		next = keyOf(edge.Documents[0])
	}
	return documents, next, err
}

// read returns up to limit documents between two keys, and the key of the next one if there is one.
func (s *scanner) read(ctx context.Context, filters []bson.Raw, from, to bson.Raw, limit int) ([]bson.Raw, bson.Raw, error) {
	var found source.Found
	for ; !isMaxKey(from); limit *= 2 {
		var err error
		if found, err = s.find(ctx, filters, between(from, to).SetLimit(int64(limit)+1)); err != nil {
			return nil, nil, err
		}
		if len(found.Documents) <= limit && !found.Cut {
			break
		}
		// Shards may each hold the same _id, and a stretch must not end among those.
		next := found.Documents[len(found.Documents)-1].Lookup("_id")
		if end := slices.IndexFunc(found.Documents, func(d bson.Raw) bool { return d.Lookup("_id").Equal(next) }); end > 0 {
			return found.Documents[:end], keyOf(found.Documents[end]), nil
		}
		s.twins = true
	}
	if to != nil || slices.ContainsFunc(found.Documents, isMaxKey) {
		return found.Documents, nil, nil
	}
	// An open upper bound stops just short of MaxKey.
	last, err := s.find(ctx, append([]bson.Raw{maxKey}, filters...), nil)
	return append(found.Documents, last.Documents...), nil, err
}

func (s *scanner) find(ctx context.Context, filters []bson.Raw, o *options.FindOptionsBuilder) (source.Found, error) {
	find := source.Find{NS: s.bounds.NS, Filter: allOf(filters), After: s.after, MaxBytes: maxStretchBytes, Options: o}
	if s.twins {
		find.MaxBytes = 0
	}
	return s.mongo.Find(ctx, find)
}

func between(from, to bson.Raw) *options.FindOptionsBuilder {
	if from == nil {
		from = minKey // a view refuses any bound, so one that has taken the collection's name is not read in its place
	}
	o := options.Find().SetHint(source.ByID).SetSort(source.ByID).SetMin(from)
	if to != nil {
		o.SetMax(to)
	}
	return o
}

func allOf(filters []bson.Raw) bson.Raw {
	if len(filters) == 0 {
		return nil
	}
	list := bsoncore.NewArrayBuilder()
	for _, filter := range filters {
		list.AppendDocument(filter)
	}
	return bson.Raw(bsoncore.NewDocumentBuilder().AppendArray("$and", list.Build()).Build())
}

func keyOf(document bson.Raw) bson.Raw { return appendKey(nil, document, nil) }

func isMaxKey(key bson.Raw) bool { return key != nil && key.Lookup("_id").Type == bson.TypeMaxKey }
