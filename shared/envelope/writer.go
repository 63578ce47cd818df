package envelope

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/extjson"
	"github.com/mongocdc/mongocdc/shared/fields"
	"github.com/mongocdc/mongocdc/shared/namespace"
	"github.com/mongocdc/mongocdc/shared/template"
)

const (
	// MaxTraceKey is the most bytes in a trace key. A longer one is cut, and ends with a hash of the whole.
	MaxTraceKey = 1024
	// MaxDataURI is the most bytes in a data URI. A longer one is left out.
	MaxDataURI = 8 << 10
)

// Event is a change to one document, with its place among a listener's events.
type Event struct {
	Change *change.Change
	Seq    uint64
	// Now becomes ts_ms, ts_us and ts_ns.
	Now time.Time
	// Transaction is nil outside a transaction.
	Transaction *Position
}

// Position is an event's place in its transaction. Both orders count from 1.
type Position struct {
	ID                          string
	TotalOrder, CollectionOrder uint64
}

// Span is the bytes from Start up to End.
type Span struct{ Start, End int }

// Spans locate the values of an event's members in the slice that AppendEvent returned, so that an oversized one can
// be moved elsewhere. DocumentKey is zero when the event has none. Record is the event's last member.
type Spans struct{ Key, DocumentKey, Record Span }

// Writer writes one listener's events. Each goroutine needs its own.
type Writer struct {
	options  Options
	dialects dialects
	slots    []slot
	// hidden is what `fields` excludes from after.
	hidden     fields.Projection
	keepsDelta bool
	// keptSchema and wholeSchema are the schema nodes of this listener's record, and of Debezium's.
	keptSchema, wholeSchema string

	view                view
	editor, deltaEditor fields.Editor
	// text holds a trace key or a data URI before it is escaped.
	text     []byte
	subjects map[namespace.Name]string
}

// New returns a Writer for a listener's options.
func New(o Options) *Writer {
	everything, _ := fields.ParseSelection([]string{"*"})
	w := &Writer{
		options:     o,
		dialects:    o.dialects(),
		slots:       slotsFor(envelopeMembers, "", o),
		hidden:      o.Fields.Hidden(),
		keepsDelta:  o.Fields.Keeps("updateDescription"),
		wholeSchema: schemaOf(slotsFor(envelopeMembers, "", Options{Fields: everything})),
		subjects:    map[namespace.Name]string{},
	}
	w.keptSchema, w.view.options = schemaOf(w.slots), &w.options
	return w
}

// AppendEvent appends the JSON of a page.Event. Only malformed BSON is an error, and then dst is returned at its
// original length.
func (w *Writer) AppendEvent(dst []byte, e Event) ([]byte, Spans, error) {
	out, spans, err := w.appendEvent(dst, e)
	if err != nil {
		return dst, Spans{}, err
	}
	return out, spans, nil
}

func (w *Writer) appendEvent(dst []byte, e Event) (_ []byte, spans Spans, err error) {
	c := e.Change
	w.view.reset(e)
	dst = strconv.AppendUint(append(dst, `{"seq":`...), e.Seq, 10)
	dst = append(append(dst, `,"op":"`...), c.Op.Letter())
	dst = extjson.AppendString(append(dst, `","ns":`...), c.NS)

	dst = append(dst, `,"key":`...)
	spans.Key.Start = len(dst)
	if dst, err = w.AppendKey(dst, c); err != nil {
		return dst, spans, err
	}
	spans.Key.End = len(dst)
	if dst, spans.DocumentKey, err = w.appendDocumentKey(dst, c); err != nil {
		return dst, spans, fmt.Errorf("documentKey: %w", err)
	}
	if c.Op == change.Leave {
		dst = append(dst, `,"left":true`...)
	}

	dst = extjson.AppendString(append(dst, `,"traceKey":`...), w.traceKey())
	if w.render(w.options.DataURI) && len(w.text) <= MaxDataURI {
		dst = extjson.AppendString(append(dst, `,"dataURI":`...), w.text)
	}

	dst = append(dst, `,"record":`...)
	spans.Record.Start = len(dst)
	dst, err = w.appendRecord(dst)
	spans.Record.End = len(dst)
	return append(dst, '}'), spans, err
}

// AppendKey appends an event's `key`: the document's _id, or null if it has none.
func (w *Writer) AppendKey(dst []byte, c *change.Change) ([]byte, error) {
	id := fields.Lookup(c.Key, "_id")
	if id.Type == 0 {
		return append(dst, "null"...), nil
	}
	dst, err := w.dialects.key.AppendValue(dst, id)
	if err != nil {
		return dst, fmt.Errorf("key: %w", err)
	}
	return dst, nil
}

// appendDocumentKey appends the documentKey member, if any of a shard key is left after the exclusions.
func (w *Writer) appendDocumentKey(dst []byte, c *change.Change) ([]byte, Span, error) {
	key, err := w.editor.Key(c.Key, w.hidden)
	if err != nil || !fields.HasShardKey(key) {
		return dst, Span{}, err
	}
	dst = append(dst, `,"documentKey":`...)
	start := len(dst)
	dst, err = w.dialects.key.AppendDocument(dst, key)
	return dst, Span{start, len(dst)}, err
}

// render fills w.text from t, and reports whether that gave anything.
func (w *Writer) render(t *template.Template) bool {
	if t == nil {
		return false
	}
	var err error
	w.text, err = t.Append(w.text[:0], &w.view)
	return err == nil && len(bytes.TrimSpace(w.text)) > 0
}

func (w *Writer) traceKey() []byte {
	if !w.render(w.options.TraceKey) {
		w.text, _ = extjson.AppendText(w.text[:0], w.view.id()) // fails only without an _id, which leaves it empty
	}
	return bounded(w.text)
}

// bounded cuts a trace key to MaxTraceKey bytes, in place. Different keys stay different, because an error resolves
// itself on a later event with the same key.
func bounded(key []byte) []byte {
	if len(key) <= MaxTraceKey {
		return key
	}
	const hashBytes = 16
	sum := sha256.Sum256(key)
	cut := MaxTraceKey - 1 - 2*hashBytes
	for cut > 0 && !utf8.RuneStart(key[cut]) {
		cut--
	}
	return hex.AppendEncode(append(key[:cut], '~'), sum[:hashBytes])
}
