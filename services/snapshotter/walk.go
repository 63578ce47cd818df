package snapshotter

import (
	"context"
	"errors"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/frame"
)

// firstLimit is how much of a first snapshot may wait in ROWS.
const firstLimit = 96 << 20

// walker reads one range, step by step.
type walker struct {
	*snapshotter
	bounds frame.Range
	topic  bus.Topic
	stride stride
	scan   *scanner
	room   bus.Gauge
	buffer []byte
	// narrowed says that an edit gave the collection a filter after the plan had promised all of it.
	narrowed bool
	// last is the range's last frame in ROWS, and header its header.
	last   bus.Span
	header frame.Rows
}

// walk reads a range from its last frame to its end.
func (s *snapshotter) walk(ctx context.Context, plan *frame.Plan, index int) (err error) {
	bounds := plan.Ranges[index]
	w := &walker{snapshotter: s, bounds: bounds, topic: bus.RangeTopic(s.job.ID, index), stride: newStride(s.Config.Snapshot, s.first(), s.rows.FrameSize())}
	w.narrowed = !plan.Partial && s.Config.Snapshot.Overrides[bounds.NS] != nil
	w.header.Place = frame.Place{Job: s.job.ID, Range: index}
	if err := w.locate(ctx); err != nil || w.header.End {
		return err
	}
	if w.scan, err = s.newScanner(ctx, bounds); err != nil {
		return err
	}
	w.room.Size = w.backlog
	for err == nil && !w.header.End {
		if err = w.awaitRoom(ctx); err == nil {
			err = w.step(ctx)
		}
		if errors.Is(err, bus.ErrFenced) { // the builder gave up waiting, or another replica has this range too
			w.stride.refused()
			err = w.locate(ctx)
		}
	}
	return err
}

func (w *walker) locate(ctx context.Context) error {
	entry, err := w.rows.Last(ctx, w.topic)
	if err == nil && entry.Data != nil {
		w.last = entry.Span
		w.header, _, err = frame.Open[frame.Rows](entry.Data)
	} else if err == nil && w.last.Last != 0 {
		err = bus.ErrFenced // the job is over, and its frames are gone
	}
	return err
}

// awaitRoom keeps a backfill within two steps of the builder, since live changes queue behind its rows.
func (w *walker) awaitRoom(ctx context.Context) error {
	if w.first() {
		return w.room.Admit(ctx, firstLimit, len(w.buffer))
	}
	_, err := bus.AwaitUnder(ctx, 2, func(ctx context.Context) (uint64, error) {
		earlier, _, err := w.stored(ctx)
		return earlier, err
	})
	return err
}

// backlog is the size of ROWS, or nothing if this range has only its last frame there. Last frames are never
// trimmed, so waiting for them alone would be for ever.
func (w *walker) backlog(ctx context.Context) (uint64, error) {
	earlier, bytes, err := w.stored(ctx)
	if earlier == 0 {
		return 0, err
	}
	return bytes, err
}

// stored counts the range's messages before its last frame, and the bytes of all ranges.
func (w *walker) stored(ctx context.Context) (earlier, bytes uint64, err error) {
	state, err := w.rows.State(ctx, w.topic)
	for _, messages := range state.Subjects {
		earlier = messages - min(messages, w.last.Last-w.last.First+1)
	}
	return earlier, state.Bytes, err
}

// step writes the range's next frame. In a backfill it first takes a place among the changes, and reads after that.
func (w *walker) step(ctx context.Context) error {
	began, next := time.Now(), frame.Rows{Place: w.header.Place}
	if !w.first() {
		hold := w.marker
		hold.Hold = &frame.Hold{After: w.last.Last, Place: next.Place, Patience: w.stride.patience}
		span, err := bus.AppendHeader(ctx, w.changes, bus.Frames, bus.Fence{}, hold)
		if err != nil {
			return err
		}
		next.Hold = span.Last
	}
	w.buffer = frame.Begin(w.buffer)
	switch {
	case next.Read && w.narrowed:
		next.End, next.Abandoned = true, w.bounds.NS
	case next.Read || w.bounds.NS == "":
		next.End = true
	case !w.Config.Selection.Includes(w.bounds.NS):
		next.End, next.Abandoned = true, w.bounds.NS
	default:
		if err := w.read(ctx, &next.Place); err != nil {
			return err
		}
	}
	data, err := frame.Seal(w.buffer, next)
	if err != nil {
		return err
	}
	span, err := w.rows.Append(ctx, w.topic, bus.AfterSubject(w.last.Last), data)
	if err != nil {
		return err
	}
	rows := int(next.Rows - w.header.Rows)
	w.Count(rows)
	w.stride.took(time.Since(began))
	w.buffer, w.last, w.header = data, span, next
	return nil
}

// read appends the rows of one stretch of keys to the frame, and moves the place past them.
func (w *walker) read(ctx context.Context, place *frame.Place) (err error) {
	if !w.first() || w.scan.after.IsZero() {
		if w.scan.after, err = w.mongo.Clock(ctx); err != nil {
			return err
		}
	}
	from := place.Next
	if from == nil {
		from = w.bounds.Min
	}
	var documents []bson.Raw
	if documents, place.Next, err = w.scan.stretch(ctx, from, w.stride.rows); err != nil {
		return err
	}
	place.Read = place.Next == nil
	w.stride.saw(documents)
	return w.scan.shape(ctx, documents, func(row *change.Change) {
		w.buffer = frame.AppendChange(w.buffer, row)
		place.Rows++
	})
}
