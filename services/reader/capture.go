package reader

import (
	"cmp"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/envelope"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/source"
)

const (
	afterField  = "fullDocument"
	beforeField = "fullDocumentBeforeChange"
	// Where the pipeline may reshape an image, these fields first note what it was: false if there was none, else
	// the image itself if `where` needs it, else true.
	originalAfterField  = "__mongocdcAfter"
	originalBeforeField = "__mongocdcBefore"
	// maxFragment is MongoDB's limit on one top-level field of a split event.
	maxFragment = 16 << 20
)

// capture is what to ask of MongoDB for a listener, and no more.
type capture struct {
	*listener.Config
	// keep is what goes into frames.
	keep envelope.Needs
	// after and before are the change stream's options. lookup has the reader fetch updated documents itself, a
	// batch at a time, where MongoDB would run a query for each.
	after, before options.FullDocument
	lookup        bool
	// stages are the user's.
	stages []bson.Raw
}

func planCapture(config *listener.Config) capture {
	c := capture{Config: config, keep: config.Envelope.Needs()}
	inspected := config.Filter != nil || config.Capture.SkipOver > 0
	switch piped := config.Stages.Uses(afterField); {
	case !config.Capture.After || !c.keep.After && !inspected && !piped:
	case config.Capture.PostImage:
		c.after = options.WhenAvailable // `required` would end the stream, even for events that nobody wants
	case piped:
		c.after = options.UpdateLookup
	default:
		c.lookup = true
	}
	if config.Capture.Before && (c.keep.Before || inspected || config.Stages.Uses(beforeField)) {
		c.before = options.WhenAvailable
	}

	var notes bson.D
	for _, image := range [][2]string{{afterField, originalAfterField}, {beforeField, originalBeforeField}} {
		if config.Stages.Reshapes(image[0]) {
			notes = append(notes, bson.E{Key: image[1], Value: original("$"+image[0], config.Filter != nil)})
		}
	}
	if notes != nil {
		c.stages = append(c.stages, stage("$set", notes))
	}
	c.stages = append(c.stages, config.Stages.ForStream(originalAfterField, originalBeforeField, source.IndexField)...)
	return c
}

func original(image string, whole bool) bson.D {
	if whole {
		return bson.D{{Key: "$ifNull", Value: bson.A{image, false}}}
	}
	return bson.D{{Key: "$eq", Value: bson.A{bson.D{{Key: "$type", Value: image}}, "object"}}}
}

// await is how long MongoDB holds a request while nothing changes. A long wait keeps idle listeners cheap and delays no
// change, but the end of a transaction is known only from the next reply.
func (c capture) await() time.Duration {
	if c.Envelope.Transactions {
		return cmp.Or(c.Capture.MaxAwait, time.Second)
	}
	return cmp.Or(c.Capture.MaxAwait, 3*time.Second)
}

func (c capture) query(start cursor.Token, approach approach) source.Query {
	query := source.Query{From: start.ClusterTime(), After: c.after, Before: c.before, Await: c.await(), Patience: approach.patience}
	query.Expanded = c.keep.Delta
	if skipped := c.skippedOperations(); skipped != nil {
		query.Stages = append(query.Stages, stage("$match", bson.D{{Key: "operationType", Value: bson.D{{Key: "$nin", Value: skipped}}}}))
	}
	if !approach.careful {
		query.Stages = append(query.Stages, c.stages...)
	}
	if approach.size >= withoutDelta {
		query.Stages = append(query.Stages, stage("$set", bson.D{{Key: "updateDescription", Value: bson.D{{Key: "$cond", Value: bson.A{
			bson.D{{Key: "$gt", Value: bson.A{bson.D{{Key: "$bsonSize", Value: "$updateDescription"}}, maxFragment}}},
			"$$REMOVE", "$updateDescription",
		}}}}}))
	}
	if approach.size != whole {
		query.Stages = append(query.Stages, stage("$changeStreamSplitLargeEvent", bson.D{}))
	}
	return query
}

func (c capture) skippedOperations() (operations []string) {
	if c.Capture.SkipInserts {
		operations = append(operations, "insert")
	}
	if c.Capture.SkipUpdates {
		operations = append(operations, "update", "replace")
	}
	if c.Capture.SkipDeletes {
		operations = append(operations, "delete")
	}
	return operations
}

func stage(name string, argument bson.D) bson.Raw {
	raw, err := bson.Marshal(argument)
	if err != nil {
		panic(err) // only constants of this file are marshalled
	}
	return bson.Raw(bsoncore.NewDocumentBuilder().AppendDocument(name, raw).Build())
}
