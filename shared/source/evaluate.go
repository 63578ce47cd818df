package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/namespace"
)

// IndexField is added to each document under evaluation, and the stages must let it through.
const IndexField = "__mongocdcIndex"

// evaluationBytes keeps a command well under MongoDB's 16 MB, unless it holds a single document.
const evaluationBytes = 4 << 20

// Outcome is what became of one document.
type Outcome struct {
	// Document is nil if the stages dropped it or failed on it.
	Document bson.Raw
	// Failure is MongoDB's error code for a document that the stages failed on. Its message would quote the document.
	Failure string
}

// Evaluation has MongoDB run stages on documents that are sent to it, so that a filter or a pipeline means exactly
// what it means to the server, and one document that it fails on can be told from the rest.
type Evaluation struct {
	Database  string
	Collation bson.Raw
	Stages    []bson.Raw
}

// Matching is the evaluation of a find filter on documents of a collection. Its outcomes hold no fields.
func Matching(c Collection, filter bson.Raw) Evaluation {
	return Evaluation{c.NS.Database(), c.Collation, []bson.Raw{
		bson.Raw(bsoncore.NewDocumentBuilder().AppendDocument("$match", filter).Build()),
		bson.Raw(bsoncore.NewDocumentBuilder().AppendDocument("$project",
			bsoncore.NewDocumentBuilder().AppendInt32(IndexField, 1).AppendInt32("_id", 0).Build()).Build()),
	}}
}

// Inserts makes the events by which a change stream would report inserts into a collection, so that stages can be
// evaluated on documents that came by no stream. The key is a documentKey.
func Inserts(ns namespace.Name, at bson.Timestamp, wallMillis int64) func(key, document bson.Raw) bson.Raw {
	token := bsoncore.NewDocumentBuilder().AppendString("_data", string(cursor.Before(at))).Build()
	names := bsoncore.NewDocumentBuilder().AppendString("db", ns.Database()).AppendString("coll", ns.Collection()).Build()
	return func(key, document bson.Raw) bson.Raw {
		return bson.Raw(bsoncore.NewDocumentBuilder().
			AppendDocument("_id", token).AppendString("operationType", "insert").
			AppendTimestamp("clusterTime", at.T, at.I).AppendDateTime("wallTime", wallMillis).
			AppendDocument("fullDocument", document).AppendDocument("ns", names).
			AppendDocument("documentKey", key).Build())
	}
}

// Evaluate returns an outcome for each document. With none, it checks that MongoDB accepts the stages.
func (d *Deployment) Evaluate(ctx context.Context, e Evaluation, documents []bson.Raw) ([]Outcome, error) {
	outcomes := make([]Outcome, len(documents))
	return outcomes, d.explain(d.evaluate(ctx, e, documents, outcomes), "evaluate a filter or pipeline in "+e.Database)
}

// evaluate halves the documents until they fit in a command, and until any that fails is alone.
func (d *Deployment) evaluate(ctx context.Context, e Evaluation, documents []bson.Raw, outcomes []Outcome) error {
	size := 0
	for _, document := range documents {
		size += len(document)
	}
	if size <= evaluationBytes || len(documents) == 1 {
		err := d.run(ctx, e, documents, outcomes)
		if !IsRejection(err) {
			return err
		} else if len(documents) <= 1 {
			return d.blame(ctx, e, documents, outcomes, err)
		}
	}
	half := len(documents) / 2
	if err := d.evaluate(ctx, e, documents[:half], outcomes[:half]); err != nil {
		return err
	}
	return d.evaluate(ctx, e, documents[half:], outcomes[half:])
}

// blame holds a failure against a document only if the stages work without it, and fail again with it.
func (d *Deployment) blame(ctx context.Context, e Evaluation, documents []bson.Raw, outcomes []Outcome, failure error) error {
	if err := d.run(ctx, e, nil, nil); IsRejection(err) {
		return fault.Mark(fault.Lasting, err)
	} else if err != nil {
		return err
	}
	err := d.run(ctx, e, documents, outcomes)
	if codes := mongo.ErrorCodes(err); err != nil && len(documents) == 1 && slices.Equal(codes, mongo.ErrorCodes(failure)) {
		command, _ := errors.AsType[mongo.CommandError](err)
		outcomes[0].Failure = fmt.Sprintf("MongoDB error %d (%s)", command.Code, command.Name)
		return nil
	}
	return err
}

func (d *Deployment) run(ctx context.Context, e Evaluation, documents []bson.Raw, outcomes []Outcome) error {
	start, list := bsoncore.AppendArrayStart(nil)
	for i, document := range documents {
		var at int32
		at, list = bsoncore.AppendDocumentElementStart(list, strconv.Itoa(i))
		list = bsoncore.AppendInt32Element(list, IndexField, int32(i))
		list = append(list, document[4:]...) // its elements, and the byte that ends it
		list = bsoncore.UpdateLength(list, at, int32(len(list))-at)
	}
	list = bsoncore.UpdateLength(append(list, 0), start, int32(len(list)+1))

	stages := bson.A{bson.D{{Key: "$documents", Value: bson.D{{Key: "$literal", Value: bson.RawValue{Type: bson.TypeArray, Value: list}}}}}}
	for _, stage := range e.Stages {
		stages = append(stages, stage)
	}
	results, err := d.aggregate(ctx, e.Database, e.Collation, stages)
	if err != nil {
		return err
	}
	for _, result := range results {
		if i, ok := result.Lookup(IndexField).Int32OK(); ok && i >= 0 && int(i) < len(outcomes) {
			outcomes[i].Document = result
		}
	}
	return nil
}
