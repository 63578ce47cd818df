package source

import (
	"context"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/namespace"
)

// Each fragment of a split event must leave room for three resume tokens, and a token spells the document's key in
// hex. So a large enough key makes an event that MongoDB cannot send in any way.
const (
	tokenBytesPerKeyByte = 6
	fragmentRoom         = 16<<20 + 6<<10
	maxSendableKey       = fragmentRoom / (tokenBytesPerKeyByte + 1)
)

// sendable is the conditions that an event meets if MongoDB can send it. The first is on the key alone, so the server
// applies it to the oplog, before it would fail to make the token.
func sendable() []bson.M {
	key := bson.M{"$bsonSize": bson.M{"_id": "$documentKey._id"}}
	image := bson.M{"$max": bson.A{0, bson.M{"$bsonSize": "$fullDocument"}, bson.M{"$bsonSize": "$fullDocumentBeforeChange"}}}
	fragment := bson.M{"$add": bson.A{bson.M{"$multiply": bson.A{tokenBytesPerKeyByte, key}}, image}}
	return []bson.M{
		{"$expr": bson.M{"$lte": bson.A{key, maxSendableKey}}},
		{"$expr": bson.M{"$lte": bson.A{fragment, fragmentRoom}}},
	}
}

// sendableStages leave out the events up to a time that MongoDB cannot send. A later one still ends the stream.
func sendableStages(until bson.Timestamp) (stages bson.A) {
	for _, condition := range sendable() {
		stages = append(stages, bson.M{"$match": bson.M{"$or": bson.A{bson.M{"clusterTime": bson.M{"$gt": until}}, condition}}})
	}
	return stages
}

// HasUnsendable reports whether a query's SendableUntil leaves out any of a collection's events.
func (d *Deployment) HasUnsendable(ctx context.Context, ns namespace.Name, query Query) (bool, error) {
	only, err := bson.Marshal(bson.M{"$match": bson.M{"$nor": bson.A{bson.M{"$and": sendable()}}}})
	if err != nil {
		return false, err
	}
	until := query.SendableUntil
	query.SendableUntil, query.Stages, query.Await = bson.Timestamp{}, []bson.Raw{only}, 10*time.Millisecond
	streams, err := d.Watch(ctx, coverNamed([]namespace.Name{ns}), query)
	if err != nil {
		return false, err
	}
	defer streams.Close(ctx)
	for batch := (Batch{}); err == nil && len(batch.Events) == 0; batch, err = streams[0].Next(ctx) {
		if !batch.Through.ClusterTime().Before(until) {
			return false, nil
		}
	}
	if err == nil || IsTooLarge(err) {
		return true, nil
	}
	return false, err
}
