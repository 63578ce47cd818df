package simulation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/fleet"
	"github.com/mongocdc/mongocdc/shared/frame"
)

// rowsLimit is how many bytes may wait in ROWS. A single frame can pass it, as one of the largest documents does.
const rowsLimit = 150

// snapshotRun is a snapshotter's work on one job.
type snapshotRun struct {
	*task
	job    cursor.Job
	marker frame.Changes
}

func snapshot(t *task) {
	stored := t.current()
	s := snapshotRun{task: t, marker: frame.Marker(stored)}
	if s.job, _ = stored.Running(); s.job.ID != t.share.Job {
		t.superseded()
	}
	proposed := s.propose()
	t.publishChanges(t.process, s.marker, nil)
	plan := s.agree(proposed)
	hand := fleet.Hand{Members: strings.Fields(t.share.Peers)}
	for index := range plan.Ranges {
		hand.Items = append(hand.Items, fleet.Item{Key: fmt.Sprint(s.job.ID, "/", index), Weight: 1})
	}
	for index, owner := range fleet.Deal(hand)[0] {
		if owner == t.name {
			s.walk(index, plan.Ranges[index])
		}
	}
}

func (s snapshotRun) first() bool { return s.job.ID == s.marker.Origin.Snapshot }

// propose plans the job from the collections that exist now.
func (s snapshotRun) propose() *frame.Plan {
	selection, existing := s.settings.config.Selection, s.mongo.existing()
	// Changes flow until a backfill's first hold, so what its survey did not find may have been delivered by then.
	surveyHolds := s.first() || s.broken == distrustSurvey
	plan := &frame.Plan{Reason: s.job.Reason, All: s.job.Namespaces == nil && surveyHolds}
	candidates := s.job.Namespaces
	if named, ok := selection.Named(); candidates == nil && ok {
		candidates = named
	} else if candidates == nil {
		candidates = existing
	}
	for _, ns := range candidates {
		if !selection.Includes(ns) {
			continue
		}
		if plan.Namespaces = append(plan.Namespaces, ns); surveyHolds && !slices.Contains(existing, ns) {
			continue
		}
		if split := keyDocument(s.Int32N(keyCount)); s.oneIn(3) {
			plan.Ranges = append(plan.Ranges, frame.Range{NS: ns, Max: split}, frame.Range{NS: ns, Min: split})
		} else {
			plan.Ranges = append(plan.Ranges, frame.Range{NS: ns})
		}
	}
	if plan.Ranges == nil {
		plan.Ranges = []frame.Range{{}}
	}
	return plan
}

// agree returns the job's stored plan. The first replica to write one decides it for all.
func (s snapshotRun) agree(proposed *frame.Plan) *frame.Plan {
	topic := bus.PlanTopic(s.job.ID)
	if stored := s.rows.newest(topic); stored.Last != 0 {
		return stored.header.Plan
	}
	if _, stored := s.publishRows(s.process, topic, 0, frame.Rows{Place: frame.Place{Job: s.job.ID}, Plan: proposed}, nil); !stored {
		s.giveUp("another plan came first")
	}
	return proposed
}

// walk reads a range from its last frame to its end.
func (s snapshotRun) walk(index int, bounds frame.Range) {
	topic := bus.RangeTopic(s.job.ID, index)
	last := entry[frame.Rows]{header: frame.Rows{Place: frame.Place{Job: s.job.ID, Range: index}}}
	locate := func() {
		s.step()
		if found := s.rows.newest(topic); found.Last != 0 {
			last = found
		} else if last.Last != 0 {
			s.giveUp("the job's frames are gone")
		}
	}
	for locate(); !last.header.End; {
		s.await(func() bool { return s.hasRoom(topic) })
		next := frame.Rows{Place: last.header.Place}
		var records []byte
		if s.broken == readAfterHold {
			records = s.stretch(bounds, &next)
		}
		if !s.first() {
			hold := s.marker
			hold.Hold = &frame.Hold{After: last.Last, Place: last.header.Place}
			next.Hold = s.publishChanges(s.process, hold, nil).Last
		}
		if s.broken != readAfterHold {
			s.step()
			records = s.stretch(bounds, &next)
		}
		if span, stored := s.publishRows(s.process, topic, last.Last, next, records); stored {
			last.Span, last.header = span, next
		} else {
			locate()
		}
	}
}

// hasRoom lets a range go on if ROWS is under its limit, or has nothing of the range but its last frame.
func (s snapshotRun) hasRoom(topic bus.Topic) bool {
	bytes, own := 0, 0
	for i := range s.rows.entries {
		if bytes += len(s.rows.entries[i].records); s.rows.entries[i].topic == topic {
			own++
		}
	}
	return bytes < rowsLimit || own <= 1
}

// stretch reads the rows of the next few keys, and moves the header past them.
func (s snapshotRun) stretch(bounds frame.Range, next *frame.Rows) (records []byte) {
	if next.End = next.Read || bounds.NS == ""; next.End {
		return nil
	} else if !s.settings.config.Selection.Includes(bounds.NS) {
		next.End, next.Abandoned = true, bounds.NS
		return nil
	}
	op := change.Backfill
	if s.first() {
		op = change.Snapshot
	}
	key, end := keyIn(next.Next, keyIn(bounds.Min, 0)), keyIn(bounds.Max, keyCount)
	for stop := min(end, key+2+s.Int32N(keyCount)); key < stop; key++ {
		if after := document(key, s.mongo.collections[bounds.NS][key]); after != nil {
			records = frame.AppendChange(records, &change.Change{Op: op, NS: bounds.NS, Key: keyDocument(key), After: after})
			next.Rows++
		}
	}
	next.Next, next.Read = keyDocument(key), key == end
	return records
}
