package testbed

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// Page is a message on a listener's subject. Here and below, Raw is the JSON as it arrived.
type Page struct {
	Listener string  `json:"listener"`
	Instance string  `json:"instance"`
	Page     uint64  `json:"page"`
	Events   []Event `json:"events"`
	Notice   *Notice `json:"notice"`

	Raw json.RawMessage `json:"-"`
	// Stored is when NATS stored the page.
	Stored time.Time `json:"-"`
}

// Event is a change or a snapshot row. A [Subscriber] fills in Key and Record from KeyRef and RecordRef.
type Event struct {
	Seq         uint64          `json:"seq"`
	Op          string          `json:"op"`
	NS          string          `json:"ns"`
	Key         json.RawMessage `json:"key"`
	KeyRef      *Ref            `json:"keyRef"`
	DocumentKey json.RawMessage `json:"documentKey"`
	Left        bool            `json:"left"`
	TraceKey    string          `json:"traceKey"`
	DataURI     string          `json:"dataURI"`
	Record      json.RawMessage `json:"record"`
	RecordRef   *Ref            `json:"recordRef"`
	RetryOf     string          `json:"retryOf"`

	Raw json.RawMessage `json:"-"`
}

// Ref names an object in a JetStream Object Store.
type Ref struct {
	Bucket string `json:"bucket"`
	Name   string `json:"name"`
	Bytes  int    `json:"bytes"`
}

// Notice ends a page.
type Notice struct {
	Type       string   `json:"type"`
	Namespaces []string `json:"namespaces"`
	All        bool     `json:"all"`
	From       string   `json:"from"`
	To         string   `json:"to"`
	Reason     string   `json:"reason"`
	FromSeq    uint64   `json:"fromSeq"`
	Complete   bool     `json:"complete"`
	Rows       uint64   `json:"rows"`

	Raw json.RawMessage `json:"-"`
	// AfterSeq is the seq of the last event before the notice.
	AfterSeq uint64 `json:"-"`
}

// UnmarshalJSON also keeps the text.
func (e *Event) UnmarshalJSON(text []byte) error {
	type fields Event
	e.Raw = append(e.Raw[:0], text...)
	return json.Unmarshal(text, (*fields)(e))
}

// UnmarshalJSON also keeps the text.
func (n *Notice) UnmarshalJSON(text []byte) error {
	type fields Notice
	n.Raw = append(n.Raw[:0], text...)
	return json.Unmarshal(text, (*fields)(n))
}

// String returns the event as it arrived.
func (e Event) String() string { return string(e.Raw) }

// Field returns the JSON at a path in the record, such as "after.status", or "" if there is none.
func (e Event) Field(path string) string {
	value := e.Record
	for name := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		if json.Unmarshal(value, &object) != nil {
			return ""
		}
		value = object[name]
	}
	return string(value)
}

// Decode reads the Extended JSON document at a path in the record, such as "after", as the driver would its BSON.
func (e Event) Decode(path string, document any) error {
	return bson.UnmarshalExtJSON([]byte(e.Field(path)), false, document)
}

// Summary is the op and key of each event, and the given fields of its record.
func Summary(events []Event, fields ...string) []string {
	lines := make([]string, len(events))
	for i, event := range events {
		lines[i] = fmt.Sprintf("%s %s", event.Op, event.Key)
		for _, field := range fields {
			lines[i] = strings.TrimSpace(lines[i] + " " + event.Field(field))
		}
	}
	return lines
}
