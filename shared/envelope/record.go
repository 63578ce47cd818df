package envelope

import (
	"encoding/binary"
	"fmt"
	"strconv"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/fields"
)

// A slot is a member that a listener keeps.
type slot struct {
	*member
	// label is the member's name as JSON, with a comma before it and a colon after; and then its value, if constant.
	label      string
	projection fields.Projection
	slots      []slot
}

// slotsFor picks the members that o keeps. Their paths in the envelope start with prefix.
func slotsFor(members []member, prefix string, o Options) []slot {
	var slots []slot
	for i := range members {
		m, path := &members[i], prefix+members[i].name
		if !o.Fields.Writes(path) || m.kind == extra && o.Format == Debezium {
			continue
		}
		label := []byte(`,"` + m.name + `":`)
		if m.kind == constant {
			label, _ = o.dialects().appendFixed(label, m.value(&view{options: &o})) // a string or null, which cannot fail
		}
		slots = append(slots, slot{m, string(label), o.Fields.Projection(path), slotsFor(m.parts, path+".", o)})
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
		switch s.kind {
		case constant:
			dst = append(dst, s.label...)
		case block:
			dst = w.appendSchema(append(dst, s.label...), w.wholeSchema)
		case fixed:
			dst, err = w.dialects.appendFixed(append(dst, s.label...), s.value(&w.view))
		default:
			dst, err = w.appendNested(dst, s)
		}
		if err != nil {
			return dst, fmt.Errorf("%s: %w", s.name, err)
		}
	}
	if len(dst) == start {
		return append(dst, "{}"...), nil
	}
	dst[start] = '{' // in place of the first comma
	return append(dst, '}'), nil
}

// appendNested appends a member, label and all, whose value is an object.
func (w *Writer) appendNested(dst []byte, s *slot) ([]byte, error) {
	value := s.value(&w.view)
	if s.kind == extra && value.Type == 0 {
		return dst, nil
	}
	dst = append(dst, s.label...)
	switch {
	case s.kind == extra || value.Type == 0:
		return w.dialects.appendFixed(dst, value)
	case s.kind == group:
		return w.appendObject(dst, s.slots)
	case s.kind == updates:
		doc, err := w.editor.UpdatedFields(value.Value, s.projection)
		if err != nil {
			return dst, err
		}
		return w.dialects.updatedFields.AppendDocument(dst, doc)
	default:
		doc, err := w.editor.Document(value.Value, s.projection)
		if err != nil {
			return dst, err
		}
		return w.dialects.image.AppendDocument(dst, doc)
	}
}

// appendFixed appends a value that has the same shape in every format.
func (d dialects) appendFixed(dst []byte, value bson.RawValue) ([]byte, error) {
	switch value.Type {
	case 0:
		return append(dst, "null"...), nil
	case bson.TypeInt64: // Debezium's ts_ns is a bare number, however large
		return strconv.AppendInt(dst, int64(binary.LittleEndian.Uint64(value.Value)), 10), nil
	default:
		return d.envelope.AppendValue(dst, value)
	}
}
