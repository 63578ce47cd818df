package reader

import (
	"context"
	"fmt"
	"time"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/store"
)

// loseHistory deals with a cursor that could not be opened: it starts a new epoch with a snapshot where the mode
// allows, and otherwise fails with the way on.
func (r reader) loseHistory(ctx context.Context, tried cursor.Cursor) error {
	lostAt := tried.Positions.Oldest(r.Share.Slots)
	now, err := r.mongo.Now(ctx, r.Config.Selection)
	if err != nil {
		return err
	}
	lost := fmt.Sprintf("history lost: the oplog no longer reaches back to the cursor (%s), so changes since then, deletes among them, were missed",
		lostAt.Time().Format(time.RFC3339))
	var outrun bool
	_, err = r.Store.Cursors.Change(ctx, r.Key(), func(c *cursor.Cursor) error {
		switch outrun = c.Outrun || c.InFirstSnapshot(); {
		case c.Era != tried.Era || c.Positions.Oldest(r.Share.Slots) != lostAt:
			return cursor.ErrSuperseded
		case c.Outrun:
			return store.ErrUnchanged
		case outrun:
			c.Outrun = true
		case !r.Config.Snapshot.Mode.RecoversLostHistory():
			return fault.Mark(fault.Lasting, fmt.Errorf(
				"%s; run `mongocdc cursor reset %s` to go on from now, or set snapshot.mode: when_needed to reload the collections", lost, r.Spec.Name))
		default:
			c.SkipAhead(now, c.Cluster, cursor.GapHistoryLost, &cursor.Request{Reason: cursor.GapHistoryLost})
		}
		return nil
	})
	if err != nil {
		return err
	} else if outrun {
		return fault.Mark(fault.Lasting, fmt.Errorf(
			"%s, before the snapshot had finished; enlarge the oplog, then run `mongocdc cursor reset %s`", lost, r.Spec.Name))
	}
	r.Log.Warn("history lost; taking a new snapshot", "cursor", lostAt.Time())
	return cursor.ErrSuperseded
}
