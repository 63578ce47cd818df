package source

import (
	"context"
	"errors"
	"math"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"

	"github.com/mongocdc/mongocdc/shared/namespace"
)

// ByID is the _id index, and its order.
var ByID = bson.D{{Key: "_id", Value: 1}}

// Find is a majority read of one collection.
type Find struct {
	NS     namespace.Name
	Filter bson.Raw
	// After is a cluster time that the read must have caught up with.
	After bson.Timestamp
	// MaxBytes ends the read early, once this much has arrived.
	MaxBytes int
	Options  *options.FindOptionsBuilder
}

// Find returns the documents, and whether they are all that there are.
func (d *Deployment) Find(ctx context.Context, f Find) (documents []bson.Raw, all bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, QueryTimeout)
	defer cancel()
	session, err := d.client.StartSession()
	if err != nil {
		return nil, false, err
	}
	defer session.EndSession(ctx)
	if !f.After.IsZero() {
		if err := session.AdvanceOperationTime(&f.After); err != nil {
			return nil, false, err
		}
	}
	if f.Filter == nil {
		f.Filter = bson.Raw{5, 0, 0, 0, 0}
	}
	ctx = mongo.NewSessionContext(ctx, session)
	found, err := d.collection(f.NS).Find(ctx, f.Filter, options.Find().SetBatchSize(math.MaxInt32), f.Options)
	if err == nil {
		documents, all, err = drain(ctx, found, f.MaxBytes)
	}
	return documents, all, d.explain(err, "read "+string(f.NS))
}

// drain keeps the documents without copying them: the driver reads each reply into a buffer of its own.
func drain(ctx context.Context, found *mongo.Cursor, maxBytes int) (documents []bson.Raw, all bool, err error) {
	defer func() { _ = found.Close(ctx) }() // the server times it out otherwise
	documents = make([]bson.Raw, 0, found.RemainingBatchLength())
	for bytes := 0; found.Next(ctx); {
		documents = append(documents, found.Current)
		if bytes += len(found.Current); maxBytes > 0 && bytes >= maxBytes && found.RemainingBatchLength() == 0 && found.ID() != 0 {
			return documents, false, nil
		}
	}
	return documents, true, found.Err()
}

// Sample returns {_id: …} of up to n random documents, in the order of the _id index.
func (d *Deployment) Sample(ctx context.Context, ns namespace.Name, n int) ([]bson.Raw, error) {
	ctx, cancel := context.WithTimeout(ctx, QueryTimeout)
	defer cancel()
	found, err := d.local(ns).Aggregate(ctx, mongo.Pipeline{
		{{Key: "$sample", Value: bson.D{{Key: "size", Value: n}}}},
		{{Key: "$group", Value: bson.D{{Key: "_id", Value: "$_id"}}}}, // distinct, under the index's own collation
		{{Key: "$sort", Value: ByID}},
	})
	var keys []bson.Raw
	if err == nil {
		keys, _, err = drain(ctx, found, 0)
	}
	return keys, d.explain(err, "sample "+string(ns))
}

func (d *Deployment) collection(ns namespace.Name, o ...options.Lister[options.CollectionOptions]) *mongo.Collection {
	return d.client.Database(ns.Database()).Collection(ns.Collection(), o...)
}

// local is a collection for reads that need not be exact.
func (d *Deployment) local(ns namespace.Name) *mongo.Collection {
	return d.collection(ns, options.Collection().SetReadConcern(readconcern.Local()))
}

// findOne leaves result alone if nothing matches.
func (d *Deployment) findOne(ctx context.Context, ns namespace.Name, filter bson.D, result any) error {
	ctx, cancel := context.WithTimeout(ctx, QueryTimeout)
	defer cancel()
	if err := d.local(ns).FindOne(ctx, filter).Decode(result); !errors.Is(err, mongo.ErrNoDocuments) {
		return err
	}
	return nil
}

// aggregate runs a pipeline that reads no collection.
func (d *Deployment) aggregate(ctx context.Context, database string, collation bson.Raw, stages bson.A) ([]bson.Raw, error) {
	ctx, cancel := context.WithTimeout(ctx, QueryTimeout)
	defer cancel()
	o := options.Aggregate().SetBatchSize(math.MaxInt32)
	if collation != nil {
		o.SetCustom(bson.M{"collation": collation})
	}
	found, err := d.client.Database(database, options.Database().SetReadConcern(readconcern.Local())).Aggregate(ctx, stages, o)
	if err != nil {
		return nil, err
	}
	documents, _, err := drain(ctx, found, 0)
	return documents, err
}
