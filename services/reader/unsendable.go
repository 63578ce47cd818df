package reader

import (
	"context"

	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/source"
)

// skipUnsendable has a query leave out the events so far that MongoDB cannot send, and returns a notice for each
// selected collection that has any. No stream can tell more about them than that they exist.
func (r reader) skipUnsendable(ctx context.Context, query *source.Query) ([]change.Change, error) {
	var err error
	if query.SendableUntil, err = r.mongo.Clock(ctx); err != nil {
		return nil, err
	}
	collections, named := r.Config.Selection.Named()
	if !named {
		survey, err := r.mongo.Survey(ctx, r.Config.Selection) // after the clock was read, so that none is missed
		if err != nil {
			return nil, err
		}
		collections = source.Captured(survey, r.Config.Selection)
	}
	var skips []change.Change
	for _, ns := range collections {
		if !r.Share.Slots.Holds(ns) {
			continue
		}
		if found, err := r.mongo.HasUnsendable(ctx, ns, *query); err != nil {
			return nil, err
		} else if found {
			// The envelope-builder takes this token for a repeat only once it has passed all that is left out.
			skip := change.Change{NS: ns, Token: []byte(cursor.After(query.SendableUntil)), ClusterTime: query.From}
			skip.Skip("a document's _id is so large that MongoDB cannot send its changes")
			skips = append(skips, skip)
		}
	}
	return skips, nil
}
