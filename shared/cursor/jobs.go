package cursor

import (
	"slices"

	"github.com/mongocdc/mongocdc/shared/namespace"
)

// JobID numbers a listener's snapshots from 1.
type JobID uint64

// Request asks for a snapshot.
type Request struct {
	// Namespaces is nil for everything that the listener captures.
	Namespaces []namespace.Name `json:"namespaces,omitempty"`
	// Filter narrows the rows: a query in mongosh syntax.
	Filter string `json:"filter,omitempty"`
	Reason string `json:"reason"`
}

// The reasons for a snapshot, as its notices give them.
const (
	ReasonInitial   = "initial"
	ReasonAdded     = "collection_added"
	ReasonReplaced  = "collection_replaced"
	ReasonMode      = "snapshot_mode"
	ReasonRequested = "requested"
)

// Job is a snapshot that is due.
type Job struct {
	ID JobID `json:"id"`
	Request
}

// Enqueue makes a snapshot due.
func (c *Cursor) Enqueue(request Request) JobID {
	c.LastJob++
	c.Jobs = append(c.Jobs, Job{c.LastJob, request})
	return c.LastJob
}

// Remove takes a job off the list, because it is finished or called off.
func (c *Cursor) Remove(id JobID) {
	c.Jobs = slices.DeleteFunc(slices.Clone(c.Jobs), func(job Job) bool { return job.ID == id })
}

// Finished is a snapshot that is over, with the number of its rows.
type Finished struct {
	Job  JobID  `json:"job"`
	Rows uint64 `json:"rows"`
}

// Finish takes a job off the list, and reports whether it was still there.
func (c *Cursor) Finish(finished Finished) bool {
	if c.Removed(finished.Job) {
		return false
	}
	c.Remove(finished.Job)
	c.Finished = finished
	return true
}

// Running is the job whose turn it is.
func (c Cursor) Running() (Job, bool) {
	if len(c.Jobs) == 0 {
		return Job{}, false
	}
	return c.Jobs[0], true
}

// Removed reports whether a job is known to be off the list. An out-of-date copy of the cursor may say no where
// the answer has become yes, but never the other way round.
func (c Cursor) Removed(id JobID) bool {
	return id <= c.LastJob && !slices.ContainsFunc(c.Jobs, func(job Job) bool { return job.ID == id })
}

// InFirstSnapshot reports whether changes are being held back for the epoch's first snapshot.
func (c Cursor) InFirstSnapshot() bool { return !c.Removed(c.Origin.Snapshot) }

// InBackfill reports whether rows are being put between live changes.
func (c Cursor) InBackfill() bool { return len(c.Jobs) > 0 && !c.InFirstSnapshot() }

// awaits reports whether a job that has not begun will read the collection whole.
func (c Cursor) awaits(ns namespace.Name) bool {
	return len(c.Jobs) > 1 && slices.ContainsFunc(c.Jobs[1:], func(job Job) bool {
		return job.Reason == ReasonReplaced && slices.Contains(job.Namespaces, ns)
	})
}
