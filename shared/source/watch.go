package source

import (
	"cmp"
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/listener"
)

// Watch opens the fewest streams that the user is allowed and that cover the collections. The caller closes them.
func (d *Deployment) Watch(ctx context.Context, coverage Coverage, query Query) (streams Streams, err error) {
	h, err := d.hello(ctx)
	if err != nil {
		return nil, err
	}
	for _, scopes := range coverage.choices {
		if len(scopes) > 1 {
			query.Await = min(cmp.Or(query.Await, mergedAwait), mergedAwait)
		}
		for _, scope := range scopes {
			s := &Stream{deployment: d, scope: scope, query: query, sharded: h.sharded(), oldTokens: h.WireVersion == wireVersion60, batchSize: 16}
			if filter := coverage.filter(scope); filter != nil {
				s.stages = bson.A{bson.D{{Key: "$match", Value: filter}}}
			}
			if !query.SendableUntil.IsZero() {
				s.stages = append(s.stages, sendableStages(query.SendableUntil)...)
			}
			for _, stage := range query.Stages {
				s.stages = append(s.stages, stage)
			}
			streams = append(streams, s)
			if err = s.open(ctx); err != nil {
				break
			}
		}
		if err == nil {
			return streams, nil
		}
		streams.Close(ctx)
		if streams = nil; !IsUnauthorized(err) {
			break
		}
	}
	return nil, err
}

// Now is a token after every change so far, and before every later one. It is taken from a real stream on the
// selection, which also shows that the user may have one.
func (d *Deployment) Now(ctx context.Context, selection listener.Selection) (cursor.Token, error) {
	streams, err := d.Try(ctx, selection, Query{})
	if err != nil {
		return "", err
	}
	defer streams.Close(ctx)
	return streams[0].Position(), nil
}

// Try opens streams on all of a selection.
func (d *Deployment) Try(ctx context.Context, selection listener.Selection, query Query) (Streams, error) {
	coverage, err := d.Cover(ctx, selection, cursor.AllSlots, nil)
	if err != nil {
		return nil, err
	}
	return d.Watch(ctx, coverage, query)
}

// Streams together cover a reader's collections.
type Streams []*Stream

// Close ends the streams.
func (streams Streams) Close(ctx context.Context) {
	for _, s := range streams {
		s.close(ctx)
	}
}
