// Package cursor is a listener's place in MongoDB's history, and the rules by which it moves.
//
// Collections hash to slots, and each slot has its own token, so any reader can take over any collection.
// Everything here is pure; shared/store keeps cursors in NATS and changes them by compare-and-swap.
package cursor

import (
	"cmp"
	"errors"
	"slices"

	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/namespace"
)

// ErrSuperseded refuses progress that was made before an edit or a reset.
var ErrSuperseded = fault.Mark(fault.Stale, errors.New("the listener was edited or reset"))

// Era fences off work done under earlier settings. Both numbers only rise.
type Era struct {
	// Epoch counts the times that the cursor was placed: its creation, and each reset.
	Epoch uint64 `json:"epoch"`
	// Generation counts the listener's edits.
	Generation uint64 `json:"generation"`
}

// Compare orders two eras of one listener.
func (e Era) Compare(other Era) int {
	return cmp.Or(cmp.Compare(e.Epoch, other.Epoch), cmp.Compare(e.Generation, other.Generation))
}

// Origin is how an epoch began.
type Origin struct {
	Start Token `json:"start"`
	// Snapshot is the job whose rows come before all of the epoch's changes, or zero.
	Snapshot JobID `json:"snapshot,omitempty"`
	// Gap is why the epoch does not join the one before; it is empty for the first.
	Gap string `json:"gap,omitempty"`
	// Onward is the earliest epoch since which the cursor has only skipped ahead, or zero. What those epochs
	// delivered after Start, before they were fenced off, is not delivered again.
	Onward uint64 `json:"onward,omitempty"`
}

// The reasons for a gap.
const (
	GapReset       = "cursor_reset"
	GapHistoryLost = "history_lost"
)

// Cursor is everything that a listener remembers of its source. Its JSON is a stored format.
type Cursor struct {
	Era
	Origin    Origin    `json:"origin"`
	Positions Positions `json:"positions"`
	Cluster   Cluster   `json:"cluster"`
	// Jobs are the snapshots that are due. They run one at a time, in this order.
	Jobs    []Job `json:"jobs,omitempty"`
	LastJob JobID `json:"lastJob,omitempty"`
	// Finished is the last snapshot that ran to its end.
	Finished Finished `json:"finished,omitzero"`
	// Outrun says that history was lost during the epoch's first snapshot. Another would most likely end the same way.
	Outrun bool `json:"outrun,omitempty"`
}

// Place starts a new epoch at start, with a first snapshot if one is given. Snapshots that were due are called off.
func (c *Cursor) Place(start Token, cluster Cluster, gap string, snapshot *Request) {
	c.Epoch++
	c.Origin = Origin{Start: start, Gap: gap}
	c.Positions = Positions{{AllSlots, start}}
	c.Cluster = cluster
	c.Jobs, c.Outrun = nil, false
	if snapshot != nil {
		c.Origin.Snapshot = c.Enqueue(*snapshot)
	}
}

// SkipAhead is Place at the present moment, which readers of the old epoch may pass before they hear of it.
func (c *Cursor) SkipAhead(now Token, cluster Cluster, gap string, snapshot *Request) {
	since, ahead := cmp.Or(c.Origin.Onward, c.Epoch), c.Cluster.Same(cluster) && c.Origin.Start <= now
	if c.Place(now, cluster, gap, snapshot); ahead {
		c.Origin.Onward = since
	}
}

// Align brings the cursor up to a listener's generation, with the backfill that this generation asks for.
// Doing it twice does nothing.
func (c *Cursor) Align(generation uint64, backfill *Request) {
	if c.Generation >= generation {
		return
	}
	c.Generation = generation
	if backfill != nil {
		c.Enqueue(*backfill)
	}
}

// Progress is what a reader has safely published.
type Progress struct {
	Era   Era
	Slots Slots
	To    Token
	// Replaced are the collections that a rename replaced on the way, which need a backfill.
	Replaced []Replacement
}

// Replacement is a rename onto a captured collection.
type Replacement struct {
	NS    namespace.Name
	Token Token
}

// Merge records a reader's progress. A backfill becomes due in the very step that passes its rename, so it is
// neither lost nor doubled when readers crash or overlap.
func (c *Cursor) Merge(p Progress) error {
	if p.Era != c.Era {
		return ErrSuperseded
	}
	var replaced []namespace.Name
	for _, r := range p.Replaced {
		passed := c.Positions.Of(SlotOf(r.NS)) < r.Token && r.Token <= p.To
		if passed && !c.awaits(r.NS) && !slices.Contains(replaced, r.NS) {
			replaced = append(replaced, r.NS)
		}
	}
	if len(replaced) > 0 {
		c.Enqueue(Request{Namespaces: replaced, Reason: ReasonReplaced})
	}
	c.Positions = c.Positions.Advance(p.Slots, p.To)
	return nil
}

// Oldest is the token of the slot that is furthest behind.
func (c Cursor) Oldest() Token { return c.Positions.Oldest(AllSlots) }
