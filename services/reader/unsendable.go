package reader

import (
	"context"

	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/source"
)

// skipUnsendable has a query leave out the events so far that MongoDB cannot send, and returns a notice for each
// collection that has any. No stream can tell more about them than that they exist.
func (r reader) skipUnsendable(ctx context.Context, query *source.Query, survey []source.Collection) ([]change.Change, error) {
	probe := *query
	var err error
	if probe.SendableUntil, err = r.mongo.Clock(ctx); err != nil {
		return nil, err
	}
	collections, named := r.Config.Selection.Named()
	if !named {
		collections = source.Captured(survey, r.Config.Selection)
	}
	var skips []change.Change
	for _, ns := range collections {
		if !r.Share.Slots.Holds(ns) {
			continue
		}
		if found, err := r.mongo.HasUnsendable(ctx, ns, probe); err != nil {
			return nil, err
		} else if found {
			// The envelope-builder takes this token for a repeat only once it has passed all that is left out.
			skip := change.Change{NS: ns, Token: []byte(cursor.After(probe.SendableUntil)), ClusterTime: query.From}
			skip.Skip("a document's _id is so large that MongoDB cannot send its changes")
			skips, query.SendableUntil = append(skips, skip), probe.SendableUntil
		}
	}
	return skips, nil
}
