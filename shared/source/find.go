package source

import (
	"cmp"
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

// Found is the result of a read.
type Found struct {
	Documents []bson.Raw
	Bytes     int
	// Cut says that MaxBytes ended the read, and there may be more.
	Cut bool
}

// Find does a read.
func (d *Deployment) Find(ctx context.Context, f Find) (found Found, err error) {
	ctx, cancel := context.WithTimeout(ctx, QueryTimeout)
	defer cancel()
	session, err := d.client.StartSession()
	if err != nil {
		return found, err
	}
	defer session.EndSession(ctx)
	if !f.After.IsZero() {
		if err := session.AdvanceOperationTime(&f.After); err != nil {
			return found, err
		}
	}
	if f.Filter == nil {
		f.Filter = bson.Raw{5, 0, 0, 0, 0}
	}
	ctx = mongo.NewSessionContext(ctx, session)
	results, err := d.collection(f.NS).Find(ctx, f.Filter, options.Find().SetBatchSize(math.MaxInt32), cmp.Or(f.Options, options.Find()))
	if err == nil {
		found, err = drain(ctx, results, f.MaxBytes)
	}
	return found, d.explain(err, "read "+string(f.NS))
}

// drain keeps the documents without copying them: the driver reads each reply into a buffer of its own.
func drain(ctx context.Context, results *mongo.Cursor, maxBytes int) (Found, error) {
	defer func() { _ = results.Close(ctx) }() // the server times it out otherwise
	found := Found{Documents: make([]bson.Raw, 0, results.RemainingBatchLength())}
	for !found.Cut && results.Next(ctx) {
		found.Documents = append(found.Documents, results.Current)
		found.Bytes += len(results.Current)
		found.Cut = maxBytes > 0 && found.Bytes >= maxBytes && results.RemainingBatchLength() == 0 && results.ID() != 0
	}
	return found, results.Err()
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
	var keys Found
	if err == nil {
		keys, err = drain(ctx, found, 0)
	}
	return keys.Documents, d.explain(err, "sample "+string(ns))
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
		o.SetCustom(bson.M{"collation": collation}) //nolint:staticcheck // SetCollation cannot say false where a locale defaults to true
	}
	found, err := d.client.Database(database, options.Database().SetReadConcern(readconcern.Local())).Aggregate(ctx, stages, o)
	if err != nil {
		return nil, err
	}
	results, err := drain(ctx, found, 0)
	return results.Documents, err
}
