package control

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/envelope"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/page"
	"github.com/mongocdc/mongocdc/shared/source"
)

// A preview is made at each pause in typing, so it reads a few documents by the _id index, and never searches.
const (
	previewCollections = 5
	previewDocuments   = 100
	previewBatch       = 25
	previewBytes       = 2 << 20
)

// Preview is a real document as the event that its insert would be.
type Preview struct {
	Listener string `json:"listener"`
	// Event is nil if there is nothing to show, and Reason then says why.
	Event  *page.Event `json:"event,omitempty"`
	Reason string      `json:"reason,omitempty"`
	// Paths are the document's fields, as `fields` takes them.
	Paths []string `json:"paths,omitempty"`
}

// Preview shows one of the newest documents that a planned listener lets through. Counting sample up shows others.
func (c *Control) Preview(ctx context.Context, plan ListenerPlan, sample uint) (Preview, error) {
	config, mongo, err := c.plannedSource(ctx, plan)
	if err != nil {
		return Preview{}, err
	}
	defer mongo.Close()
	survey, err := mongo.Survey(ctx, config.Selection)
	if err != nil {
		return Preview{}, err
	}
	captured := source.Captured(survey, config.Selection)
	preview := Preview{Listener: plan.Name, Reason: "there is no document to show yet; insert one into a collection that the listener captures"}
	for i := range uint(min(len(captured), previewCollections)) {
		ns := captured[(sample+i)%uint(len(captured))]
		found, err := mongo.Find(ctx, source.Find{NS: ns, MaxBytes: previewBytes, Options: options.Find().
			SetSort(bson.D{{Key: "_id", Value: -1}}).SetLimit(previewDocuments).SetBatchSize(previewBatch)})
		if err != nil {
			return Preview{}, err
		} else if len(found.Documents) == 0 {
			continue
		}
		collection := survey[slices.IndexFunc(survey, func(c source.Collection) bool { return c.NS == ns })]
		inserts, stopped, err := asInserts(ctx, mongo, config, collection, found.Documents)
		if err != nil {
			return Preview{}, err
		} else if len(inserts) > 0 {
			return previewOf(config, inserts[sample/uint(len(captured))%uint(len(inserts))])
		}
		preview.Reason = fmt.Sprintf("none of the newest %d documents of %s gets through: %s", len(found.Documents), ns, stopped)
	}
	return preview, nil
}

func (c *Control) plannedSource(ctx context.Context, plan ListenerPlan) (*listener.Config, *source.Deployment, error) {
	if plan.Action == Unchanged {
		return c.Source(ctx, plan.stored.Value)
	}
	mongo, err := source.Connect(ctx, plan.connection, plan.config.Driver)
	return plan.config, mongo, err
}

// asInserts passes documents through `where` and the pipeline. If none is left, stopped says what took the last.
func asInserts(ctx context.Context, mongo *source.Deployment, config *listener.Config, collection source.Collection, documents []bson.Raw,
) (inserts []change.Change, stopped string, err error) {
	if config.Filter != nil {
		outcomes, err := mongo.Evaluate(ctx, source.Matching(collection, config.Filter), documents)
		if err != nil {
			return nil, "", err
		}
		var matching []bson.Raw
		for i, outcome := range outcomes {
			if outcome.Document != nil {
				matching = append(matching, documents[i])
			}
		}
		if documents = matching; len(documents) == 0 {
			return nil, whatStopped("`where`", outcomes), nil
		}
	}

	ns, now := collection.NS, time.Now()
	clock := bson.Timestamp{T: uint32(now.Unix()), I: 1}
	events, outcomes := make([]bson.Raw, len(documents)), make([]source.Outcome, len(documents))
	insert := source.Inserts(ns, clock, now.UnixMilli())
	for i, document := range documents {
		key, err := bson.Marshal(bson.D{{Key: "_id", Value: document.Lookup("_id")}})
		if err != nil {
			return nil, "", err
		}
		events[i] = insert(key, document)
		outcomes[i].Document = events[i]
	}
	if stages := config.Stages.ForRows(source.IndexField); stages != nil {
		if outcomes, err = mongo.Evaluate(ctx, source.Evaluation{Database: ns.Database(), Stages: stages}, events); err != nil {
			return nil, "", err
		}
	}
	for i, outcome := range outcomes {
		if outcome.Document != nil {
			after, _ := outcome.Document.Lookup("fullDocument").DocumentOK()
			inserts = append(inserts, change.Change{
				Op: change.Insert, NS: ns, Key: events[i].Lookup("documentKey").Document(), After: after, ClusterTime: clock, WallTime: now.UnixMilli(),
			})
		}
	}
	return inserts, whatStopped("the pipeline", outcomes), nil
}

func whatStopped(what string, outcomes []source.Outcome) string {
	if i := slices.IndexFunc(outcomes, func(o source.Outcome) bool { return o.Failure != "" }); i >= 0 {
		return what + " fails with " + outcomes[i].Failure
	}
	return what + " leaves them out"
}

func previewOf(config *listener.Config, insert change.Change) (Preview, error) {
	if err := config.Mask.NewMasker().Apply(&insert); err != nil {
		return Preview{}, err
	}
	preview := Preview{Listener: config.Name, Paths: appendPaths(nil, "after", insert.After, 1)}
	config.Envelope.Needs().Strip(&insert)
	writer, event := envelope.New(config.Envelope), envelope.Event{Change: &insert, Seq: 1, Now: time.Now()}
	text, _, err := writer.AppendEvent(nil, event)
	if err == nil {
		err = json.Unmarshal(text, &preview.Event)
	}
	if err == nil && config.Output == listener.OutputEvents {
		preview.Event.NS, preview.Event.TraceKey, preview.Event.DataURI = writer.Subject(insert.NS), "", ""
		preview.Event.Record, err = writer.AppendMessage(nil, event)
	}
	return preview, err
}

const (
	maxPaths     = 500
	maxPathDepth = 4
)

// appendPaths lists a document's fields. It goes through an array by its first item.
func appendPaths(paths []string, prefix string, document bson.Raw, depth int) []string {
	elements, _ := document.Elements() // what is malformed has no paths
	for _, element := range elements {
		if len(paths) == maxPaths {
			break
		}
		path, value := prefix+"."+element.Key(), element.Value()
		paths = append(paths, path)
		if array, ok := value.ArrayOK(); ok {
			value, _ = array.IndexErr(0)
		}
		if inner, ok := value.DocumentOK(); ok && depth < maxPathDepth {
			paths = appendPaths(paths, path, inner, depth+1)
		}
	}
	return paths
}
