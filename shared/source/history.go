package source

import (
	"context"
	"errors"
	"time"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/listener"
)

// Remembers reports whether the oplog still reaches back to a token. Any user who can watch the selection may ask.
func (d *Deployment) Remembers(ctx context.Context, selection listener.Selection, start cursor.Token) (bool, error) {
	streams, err := d.Try(ctx, selection, Query{From: start.ClusterTime(), Await: time.Millisecond, Patience: 2 * time.Second})
	if err == nil {
		defer streams.Close(ctx)
		_, err = streams[0].Next(ctx) // the server looks at the oplog only now
	}
	switch {
	case IsHistoryLost(err):
		return false, nil
	case errors.Is(err, ErrSilent) || IsTooLarge(err): // it is reading
		return true, nil
	default:
		return err == nil, err
	}
}
