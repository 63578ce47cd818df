package reader

import (
	"context"
	"fmt"
	"time"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/fault"
)

// loseHistory deals with a cursor that could not be opened: it starts a new epoch with a snapshot where the mode
// allows, and otherwise fails with the way on.
func (r reader) loseHistory(ctx context.Context, tried cursor.Cursor) error {
	lostAt := tried.Positions.Oldest(r.Share.Slots)
	now, err := r.mongo.Now(ctx, r.Config.Selection)
	if err != nil {
		return err
	}
	_, err = r.Store.Cursors.Change(ctx, r.Key(), func(c *cursor.Cursor) error {
		lost := fmt.Sprintf("history lost: the oplog no longer reaches back to the cursor (%s), so changes since then, deletes among them, were missed",
			lostAt.Time().Format(time.RFC3339))
		switch {
		case c.Era != tried.Era || c.Positions.Oldest(r.Share.Slots) != lostAt:
			return cursor.ErrSuperseded
		case c.InFirstSnapshot():
			// Another snapshot would most likely end the same way.
			return fault.Mark(fault.Lasting, fmt.Errorf(
				"%s, before the snapshot had finished; enlarge the oplog, then run `mongocdc cursor reset %s`", lost, r.Spec.Name))
		case !r.Config.Snapshot.Mode.RecoversLostHistory():
			return fault.Mark(fault.Lasting, fmt.Errorf(
				"%s; run `mongocdc cursor reset %s` to go on from now, or set snapshot.mode: when_needed to reload the collections", lost, r.Spec.Name))
		}
		c.SkipAhead(now, c.Cluster, cursor.GapHistoryLost, &cursor.Request{Reason: cursor.GapHistoryLost})
		return nil
	})
	if err != nil {
		return err
	}
	r.Log.Warn("history lost; taking a new snapshot", "cursor", lostAt.Time())
	return cursor.ErrSuperseded
}
