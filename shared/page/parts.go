package page

import "encoding/json"

// Part is a member of an event that may be too large for a page, and the reference that then replaces it.
type Part struct {
	Value *json.RawMessage
	Ref   **Ref
}

// Parts are the event's key, document key and record.
func (e *Event) Parts() []Part {
	return []Part{{&e.Key, &e.KeyRef}, {&e.DocumentKey, &e.DocumentKeyRef}, {&e.Record, &e.RecordRef}}
}
