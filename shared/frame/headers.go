package frame

import (
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/namespace"
)

// Changes heads a frame in CHANGES: for these slots, everything after From and up to To.
// With no slots it is a marker, which only announces its era, or a hold.
type Changes struct {
	cursor.Era
	Origin cursor.Origin `json:"origin"`
	Slots  cursor.Slots  `json:"slots,omitzero"`
	From   cursor.Token  `json:"from,omitempty"`
	To     cursor.Token  `json:"to,omitempty"`
	Hold   *Hold         `json:"hold,omitempty"`
}

// Marker is the header that announces a cursor's era.
func Marker(c cursor.Cursor) Changes { return Changes{Era: c.Era, Origin: c.Origin} }

// Hold keeps a place among the changes for the rows that a backfill is about to read.
type Hold struct {
	// After is the sequence of the range's last frame in ROWS, or zero; the rows will be the next frame.
	After uint64 `json:"after"`
	// Place is where that frame left the range.
	Place Place `json:"place"`
	// Patience is how long changes may wait for the rows.
	Patience time.Duration `json:"patience"`
}

// Place is how far one range of a snapshot has been read.
type Place struct {
	Job   cursor.JobID `json:"job"`
	Range int          `json:"range"`
	// Next is {_id: …}, the first key not yet read. It is nil at the start of the range.
	Next bson.Raw `json:"next,omitempty"`
	// Rows counts the range's rows so far, so that a missing frame is noticed.
	Rows uint64 `json:"rows,omitempty"`
	// Read says that the last key has been read. One more frame, without rows, then ends the range.
	Read bool `json:"read,omitempty"`
}

// Rows heads a frame in ROWS: a job's plan, or a step in one of its ranges.
type Rows struct {
	Place
	Plan *Plan `json:"plan,omitempty"`
	// Hold is the sequence in CHANGES of the hold that these rows belong at.
	Hold uint64 `json:"hold,omitempty"`
	// End marks a range's last frame.
	End bool `json:"end,omitempty"`
	// Abandoned names a collection that an edit removed before the range was read.
	Abandoned namespace.Name `json:"abandoned,omitempty"`
}

// Plan is how a snapshot is split up. It is written once, before any of its rows.
type Plan struct {
	Reason     string           `json:"reason"`
	Namespaces []namespace.Name `json:"namespaces"`
	// All says that the job covers everything that the listener captures.
	All bool `json:"all,omitempty"`
	// Partial says that a filter leaves out rows that a copy should keep.
	Partial bool `json:"partial,omitempty"`
	// Documents is MongoDB's estimate of their number.
	Documents uint64 `json:"documents"`
	// Ranges is never empty: a job with nothing to read has one range without a namespace.
	Ranges []Range `json:"ranges"`
}

// Range is a stretch of a collection's _id index, from Min up to but not including Max. A nil bound is open.
type Range struct {
	NS  namespace.Name `json:"ns,omitempty"`
	Min bson.Raw       `json:"min,omitempty"`
	Max bson.Raw       `json:"max,omitempty"`
}

// Events is the part of an EVENTS header that the batcher reads. The rest is the envelope-builder's checkpoint.
type Events struct {
	// Settings is the generation of the listener under which the frame was built.
	Settings uint64 `json:"settings"`
}
