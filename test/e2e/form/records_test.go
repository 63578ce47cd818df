package form_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestFieldsChooseWhatARecordHolds(t *testing.T) {
	db, cdc := start(t)
	long := strings.Repeat("x", 200) // MongoDB records an update as a replacement when that is shorter
	db.Insert("orders", doc(`{"_id": 1, "draft": true, "lines": [{"sku": "a", "cost": 1}, {"sku": "b", "cost": 2}], "log": ["`+long+`", "second"]}`))
	cases := map[string]struct{ fields, want string }{
		"parts":   {"[after.lines.sku, source.collection, op]", `{"after":{"lines":[{"sku":"a"},{"sku":"b"}]},"source":{"collection":"orders"},"op":"u"}`},
		"less":    {"-after.lines.cost, -after.log", `{"after":{"_id":1,"lines":[{"sku":"a"},{"sku":"b"}],"paid":true}}`},
		"delta":   {"[removedFields, updatedFields, truncatedArrays]", `{"removedFields":["draft"],"updatedFields":{"paid":true},"truncatedArrays":[{"field":"log","size":1}]}`},
		"missing": {"[payload.Before, transaction]", `{"before":null,"transaction":null}`},
	}
	for name, c := range cases {
		cdc.Apply(db.ListenerFile(name, "fields: "+c.fields))
	}
	everything := cdc.Listen(db, "everything", "fields: ['*', ts_us, ts_ns, schema]")

	db.Update("orders", 1, bson.A{doc(`{"$set": {"paid": true, "log": {"$slice": ["$log", 1]}}}`), doc(`{"$unset": "draft"}`)})

	for name, c := range cases {
		assert.Equal(t, c.want, record(cdc.NATS.Subscribe(name).Event()), name)
	}
	event := everything.Event()
	var members map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(event.Record, &members))
	require.Equal(t, []string{"after", "before", "op", "schema", "source", "transaction", "ts_ms", "ts_ns", "ts_us", "updateDescription"}, slices.Sorted(maps.Keys(members)))
	require.Equal(t, event.Field("ts_ms"), event.Field("ts_ns")[:13])
	require.Equal(t, `"everything.`+db.NS("orders")+`.Envelope"`, event.Field("schema.name"))
}

func TestFormats(t *testing.T) {
	db, cdc := start(t)
	const id = `665f1c2ab9e77a0001a4d2c3`
	const oid, big, price = `{"$oid":"` + id + `"}`, `{"$numberLong":"9007199254740993"}`, `{"$numberDecimal":"1.50"}`
	const relaxed = `{"_id":` + oid + `,"n":5,"big":` + big + `,"price":` + price + `,"at":{"$date":"2023-11-14T22:13:20.12Z"}}`
	formats := map[string]struct{ key, after string }{
		"relaxed":   {oid, relaxed},
		"canonical": {oid, `{"_id":` + oid + `,"n":{"$numberInt":"5"},"big":` + big + `,"price":` + price + `,"at":{"$date":{"$numberLong":"1700000000120"}}}`},
		"plain":     {`"` + id + `"`, `{"_id":"` + id + `","n":5,"big":"9007199254740993","price":"1.50","at":"2023-11-14T22:13:20.120Z"}`},
		"debezium": {oid, `"{\"_id\": {\"$oid\": \"` + id + `\"},\"n\": 5,\"big\": {\"$numberLong\": \"9007199254740993\"},` +
			`\"price\": {\"$numberDecimal\": \"1.50\"},\"at\": {\"$date\": 1700000000120}}"`},
	}
	for format := range formats {
		cdc.Apply(db.ListenerFile(format, "format: "+format))
	}

	db.Insert("orders", doc(relaxed))

	for format, want := range formats {
		event := cdc.NATS.Subscribe(format).Event()
		assert.Equal(t, want.key, string(event.Key), format)
		assert.Equal(t, want.after, event.Field("after"), format)
		assert.Equal(t, id, event.TraceKey, format)
	}
}

func TestTemplatesSeeTheWholeEventAndFailAlone(t *testing.T) {
	db, cdc := start(t)
	pages := cdc.Listen(db, "orders", "fields: op",
		`traceKeyTemplate: '{{#if region}}{{join "_" (uppercase record.region) record.after.number}}{{/if}}'`,
		`dataURITemplate: https://admin.example.com/{{{path}}}/{{region}}/{{_id}}?on={{dateFormat "YYYY/MM" placed}}`)

	db.Insert("orders",
		doc(`{"_id": 1, "region": "eu west", "number": 9007199254740993, "path": "a/b", "placed": {"$date": "2026-03-01T00:00:00Z"}}`),
		doc(`{"_id": 2, "region": "us", "number": 7, "placed": "not a date"}`))
	db.Update("orders", 2, doc(`{"$set": {"number": 8}}`))
	db.Delete("orders", 1)

	events := pages.Events(4)
	require.Equal(t, []string{"EU WEST_9007199254740993", "US_7", "US_8", "1"}, each(events, func(e testbed.Event) string { return e.TraceKey }))
	require.Equal(t, "https://admin.example.com/a/b/eu%20west/1?on=2026%2F03", events[0].DataURI)
	require.Empty(t, events[1].DataURI)
	require.Equal(t, `{"op":"c"}`, record(events[0]))
}

func TestApplyRefusesBadTemplatesAndFields(t *testing.T) {
	db, cdc := start(t)
	for line, want := range map[string]string{
		`traceKeyTemplate: '{{#if a}}b'`:          "traceKeyTemplate",
		`traceKeyTemplate: '{{jion "_" a b}}'`:    "join",
		`traceKeyTemplate: {{record.number}}`:     "quote",
		`dataURITemplate: '{{regexMatch a "("}}'`: "dataURITemplate",
		`fields: [afer]`:                          "after",
		`format: avro`:                            "canonical",
	} {
		result := cdc.TryApply(db.ListenerFile("orders", line))
		assert.NotZero(t, result.ExitCode, line)
		assert.Contains(t, result.Stderr, "line 7", line)
		assert.Contains(t, result.Stderr, want, line)
	}
}
