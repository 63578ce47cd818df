package envelope

import (
	"fmt"
	"strconv"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/extjson"
	"github.com/mongocdc/mongocdc/shared/fields"
)

// A slot is a member that a listener keeps.
type slot struct {
	*member
	// label is the member's name as JSON, with a comma before it and a colon after.
	label      string
	projection fields.Projection
	slots      []slot
}

// slotsFor picks the members that o keeps. Their paths in the envelope start with prefix.
func slotsFor(members []member, prefix string, o Options) []slot {
	var slots []slot
	for i := range members {
		m, path := &members[i], prefix+members[i].name
		if o.Fields.Writes(path) && (m.kind != extra || o.Format != Debezium) {
			slots = append(slots, slot{m, `,"` + m.name + `":`, o.Fields.Projection(path), slotsFor(m.parts, path+".", o)})
		}
	}
	return slots
}

// appendRecord appends the current event's record. Templates come first, as it narrows what the view shows.
func (w *Writer) appendRecord(dst []byte) (_ []byte, err error) {
	if w.keepsDelta {
		if w.view.delta, err = w.deltaEditor.Delta(w.view.delta, w.hidden); err != nil {
			return dst, fmt.Errorf("updateDescription: %w", err)
		}
	}
	return w.appendObject(dst, w.slots)
}

func (w *Writer) appendObject(dst []byte, slots []slot) (_ []byte, err error) {
	start := len(dst)
	for i := range slots {
		s := &slots[i]
		value := s.value(&w.view)
		if s.kind == extra && value.Type == 0 {
			continue
		}
		if dst, err = w.appendMember(append(dst, s.label...), s, value); err != nil {
			return dst, fmt.Errorf("%s: %w", s.name, err)
		}
	}
	if len(dst) == start {
		return append(dst, "{}"...), nil
	}
	dst[start] = '{' // in place of the first comma
	return append(dst, '}'), nil
}

func (w *Writer) appendMember(dst []byte, s *slot, value bson.RawValue) ([]byte, error) {
	switch {
	case s.kind == block:
		return w.appendSchema(dst, w.wholeSchema), nil
	case value.Type == 0:
		return append(dst, "null"...), nil
	case s.kind == group:
		return w.appendObject(dst, s.slots)
	case s.kind == image:
		doc, err := w.editor.Document(value.Value, s.projection)
		if err != nil {
			return dst, err
		}
		return w.dialects.image.AppendDocument(dst, doc)
	case s.kind == updates:
		doc, err := w.editor.UpdatedFields(value.Value, s.projection)
		if err != nil {
			return dst, err
		}
		return w.dialects.updatedFields.AppendDocument(dst, doc)
	case value.Type == bson.TypeInt64: // Debezium's ts_ns is a bare number, however large
		return strconv.AppendInt(dst, value.Int64(), 10), nil
	default:
		return extjson.Relaxed.AppendValue(dst, value)
	}
}
