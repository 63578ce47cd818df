package source

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/namespace"
)

const codeBadValue = 2

// ShardKey is the fields of a collection's shard key. It may be nil for _id alone, and is nil if there is none, or if
// the user may not even list the collection's indexes.
func (d *Deployment) ShardKey(ctx context.Context, ns namespace.Name) ([]string, error) {
	h, err := d.hello(ctx)
	if err != nil || !h.sharded() {
		return nil, err
	}
	var entry struct {
		Key bson.D `bson:"key"`
	}
	if err = d.findOne(ctx, "config.collections", bson.D{{Key: "_id", Value: ns}}, &entry); IsUnauthorized(err) {
		entry.Key, err = d.deduceShardKey(ctx, ns)
	}
	if err != nil && !IsUnauthorized(err) && !IsRejection(err) {
		return nil, d.explain(err, "read the shard key of "+string(ns))
	}
	var fields []string
	for _, field := range entry.Key {
		fields = append(fields, field.Key)
	}
	return fields, nil
}

// deduceShardKey needs only the role read. A shard key is the start of some index, and on a sharded collection
// dataSize takes no other key pattern. On an unsharded one it takes any, so _id is tried first.
func (d *Deployment) deduceShardKey(ctx context.Context, ns namespace.Name) (bson.D, error) {
	ctx, cancel := context.WithTimeout(ctx, QueryTimeout)
	defer cancel()
	var indexes []struct {
		Key bson.D `bson:"key"`
	}
	list, err := d.local(ns).Indexes().List(ctx)
	if err == nil {
		err = list.All(ctx, &indexes)
	}
	if err != nil {
		return nil, err
	}
	patterns := []bson.D{ByID}
	for _, index := range indexes {
		for length := range index.Key {
			patterns = append(patterns, index.Key[:length+1])
		}
	}
	for _, pattern := range patterns {
		err := d.client.Database(ns.Database()).RunCommand(ctx, bson.D{
			{Key: "dataSize", Value: ns}, {Key: "keyPattern", Value: pattern}, {Key: "estimate", Value: true}, {Key: "maxObjects", Value: 1},
		}).Err()
		if err == nil {
			return pattern, nil
		} else if !hasCode(err, codeBadValue) {
			return nil, err
		}
	}
	return nil, nil
}
