package envelopebuilder

import (
	"slices"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/namespace"
	"github.com/mongocdc/mongocdc/shared/page"
)

// Snapshot is the state of the snapshot that has begun.
type Snapshot struct {
	Job     cursor.JobID `json:"job"`
	FromSeq uint64       `json:"fromSeq"`
	// Rows counts those seen. Ranges counts those ended, and Written the rows that they claim.
	Rows    uint64 `json:"rows"`
	Ranges  int    `json:"ranges"`
	Written uint64 `json:"written"`
	// Abandoned are the collections that an edit removed on the way.
	Abandoned []namespace.Name `json:"abandoned,omitempty"`
	// Untrimmed gives, by range, the sequence before which its frames are consumed but may still be stored.
	Untrimmed map[int]uint64 `json:"untrimmed,omitempty"`
}

// pass says that a range's frames before the given one are consumed.
func (s *Snapshot) pass(index int, span bus.Span) {
	if s.Untrimmed == nil {
		s.Untrimmed = map[int]uint64{}
	}
	s.Untrimmed[index] = max(s.Untrimmed[index], span.First)
}

// Running reports whether a job is the one that has begun.
func (m *Machine) Running(job cursor.JobID) bool { return m.Snapshot != nil && m.Snapshot.Job == job }

// Heeds reports whether a frame in CHANGES is a hold at which to stop for rows.
func (m *Machine) Heeds(header frame.Changes) bool {
	return header.Hold != nil && header.Epoch == m.Epoch && header.Hold.Place.Job > m.Ended.Job &&
		(m.Snapshot == nil || header.Hold.Place.Job >= m.Snapshot.Job)
}

// Begin starts a snapshot. Jobs run in turn, so one that is still running was called off.
func (m *Machine) Begin(job cursor.JobID, plan *frame.Plan) {
	m.endSnapshot(false)
	m.Snapshot, m.Plan = &Snapshot{Job: job, FromSeq: m.Seq + 1}, plan
	m.Out.Notice(m.snapshotNotice(page.SnapshotStarted))
}

// FirstRows takes the next frame in ROWS while a first snapshot is awaited.
func (m *Machine) FirstRows(span bus.Span, header frame.Rows, records []byte) error {
	switch {
	case header.Job != m.Awaited: // a late write to a job that is over
	case (header.Plan != nil) == m.Running(header.Job): // a second plan, or rows without one
		return bus.ErrHole
	case header.Plan != nil:
		m.Begin(header.Job, header.Plan)
	default:
		if err := m.takeRows(span, header, records); err != nil {
			return err
		}
	}
	m.Rows = span.Last
	return nil
}

// HeldRows takes the frame in ROWS that follows the one named by the hold at sequence hold. Rows that were read for
// another hold belong there, and not here.
func (m *Machine) HeldRows(hold uint64, span bus.Span, header frame.Rows, records []byte) error {
	if header.Hold != hold {
		m.Snapshot.pass(header.Range, span) // or the range could wait for ever for room that its own frames take
		return nil
	}
	return m.takeRows(span, header, records)
}

func (m *Machine) takeRows(span bus.Span, header frame.Rows, records []byte) error {
	s := m.Snapshot
	for m.records.Reset(records); m.records.Next(&m.change); s.Rows++ {
		if err := m.deliver(&m.change); err != nil {
			return err
		}
	}
	s.pass(header.Range, span)
	if err := m.records.Err(); err != nil || !header.End {
		return err
	}
	if header.Abandoned != "" && !slices.Contains(s.Abandoned, header.Abandoned) {
		s.Abandoned = append(s.Abandoned, header.Abandoned)
	}
	s.Written += header.Rows
	if s.Ranges++; s.Ranges < len(m.Plan.Ranges) {
		return nil
	} else if s.Written != s.Rows {
		return bus.ErrHole
	}
	m.endSnapshot(true)
	return nil
}

// Heed ends a snapshot that the cursor no longer lists: it was cancelled, or the cursor was reset.
func (m *Machine) Heed(c cursor.Cursor) {
	if m.Snapshot != nil && c.Removed(m.Snapshot.Job) {
		m.endSnapshot(false)
	}
	if m.Awaited != 0 && c.Removed(m.Awaited) {
		m.Ended, m.Awaited = cursor.Finished{Job: m.Awaited}, 0
	}
}

func (m *Machine) endSnapshot(whole bool) {
	s := m.Snapshot
	if s == nil {
		return
	}
	notice, complete := m.snapshotNotice(page.SnapshotFinished), whole && !m.Plan.Partial
	notice.Complete, notice.Rows = &complete, &s.Rows
	m.Out.Notice(notice)
	m.Ended, m.Snapshot, m.Plan = cursor.Finished{Job: s.Job, Rows: s.Rows}, nil, nil
	if m.Awaited == s.Job {
		m.Awaited = 0
	}
}

func (m *Machine) snapshotNotice(kind page.NoticeType) page.Notice {
	notice := page.Notice{Type: kind, Namespaces: []string{}, Reason: m.Plan.Reason, FromSeq: m.Snapshot.FromSeq}
	notice.All = m.Plan.All && m.Snapshot.Abandoned == nil
	for _, ns := range m.Plan.Namespaces {
		if !slices.Contains(m.Snapshot.Abandoned, ns) {
			notice.Namespaces = append(notice.Namespaces, string(ns))
		}
	}
	return notice
}
