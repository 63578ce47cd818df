package envelope_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/envelope"
	"github.com/mongocdc/mongocdc/shared/fields"
	"github.com/mongocdc/mongocdc/shared/page"
	"github.com/mongocdc/mongocdc/shared/template"
)

var now = time.Unix(1700000000, 456789012)

func doc(t testing.TB, json string) bson.Raw {
	t.Helper()
	var raw bson.Raw
	require.NoError(t, bson.UnmarshalExtJSON([]byte(json), false, &raw))
	return raw
}

// options keeps the space-separated fields.
func options(t testing.TB, entries string) envelope.Options {
	t.Helper()
	selection, faults := fields.ParseSelection(strings.Fields(entries))
	require.Empty(t, faults)
	return envelope.Options{Fields: selection, Version: "1.0", Topics: envelope.Topics{Prefix: "shop"}}
}

func compile(t testing.TB, source string, escaping template.Escaping) *template.Template {
	t.Helper()
	compiled, err := template.Compile(source, escaping)
	require.NoError(t, err)
	return compiled
}

func update(t testing.TB) *change.Change {
	return &change.Change{
		Op: change.Update, NS: "app.users", Key: doc(t, `{"_id":{"$oid":"596e275826f08b2730779e1f"}}`),
		After:       doc(t, `{"n":{"$numberLong":"7"},"tags":["a","b"]}`),
		Delta:       doc(t, `{"updatedFields":{"n":{"$numberLong":"7"},"tags":["a","b"]},"removedFields":[],"truncatedArrays":[]}`),
		ClusterTime: bson.Timestamp{T: 1700000000, I: 3}, WallTime: 1700000000123,
	}
}

func inTransaction(t testing.TB, c *change.Change) envelope.Event {
	c.Session, c.TxnNumber = doc(t, `{"id":{"$binary":{"base64":"AQI=","subType":"00"}}}`), 9
	position := &envelope.Position{ID: envelope.TransactionID(c), TotalOrder: 2, CollectionOrder: 1}
	return envelope.Event{Change: c, Seq: 1, Now: now, Transaction: position}
}

// write returns an event's JSON, having checked it against page.Event and its spans.
func write(t *testing.T, o envelope.Options, e envelope.Event) (string, page.Event) {
	t.Helper()
	const earlier = "earlier,"
	out, spans, err := envelope.New(o).AppendEvent([]byte(earlier), e)
	require.NoError(t, err)
	text, ok := strings.CutPrefix(string(out), earlier)
	require.True(t, ok)

	var event page.Event
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	require.NoError(t, decoder.Decode(&event), text)
	require.Equal(t, string(event.Key), string(out[spans.Key.Start:spans.Key.End]))
	require.Equal(t, string(event.DocumentKey), string(out[spans.DocumentKey.Start:spans.DocumentKey.End]))
	require.Equal(t, string(event.Record), string(out[spans.Record.Start:spans.Record.End]))
	require.Equal(t, "}", string(out[spans.Record.End:]))
	return text, event
}

func event(t *testing.T, o envelope.Options, c *change.Change) page.Event {
	t.Helper()
	_, event := write(t, o, envelope.Event{Change: c, Seq: 1, Now: now})
	return event
}

func TestDefaultEvent(t *testing.T) {
	text, _ := write(t, envelope.Options{}, envelope.Event{Change: update(t), Seq: 4001})
	require.Equal(t, `{"seq":4001,"op":"u","ns":"app.users","key":{"$oid":"596e275826f08b2730779e1f"},`+
		`"traceKey":"596e275826f08b2730779e1f","record":{"after":{"n":7,"tags":["a","b"]}}}`, text)
}

func TestEventWithEveryMember(t *testing.T) {
	c, o := update(t), options(t, "after op updateDescription")
	c.Op, c.NS, c.Key = change.Leave, `app.a"b`, doc(t, `{"region":"e u","_id":5}`)
	o.DataURI = compile(t, "https://example.com/{{region}}/{{key}}", template.URL)
	text, _ := write(t, o, envelope.Event{Change: c, Seq: 2})
	require.Equal(t, `{"seq":2,"op":"d","ns":"app.a\"b","key":5,"documentKey":{"region":"e u","_id":5},"left":true,"traceKey":"5",`+
		`"dataURI":"https://example.com/e%20u/5","record":{"after":null,"updateDescription":null,"op":"d"}}`, text)
}

