package envelope

import (
	"strconv"
	"time"

	"github.com/mongocdc/mongocdc/shared/extjson"
	"github.com/mongocdc/mongocdc/shared/namespace"
)

// Count is the number of a transaction's events in one collection.
type Count struct {
	NS     namespace.Name `json:"ns"`
	Events uint64         `json:"events"`
}

// Header is one header of a NATS message.
type Header struct{ Name, Value string }

// Headers are Debezium's context headers, which go on each change's message; nil unless ContextHeaders is set.
// The values are JSON strings, as Debezium Server's converter leaves them, and have a schema if payloads do.
func (o Options) Headers(runID string) []Header {
	if !o.ContextHeaders {
		return nil
	}
	header := func(name, value string) Header {
		text := extjson.AppendString(o.openWrapper(nil, `{`+requiredString+`}`), value)
		return Header{"__debezium.context." + name, string(o.closeWrapper(text))}
	}
	return []Header{
		header("connectorLogicalName", o.Topics.Prefix), header("taskId", "0"),
		header("connectorName", connector), header("runId", runID),
	}
}

// AppendMessage appends the payload of a change's message under `output: events`: its record alone. On an error,
// it returns dst at its original length.
func (w *Writer) AppendMessage(dst []byte, e Event) ([]byte, error) {
	w.view.reset(e)
	out := dst
	if w.options.Schemas {
		out = append(w.appendSchema(append(out, schemaLabel...), w.keptSchema), payloadLabel...)
	}
	out, err := w.appendRecord(out)
	if err != nil {
		return dst, err
	}
	return w.options.closeWrapper(out), nil
}

// AppendBegin appends the message that comes before a transaction's first event.
func (w *Writer) AppendBegin(dst []byte, id string, tsMillis int64) []byte {
	dst = append(w.options.openWrapper(dst, markerSchema), `{"status":"BEGIN","id":`...)
	dst = append(extjson.AppendString(dst, id), `,"event_count":null,"data_collections":null,`...)
	return w.closeWithTime(dst, tsMillis)
}

// AppendEnd appends the message that follows a transaction's last event.
func (w *Writer) AppendEnd(dst []byte, id string, tsMillis int64, counts []Count) []byte {
	w.view.arena = w.view.arena[:0]
	var total uint64
	for _, count := range counts {
		total += count.Events
	}
	dst = append(w.options.openWrapper(dst, markerSchema), `{"status":"END","id":`...)
	dst = append(extjson.AppendString(dst, id), `,"event_count":`...)
	dst = append(strconv.AppendUint(dst, total, 10), `,"data_collections":[`...)
	for i, count := range counts {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst, _ = w.dialects.appendFixed(append(dst, `{"data_collection":`...), w.view.text(string(count.NS))) // a string cannot fail
		dst = append(strconv.AppendUint(append(dst, `,"event_count":`...), count.Events, 10), '}')
	}
	return w.closeWithTime(append(dst, "],"...), tsMillis)
}

// AppendHeartbeat appends a heartbeat message.
func (w *Writer) AppendHeartbeat(dst []byte, now time.Time) []byte {
	return w.closeWithTime(append(w.options.openWrapper(dst, heartbeatSchema), '{'), now.UnixMilli())
}

const schemaLabel, payloadLabel = `{"schema":`, `,"payload":`

func (o *Options) openWrapper(dst []byte, schema string) []byte {
	if !o.Schemas {
		return dst
	}
	return append(append(append(dst, schemaLabel...), schema...), payloadLabel...)
}

func (o *Options) closeWrapper(dst []byte) []byte {
	if !o.Schemas {
		return dst
	}
	return append(dst, '}')
}

func (w *Writer) closeWithTime(dst []byte, tsMillis int64) []byte {
	dst = strconv.AppendInt(append(dst, `"ts_ms":`...), tsMillis, 10)
	return w.options.closeWrapper(append(dst, '}'))
}
