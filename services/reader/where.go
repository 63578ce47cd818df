package reader

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/namespace"
	"github.com/mongocdc/mongocdc/shared/source"
)

// where keeps a filtered copy right. MongoDB evaluates the filter, on the very images that the events carry.
type where struct {
	mongo  *source.Deployment
	filter bson.Raw
	// collections are kept for their collations, under which snapshots match too.
	collections map[namespace.Name]source.Collection
}

// apply drops inserts that do not match, and turns updates that leave the filter into deletes.
func (w *where) apply(ctx context.Context, events []event) error {
	if w.filter == nil {
		return nil
	}
	// written have an image from after the change, and known one from before it that decides whether they pass.
	var written, known []*event
	for i := range events {
		switch e := &events[i]; e.Op {
		case change.Insert, change.Update, change.Replace:
			// A document that has gone is not one that has left: its delete is still to come.
			switch {
			case e.originalAfter != nil:
				written = append(written, e)
			case e.originalBefore != nil:
				known = append(known, e)
			default:
				e.Delta = nil // nothing shows that its values are this listener's to see
			}
		case change.Drop, change.Rename:
			w.collections = nil
		}
	}
	outside, err := w.unmatched(ctx, written, func(e *event) bson.Raw { return e.originalAfter })
	if err != nil {
		return err
	}
	for _, e := range outside {
		if e.Op == change.Insert {
			e.Op = 0
		} else if e.Op, e.After, e.Delta = change.Leave, nil, nil; e.originalBefore != nil {
			known = append(known, e)
		}
	}
	neverInside, err := w.unmatched(ctx, known, func(e *event) bson.Raw { return e.originalBefore })
	for _, e := range neverInside {
		e.Op = 0
	}
	return err
}

// unmatched returns the events whose image does not match. One that the filter fails on is skipped instead.
func (w *where) unmatched(ctx context.Context, events []*event, image func(*event) bson.Raw) ([]*event, error) {
	groups := map[namespace.Name][]*event{}
	for _, e := range events {
		groups[e.NS] = append(groups[e.NS], e)
	}
	var unmatched []*event
	for ns, group := range groups {
		collection, err := w.describe(ctx, ns)
		if err != nil {
			return nil, err
		}
		images := make([]bson.Raw, len(group))
		for i, e := range group {
			images[i] = image(e)
		}
		outcomes, err := w.mongo.Evaluate(ctx, source.Matching(collection, w.filter), images)
		if err != nil {
			return nil, err
		}
		for i, outcome := range outcomes {
			if outcome.Failure != "" {
				group[i].Skip("`where` failed on it with " + outcome.Failure)
			} else if outcome.Document == nil {
				unmatched = append(unmatched, group[i])
			}
		}
	}
	return unmatched, nil
}

func (w *where) describe(ctx context.Context, ns namespace.Name) (source.Collection, error) {
	if collection, ok := w.collections[ns]; ok {
		return collection, nil
	}
	collection, err := w.mongo.Describe(ctx, ns)
	if w.collections == nil {
		w.collections = map[namespace.Name]source.Collection{}
	}
	w.collections[ns] = collection
	return collection, err
}
