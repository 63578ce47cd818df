package simulation

import (
	"slices"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/namespace"
)

// history is what was done to the listener, and so what its subscriber is owed.
type history struct {
	// selections has each generation's, from the first. inForce is the newest generation in CHANGES.
	selections []listener.Selection
	inForce    uint64
	// excused gives the number up to which a collection's changes may be missing, because an edit left it out.
	excused map[namespace.Name]int
	// whole are the collections that a copy will have right once the snapshots that are due have run.
	whole map[namespace.Name]bool
	// rewound says that the cursor was once moved back, so that changes after a gap may come again.
	rewound bool
}

func (h *history) noteListener(l settings, changes int) {
	if h.selections = append(h.selections, l.config.Selection); h.excused == nil {
		h.excused, h.whole = map[namespace.Name]int{}, map[namespace.Name]bool{}
	}
	h.excuseUnselected(changes)
	for _, ns := range selectable {
		h.whole[ns] = h.whole[ns] && l.config.Selection.Includes(ns)
	}
}

// excuseUnselected covers the changes so far, of each collection that a generation still at work leaves out.
func (h *history) excuseUnselected(changes int) {
	for _, selection := range h.since(h.inForce) {
		for _, ns := range selectable {
			if !selection.Includes(ns) {
				h.excused[ns] = changes
			}
		}
	}
}

func (h *history) since(generation uint64) []listener.Selection {
	return h.selections[max(generation, 1)-1:]
}

// mayDeliver reports whether a change was selected when it was made, or has been since.
func (h *history) mayDeliver(e oplogEntry, ns namespace.Name) bool {
	return slices.ContainsFunc(h.since(e.inForce), func(s listener.Selection) bool { return s.Includes(ns) })
}

// noteJobs takes note of the snapshots that a change to the cursor made due.
func (h *history) noteJobs(before, after cursor.Cursor) {
	for _, job := range after.Jobs {
		for _, ns := range selectable {
			_, named := h.selections[0].Named()
			// Without names, only a first snapshot tells a copy of a collection that went away unseen.
			all := job.Namespaces == nil && (named || job.ID == after.Origin.Snapshot)
			if job.ID > before.LastJob && (all || slices.Contains(job.Namespaces, ns)) && h.alwaysSelected(ns, after.Generation) {
				h.whole[ns] = true
			}
		}
	}
	h.rewound = h.rewound || after.Origin.Start < before.Origin.Start
}

func (h *history) alwaysSelected(ns namespace.Name, since uint64) bool {
	return !slices.ContainsFunc(h.since(since), func(s listener.Selection) bool { return !s.Includes(ns) })
}

// forgetCopy is for a command after which no copy is promised to be right.
func (h *history) forgetCopy() { clear(h.whole) }
