package simulation

import (
	"errors"
	"slices"

	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/namespace"
)

// read is the reader: it publishes its slots' changes from the stored cursor on, and then merges its progress.
func read(t *task) {
	slots, selection := t.share.Slots, t.settings.config.Selection
	if slots.Empty() {
		return
	}
	stored := t.current()
	header := frame.Marker(stored)
	header.Slots, header.To = slots, stored.Positions.Oldest(slots)
	t.step()
	if header.To.ClusterTime().T <= t.mongo.lostThrough {
		loseHistory(t, stored)
	}
	isNew := func(ns namespace.Name, token cursor.Token) bool {
		return ns != "" && selection.Includes(ns) && slots.Holds(ns) && stored.Positions.Of(cursor.SlotOf(ns)) < token
	}
	progress := cursor.Progress{Era: stored.Era, Slots: slots}
	next := t.mongo.before(header.To.ClusterTime().T)
	more := func() bool { return next < len(t.mongo.oplog) }
	if !more() {
		t.publishChanges(t.process, frame.Marker(stored), nil) // stands for the frames that an idle server's no-ops bring
	}
	for {
		t.await(more)
		reply := t.mongo.oplog[next:min(next+1+t.IntN(8), len(t.mongo.oplog))]
		if reply[0].seconds() <= t.mongo.lostThrough {
			t.giveUp("its stream fell off the oplog")
		}
		next += len(reply)
		header.From, header.To = header.To, max(header.To, reply[len(reply)-1].token)
		if t.oneIn(2) {
			t.step() // the lookup may find newer documents
		}
		var records []byte
		for _, e := range reply {
			if !isNew(e.ns, e.token) && !isNew(e.to, e.token) {
				continue
			}
			c := t.changeOf(e)
			if records = frame.AppendChange(records, &c); c.ToSelected && slots.Holds(e.to) && t.broken != backfillReplaced {
				progress.Replaced = append(slices.Clip(progress.Replaced), cursor.Replacement{NS: e.to, Token: e.token})
			}
		}
		if progress.To = header.To; t.broken == mergeAfterPublishing {
			t.merge(progress)
		}
		t.publishChanges(t.process, header, records)
		t.merge(progress)
	}
}

// changeOf gives a change its number as its wall time, by which the subscriber knows it.
func (t *task) changeOf(e oplogEntry) change.Change {
	c := change.Change{Op: e.op, NS: e.ns, Token: []byte(e.token), Key: keyDocument(e.key), ClusterTime: e.token.ClusterTime(), WallTime: int64(e.number)}
	switch selection := t.settings.config.Selection; e.op {
	case change.Insert, change.Replace:
		c.After = document(e.key, e.number)
	case change.Update:
		c.After = document(e.key, t.mongo.collections[e.ns][e.key])
	case change.Rename:
		c.To, c.FromSelected, c.ToSelected = e.to, selection.Includes(e.ns), selection.Includes(e.to)
	}
	return c
}

func (t *task) merge(progress cursor.Progress) {
	t.background(func() {
		if t.broken == mergeWithinEra && progress.Era.Epoch == t.cursor.Epoch {
			progress.Era = t.cursor.Era
		}
		if err := t.changeCursor(func(c *cursor.Cursor) error { return c.Merge(progress) }); !errors.Is(err, cursor.ErrSuperseded) {
			must(err)
		}
	})
}

// loseHistory starts a new epoch, unless the stored cursor has moved since it was tried.
func loseHistory(t *task, tried cursor.Cursor) {
	t.await(func() bool { return !t.cursor.InFirstSnapshot() })
	now := t.mongo.now()
	t.editCursor(t.process, func(c *cursor.Cursor) {
		if c.Era == tried.Era && c.Positions.Oldest(t.share.Slots) == tried.Positions.Oldest(t.share.Slots) && !c.InFirstSnapshot() {
			c.SkipAhead(now, c.Cluster, cursor.GapHistoryLost, &cursor.Request{Reason: cursor.GapHistoryLost})
		}
	})
	t.giveUp("history is lost")
}