func TestDebeziumEnvelope(t *testing.T) {
	o := options(t, "*")
	o.Format = envelope.Debezium
	got := event(t, o, update(t))
	require.Equal(t, `{"$oid":"596e275826f08b2730779e1f"}`, string(got.Key))
	require.Equal(t, `{"before":null,"after":"{\"n\": {\"$numberLong\": \"7\"},\"tags\": [\"a\",\"b\"]}",`+
		`"updateDescription":{"removedFields":null,"updatedFields":"{\"n\": 7, \"tags\": [\"a\", \"b\"]}","truncatedArrays":null},`+
		`"source":{"version":"1.0","connector":"mongodb","name":"shop","ts_ms":1700000000123,"snapshot":"false","db":"app",`+
		`"sequence":null,"ts_us":1700000000123000,"ts_ns":1700000000123000000,"collection":"users","ord":3,"lsid":null,`+
		`"txnNumber":null,"wallTime":1700000000123},"op":"u","ts_ms":1700000000456,"transaction":null}`, string(got.Record))
}

func TestFormats(t *testing.T) {
	const oid = `{"$oid":"596e275826f08b2730779e1f"}`
	for _, tc := range []struct {
		format                    envelope.Format
		mode                      envelope.Serialization
		key, after, updatedFields string
	}{
		{envelope.Relaxed, "", oid, `{"n":7}`, `{"n":7}`},
		{envelope.Canonical, "", oid, `{"n":{"$numberLong":"7"}}`, `{"n":{"$numberLong":"7"}}`},
		{envelope.Plain, envelope.SerializationStrict, `"596e275826f08b2730779e1f"`, `{"n":7}`, `{"n":7}`},
		{envelope.Debezium, envelope.SerializationLegacy, oid, `"{\"n\": {\"$numberLong\": \"7\"}}"`, `"{\"n\": 7}"`},
		{envelope.Debezium, envelope.SerializationRelaxed, oid, `"{\"n\": 7}"`, `"{\"n\": 7}"`},
		{envelope.Debezium, envelope.SerializationStrict, oid, `"{\"n\": {\"$numberLong\": \"7\"}}"`, `"{\"n\": {\"$numberLong\": \"7\"}}"`},
		{envelope.Debezium, envelope.SerializationExtended, oid, `"{\"n\": {\"$numberLong\": \"7\"}}"`, `"{\"n\": {\"$numberLong\": \"7\"}}"`},
	} {
		o := options(t, "after.n updatedFields.n")
		o.Format, o.Serialization = tc.format, tc.mode
		got := event(t, o, update(t))
		require.Equal(t, tc.key, string(got.Key))
		require.Equal(t, `{"after":`+tc.after+`,"updatedFields":`+tc.updatedFields+`}`, string(got.Record))
	}
}

func TestFields(t *testing.T) {
	c := update(t)
	c.Before = doc(t, `{"n":6,"tags":[]}`)
	c.Delta = doc(t, `{"updatedFields":{"a.0.x":1,"n":7},"removedFields":["old","n.x"],`+
		`"truncatedArrays":[{"field":"tags","newSize":2}],"disambiguatedPaths":{"a.0.x":["a","0","x"]}}`)
	for entries, want := range map[string]string{
		"-after":                           `{}`,
		"op ts_ns ts_us before":            `{"before":{"n":6,"tags":[]},"op":"u","ts_us":1700000000456789,"ts_ns":1700000000456789012}`,
		"truncatedArrays removedFields":    `{"removedFields":["old","n.x"],"truncatedArrays":[{"field":"tags","size":2}]}`,
		"updatedFields.a.x":                `{"updatedFields":{"a.0.x":1}}`,
		"source.ord source.db transaction": `{"source":{"db":"app","ord":3},"transaction":null}`,
		"updateDescription -removedFields -truncatedArrays -updatedFields.n": `{"updateDescription":{"updatedFields":{"a.0.x":1},` +
			`"disambiguatedPaths":{"a.0.x":["a","0","x"]}}}`,
		"before updateDescription -after.n -after.tags -after.a": `{"before":{},` +
			`"updateDescription":{"removedFields":["old"],"updatedFields":{},"truncatedArrays":null}}`,
	} {
		require.Equal(t, want, string(event(t, options(t, entries), c).Record), entries)
	}
}

func TestOperations(t *testing.T) {
	o := options(t, "op updatedFields source.snapshot source.ord source.wallTime")
	for op, want := range map[change.Op]string{
		change.Snapshot: `{"updatedFields":null,"source":{"snapshot":"true","ord":-1,"wallTime":null},"op":"r"}`,
		change.Backfill: `{"updatedFields":null,"source":{"snapshot":"incremental","ord":-1,"wallTime":null},"op":"r"}`,
		change.Replace:  `{"updatedFields":null,"source":{"snapshot":"false","ord":3,"wallTime":1700000000123},"op":"u"}`,
	} {
		c := update(t)
		c.Op, c.Delta = op, nil
		require.Equal(t, want, string(event(t, o, c).Record))
	}
}

