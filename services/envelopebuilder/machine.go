package envelopebuilder

import (
	"cmp"
	"time"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/envelope"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/namespace"
	"github.com/mongocdc/mongocdc/shared/page"
)

// Checkpoint is all that the builder remembers. It heads every frame in EVENTS, so output and state are stored in one
// write, and the last frame is all that a successor needs. Its JSON is a stored format.
type Checkpoint struct {
	frame.Events
	// Changes and Rows are the last sequences read in those streams.
	Changes uint64 `json:"changes"`
	Rows    uint64 `json:"rows,omitempty"`
	// Seq is the last event's.
	Seq uint64 `json:"seq"`

	cursor.Era
	// Watermark is how far each slot's changes have become events. Anything at or before it is a repeat.
	Watermark cursor.Positions `json:"watermark"`

	// Awaited is the first snapshot for which changes are being held back, Snapshot the one that has begun,
	// and Ended the last that is over.
	Awaited  cursor.JobID    `json:"awaited,omitempty"`
	Snapshot *Snapshot       `json:"snapshot,omitempty"`
	Ended    cursor.Finished `json:"ended,omitzero"`

	Transactions Transactions `json:"transactions,omitzero"`
}

// Output takes what the machine decides to deliver.
type Output interface {
	// Event delivers a change, or returns false if it announced it as skipped instead.
	Event(envelope.Event) (bool, error)
	Skipped(*change.Change)
	Notice(page.Notice)
	Begin(*Transaction)
	End(*Transaction)
}

// Machine decides what becomes of each frame: it drops repeats, numbers events, and places snapshots among changes.
// It does no I/O, and its whole state is its checkpoint and the running snapshot's plan.
type Machine struct {
	Checkpoint
	Plan *frame.Plan
	Out  Output
	// WithTransactions is provide.transaction.metadata.
	WithTransactions bool

	records  frame.ChangeReader
	change   change.Change
	position envelope.Position
}

// Enter takes the era of the next frame in CHANGES. If that sets Awaited, the frame must wait until it is zero again.
func (m *Machine) Enter(span bus.Span, header frame.Changes) error {
	if header.Epoch > m.Epoch {
		m.beginEpoch(header.Origin)
		m.Changes = span.First - 1 // whatever is missing of the old epoch lies within the gap
	}
	if span.First != m.Changes+1 {
		return bus.ErrHole
	}
	if header.Compare(m.Era) > 0 {
		m.Era = header.Era
	}
	return nil
}

func (m *Machine) beginEpoch(origin cursor.Origin) {
	m.endTransactions()
	m.endSnapshot(false)
	if origin.Gap != "" {
		to := origin.Start.Time()
		from := min(cmp.Or(m.Watermark.Oldest(cursor.AllSlots), origin.Start), origin.Start).Time()
		m.Out.Notice(page.Notice{Type: page.Gap, All: true, From: from.Format(time.RFC3339), To: to.Format(time.RFC3339), Reason: origin.Gap})
	}
	if origin.Onward == 0 || m.Epoch < origin.Onward {
		m.Watermark = nil
	}
	m.Watermark = m.Watermark.Advance(cursor.AllSlots, origin.Start)
	if origin.Snapshot > m.Ended.Job {
		m.Awaited, m.Rows = origin.Snapshot, 0 // its first frames may have been passed over while another was awaited
	}
}

// Apply takes a frame in CHANGES, after Enter and, for a hold, after its rows.
func (m *Machine) Apply(span bus.Span, header frame.Changes, records []byte) error {
	// A frame of an earlier era was read under settings that no longer hold. Its changes are read again.
	if header.Era == m.Era && !header.Slots.Empty() {
		if m.Watermark.Oldest(header.Slots) < header.From {
			return bus.ErrHole
		}
		for m.records.Reset(records); m.records.Next(&m.change); {
			if err := m.applyChange(&m.change, header.Slots); err != nil {
				return err
			}
		}
		if err := m.records.Err(); err != nil {
			return err
		}
		m.Watermark = m.Watermark.Advance(header.Slots, header.To)
		m.reach(header.To.ClusterTime())
	}
	m.Changes = span.Last
	return nil
}

func (m *Machine) applyChange(c *change.Change, slots cursor.Slots) error {
	isNew := func(ns namespace.Name) bool {
		slot := cursor.SlotOf(ns)
		return slots.Has(slot) && !m.Watermark.Of(slot).Covers(c.Token)
	}
	if c.Op != change.Drop && c.Op != change.Rename {
		if !isNew(c.NS) {
			return nil
		}
		m.reach(c.ClusterTime)
		return m.deliver(c)
	}
	// Each side of a rename is announced in its own collection's order, which may be two different readers'.
	notice := page.Notice{Type: page.Drop, Time: time.UnixMilli(envelope.SourceMillis(c)).UTC()}
	if (c.Op == change.Drop || c.FromSelected) && isNew(c.NS) {
		notice.Namespaces = append(notice.Namespaces, string(c.NS))
	}
	if c.Op == change.Rename {
		notice.Type, notice.From, notice.To = page.Rename, string(c.NS), string(c.To)
		if c.ToSelected && isNew(c.To) {
			notice.Namespaces = append(notice.Namespaces, string(c.To))
		}
	}
	if notice.Namespaces != nil {
		m.reach(c.ClusterTime)
		m.Out.Notice(notice)
	}
	return nil
}

// deliver gives a change or a row the next seq.
func (m *Machine) deliver(c *change.Change) error {
	if c.Op == change.Skip {
		m.Out.Skipped(c)
		return nil
	}
	delivered, err := m.Out.Event(envelope.Event{Change: c, Seq: m.Seq + 1, Transaction: m.join(c)})
	if delivered {
		m.Seq++
	}
	return err
}
