package snapshotter

import (
	"context"
	"slices"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/source"
)

// row is a document on its way to becoming a change.
type row struct {
	// stored is as MongoDB has it, and after as the pipeline leaves it.
	stored, after bson.Raw
	// failure is why it is skipped.
	failure string
}

// shape calls emit for each row that comes of the documents, as the listener wants it.
func (s *scanner) shape(ctx context.Context, documents []bson.Raw, emit func(*change.Change)) (err error) {
	rows := make([]row, len(documents))
	for i, document := range documents {
		rows[i] = row{stored: document, after: document}
	}
	if s.unfiltered {
		if rows, err = s.filter(ctx, rows); err != nil {
			return err
		}
	}
	now := time.Now().UnixMilli()
	if stages := s.Config.Stages.ForRows(source.IndexField); stages != nil && s.Config.Snapshot.ApplyPipeline {
		if rows, err = s.pipe(ctx, stages, rows, now); err != nil {
			return err
		}
	}
	op, needs := change.Backfill, s.Config.Envelope.Needs()
	if s.first() {
		op = change.Snapshot
	}
	var key []byte
	var c change.Change
	for _, r := range rows {
		key = appendKey(key[:0], r.stored, s.shardKey)
		c = change.Change{Op: op, NS: s.bounds.NS, Key: key, After: r.after, WallTime: now}
		if r.failure != "" {
			c.Skip(r.failure)
		}
		needs.Strip(&c)
		if err := s.masker.Apply(&c); err != nil {
			c.Skip("its BSON is malformed")
		}
		emit(&c)
	}
	return nil
}

func (s *scanner) filter(ctx context.Context, rows []row) ([]row, error) {
	collection, err := s.mongo.Describe(ctx, s.bounds.NS)
	if err != nil {
		return nil, err
	}
	return s.evaluate(ctx, source.Matching(collection, allOf(s.filters)), "the filter", rows,
		func(r row) bson.Raw { return r.stored }, func(*row, bson.Raw) {})
}

// pipe passes rows through the listener's pipeline as inserts.
func (s *scanner) pipe(ctx context.Context, stages []bson.Raw, rows []row, now int64) ([]row, error) {
	insert := source.Inserts(s.bounds.NS, s.after, now)
	return s.evaluate(ctx, source.Evaluation{Database: s.bounds.NS.Database(), Stages: stages}, "the pipeline", rows,
		func(r row) bson.Raw { return insert(appendKey(nil, r.stored, s.shardKey), r.stored) },
		func(r *row, event bson.Raw) { r.after, _ = event.Lookup("fullDocument").DocumentOK() })
}

// evaluate keeps the rows that pass, and marks those that MongoDB fails on.
func (s *scanner) evaluate(ctx context.Context, e source.Evaluation, what string, rows []row,
	input func(row) bson.Raw, passed func(*row, bson.Raw),
) ([]row, error) {
	if len(rows) == 0 {
		return nil, nil
	}
	inputs := make([]bson.Raw, len(rows))
	for i, r := range rows {
		inputs[i] = input(r)
	}
	outcomes, err := s.mongo.Evaluate(ctx, e, inputs)
	if err != nil {
		return nil, err
	}
	kept := rows[:0]
	for i, outcome := range outcomes {
		r := rows[i]
		if outcome.Failure != "" {
			r.failure = what + " failed on it with " + outcome.Failure
		} else if outcome.Document != nil {
			passed(&r, outcome.Document)
		} else {
			continue
		}
		kept = append(kept, r)
	}
	return kept, nil
}

// appendKey writes a document's key as a change stream would: its shard key, and then its _id unless that is in there.
func appendKey(dst []byte, document bson.Raw, shardKey []string) []byte {
	start, dst := bsoncore.AppendDocumentStart(dst)
	add := func(name string, value bson.RawValue) {
		if !value.IsZero() {
			dst = append(bsoncore.AppendHeader(dst, bsoncore.Type(value.Type), name), value.Value...)
		}
	}
	for _, field := range shardKey {
		add(field, document.Lookup(strings.Split(field, ".")...))
	}
	if !slices.Contains(shardKey, "_id") {
		add("_id", document.Lookup("_id"))
	}
	return bsoncore.UpdateLength(append(dst, 0), start, int32(len(dst)+1)-start)
}
