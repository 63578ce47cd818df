package envelope_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/envelope"
	"github.com/mongocdc/mongocdc/shared/namespace"
)

func TestMarkersAndHeartbeats(t *testing.T) {
	w := envelope.New(envelope.Options{})
	require.Equal(t, `{"status":"BEGIN","id":"\"s\":1","event_count":null,"data_collections":null,"ts_ms":5}`, string(w.AppendBegin(nil, `"s":1`, 5)))
	require.Equal(t, `{"status":"END","id":"t","event_count":3,"data_collections":[{"data_collection":"d.a","event_count":1},`+
		`{"data_collection":"d.b","event_count":2}],"ts_ms":6}`,
		string(w.AppendEnd(nil, "t", 6, []envelope.Count{{NS: "d.a", Events: 1}, {NS: "d.b", Events: 2}})))
	require.Equal(t, `{"ts_ms":1700000000456}`, string(w.AppendHeartbeat(nil, now)))
}

type schema struct {
	Field, Name string
	Fields      []schema
}

// requireDescribes checks that a schema lists exactly the members of an object, at every depth.
func requireDescribes(t *testing.T, s schema, payload json.RawMessage) {
	t.Helper()
	var members map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(payload, &members))
	require.Len(t, members, len(s.Fields))
	for _, field := range s.Fields {
		require.Contains(t, members, field.Field)
		if field.Fields != nil {
			requireDescribes(t, field, members[field.Field])
		}
	}
}

func TestSchemasDescribeTheirPayloads(t *testing.T) {
	for _, entries := range []string{"*", "after source.db updatedFields ts_us"} {
		o := options(t, entries)
		o.Format, o.Transactions = envelope.Debezium, true
		messages := func() [][]byte {
			w := envelope.New(o)
			message, err := w.AppendMessage(nil, inTransaction(t, update(t)))
			require.NoError(t, err)
			return [][]byte{message, w.AppendBegin(nil, "t", 1), w.AppendEnd(nil, "t", 1, nil), w.AppendHeartbeat(nil, now)}
		}
		bare := messages()
		o.Schemas = true
		for i, message := range messages() {
			var wrapped struct {
				Schema  schema
				Payload json.RawMessage
			}
			require.NoError(t, json.Unmarshal(message, &wrapped), string(message))
			require.Equal(t, string(bare[i]), string(wrapped.Payload))
			requireDescribes(t, wrapped.Schema, wrapped.Payload)
		}
	}
}

func TestSchemaField(t *testing.T) {
	var record struct{ Schema schema }
	require.NoError(t, json.Unmarshal(event(t, options(t, "schema"), update(t)).Record, &record))
	require.Equal(t, "shop.app.users.Envelope", record.Schema.Name)
	require.Len(t, record.Schema.Fields, 7)
}

func TestSubject(t *testing.T) {
	w := envelope.New(options(t, ""))
	for ns, want := range map[namespace.Name]string{
		"app.fs.files":  "shop.app.fs.files",
		"app.a b*>é😀-_": "shop.app.a_b_____-_",
		"app.a..b.":     "shop.app.a._.b._",
		namespace.Join("app", strings.Repeat("x", 250)): "shop.app." + strings.Repeat("x", 240),
	} {
		require.Equal(t, want, w.Subject(ns))
	}
}

func TestSubjectsCoverEachMessageOnce(t *testing.T) {
	require.Equal(t, []string{"shop.>", "__debezium-heartbeat.shop"}, envelope.Topics{Prefix: "shop"}.Subjects())
	require.Equal(t, "shop.transaction", envelope.Topics{Prefix: "shop"}.TransactionSubject())
	for _, topics := range []envelope.Topics{
		{}, {Prefix: ".a..b."}, {Prefix: strings.Repeat("p", 300)}, {Prefix: "a", HeartbeatPrefix: "a"},
		{Prefix: "a", HeartbeatName: "a"}, {Prefix: "a", HeartbeatName: "a.*", Transaction: "> "},
	} {
		w := envelope.New(envelope.Options{Topics: topics})
		for _, subject := range []string{w.Subject("d.*.>..\r\n"), topics.TransactionSubject(), topics.HeartbeatSubject()} {
			require.True(t, server.IsValidPublishSubject(subject), subject)
			matches := 0
			for _, filter := range topics.Subjects() {
				if server.SubjectsCollide(filter, subject) {
					matches++
				}
			}
			require.Equal(t, 1, matches, subject)
		}
	}
}

func TestHeaders(t *testing.T) {
	o := options(t, "")
	require.Nil(t, o.Headers("run"))
	o.ContextHeaders = true
	require.Len(t, o.Headers("run"), 4)
	require.Contains(t, o.Headers("run"), envelope.Header{Name: "__debezium.context.connectorLogicalName", Value: `"shop"`})
	o.Schemas = true
	require.Equal(t, `{"schema":{"type":"string","optional":false},"payload":"shop"}`, o.Headers("run")[0].Value)
}