func TestTransaction(t *testing.T) {
	const lsid = `"{\"id\": {\"$binary\": \"AQI=\",\"$type\": \"00\"}}`
	o, e := options(t, "source.lsid source.txnNumber transaction"), inTransaction(t, update(t))
	_, got := write(t, o, e)
	require.Equal(t, `{"source":{"lsid":`+lsid+`","txnNumber":9},"transaction":null}`, string(got.Record))
	o.Transactions = true
	_, got = write(t, o, e)
	require.Contains(t, string(got.Record), `"transaction":{"id":`+lsid+`:9","total_order":2,"data_collection_order":1}}`)
	require.Empty(t, envelope.TransactionID(update(t)))
}

func TestExcludedShardKeyStaysOut(t *testing.T) {
	c := update(t)
	c.Key = doc(t, `{"home.zip":1,"region":2,"_id":3}`)
	require.Equal(t, `{"region":2,"_id":3}`, string(event(t, options(t, "-after.home -after._id"), c).DocumentKey))
	require.Nil(t, event(t, options(t, "-after.home.zip -after.region"), c).DocumentKey)
}

func TestTemplateScope(t *testing.T) {
	c := update(t)
	c.Key = doc(t, `{"home.zip":"z","_id":{"n":5}}`)
	c.After = doc(t, `{"a":123,"b":456,"key":"own","source":{"channel":"web"},"items":[{"sku":"s"}]}`)
	c.Before = doc(t, `{"a":1}`)
	c.Delta = doc(t, `{"updatedFields":{"x.y":{"z":2}},"truncatedArrays":[{"field":"items","newSize":1}]}`)
	traceKey := func(source string) string {
		o := options(t, "op updatedFields -after.a -after.x")
		o.TraceKey = compile(t, source, template.Verbatim)
		return event(t, o, c).TraceKey
	}
	for source, want := range map[string]string{
		`{{record.after.a}} {{record.a}} {{a}} {{after.a}} {{before.a}}`: "123 123 123 123 1",
		`{{join "_" record.a record.b}}`:                                 "123_456",
		`{{op}} {{ns}} {{key.n}} {{record.key}} {{_id.n}} {{ts_ms}}`:     "u app.users 5 own 5 1700000000456",
		`{{source.db}} {{record.source.channel}} {{items.[0].sku}}`:      "app web s",
		`{{updateDescription.updatedFields.x.y.z}} {{truncatedArrays}}`:  `2 [{"field":"items","size":1}]`,
		`{{updateDescription}}`:                                          `{"removedFields":null,"updatedFields":{"x.y":{"z":2}},"truncatedArrays":[{"field":"items","size":1}]}`,
		`{{home.zip}}`:                                                   "z",
		`{{missing}} {{transaction.id}}`:                                 `{"n":5}`,
	} {
		require.Equal(t, want, traceKey(source), source)
	}
	c.Op, c.After, c.Delta = change.Delete, nil, nil
	require.Equal(t, "1", traceKey("{{a}}"))
}

func TestLongTraceKeysStayDistinct(t *testing.T) {
	o, keys := options(t, ""), map[string]bool{}
	o.DataURI = compile(t, "https://example.com/{{key}}", template.URL)
	for _, end := range []string{"a", "b"} {
		c := update(t)
		c.Key = doc(t, `{"_id":"`+strings.Repeat("é", 2000)+end+`"}`)
		got := event(t, o, c)
		require.LessOrEqual(t, len(got.TraceKey), envelope.MaxTraceKey)
		require.NotContains(t, got.TraceKey, string(utf8.RuneError))
		require.Empty(t, got.DataURI)
		keys[got.TraceKey] = true
	}
	require.Len(t, keys, 2)
}

func TestNeeds(t *testing.T) {
	for _, tc := range []struct {
		entries, template string
		want              envelope.Needs
	}{
		{"", "x", envelope.Needs{After: true}},
		{"* -before", "x", envelope.Needs{After: true, Delta: true}},
		{"op", "{{key}}{{record._id}}{{source.db}}{{ns}}", envelope.Needs{}},
		{"op", "{{record.before.a}}", envelope.Needs{Before: true}},
		{"op", "{{updatedFields.a}}", envelope.Needs{Delta: true}},
		{"removedFields", "{{status}}", envelope.Needs{After: true, Before: true, Delta: true}},
	} {
		o := options(t, tc.entries)
		o.DataURI = compile(t, tc.template, template.URL)
		require.Equal(t, tc.want, o.Needs(), tc)
	}
}

func TestMalformedBSONLeavesTheBufferAsItWas(t *testing.T) {
	c, w := update(t), envelope.New(envelope.Options{})
	c.After = c.After[:len(c.After)-3]
	out, _, err := w.AppendEvent([]byte("earlier"), envelope.Event{Change: c})
	require.ErrorContains(t, err, "after: ")
	require.Equal(t, "earlier", string(out))
	out, err = w.AppendMessage(out, envelope.Event{Change: c})
	require.Error(t, err)
	require.Equal(t, "earlier", string(out))
}
