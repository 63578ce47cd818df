package console

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/listener"
)

// A key without a field would be dropped by saving the form.
func TestEveryKeyOfAListenerHasAField(t *testing.T) {
	var keys []string
	var walk func(prefix string, s *jsonschema.Schema)
	walk = func(prefix string, s *jsonschema.Schema) {
		if len(s.AnyOf) > 0 {
			s = s.AnyOf[0]
		}
		if len(s.Properties) == 0 || prefix == "properties." {
			keys = append(keys, strings.TrimSuffix(prefix, "."))
			return
		}
		for name, inner := range s.Properties {
			walk(prefix+name+".", inner)
		}
	}
	walk("", listener.Schema().Properties["listeners"].Items)
	var asked []string
	for _, f := range formFields {
		asked = append(asked, f.Key)
	}
	require.ElementsMatch(t, keys, asked)
}

func TestSavingAnUntouchedFormChangesNothing(t *testing.T) {
	file, err := listener.Parse([]byte(`
listeners:
  - {name: plain, connection: shop}
  - {name: messages, connection: shop, output: events, schemas: true, format: relaxed, fields: after, webhook: null}
  - {name: hook, connection: shop, webhook: 'https://example.com/in', subscribers: [audit], maxWaitTime: 0s}
  - name: full
    description: "Two\nlines, and <b>"
    connection: shop
    collections: [orders, crm.customers, "a,b", 'say "x"']
    where: {status: paid}
    pipeline: |
      [
        {$unset: "fullDocument.notes"}
      ]
    properties: {snapshot.mode: when_needed, snapshot.fetch.size: 500, mongodb.user: ann, mongodb.password: ' p '}
    fields: [after, op, -after.card]
    pageSize: 1000
    maxWaitTime: 90
    traceKeyTemplate: '{{join "_" a b}}'
    dataURITemplate: https://example.com/{{_id}}
    skipRetries: true
    format: plain
    order: listener
    startAt: 2026-03-01T10:00:00+01:00
    subscribers: [{name: warehouse, ackWait: 1500ms}, audit]
    webhook: {url: 'https://example.com/in', secret: whsec_c2VjcmV0c2VjcmV0c2VjcmV0c2VjcmV0, headers: {X-Key: '${MONGO_KEY}'}}
    retention: {age: 36h, bytes: 123456789, whenFull: drop-oldest}`))
	require.NoError(t, err)
	for _, l := range file.Listeners {
		d, err := draftOf(l)
		require.NoError(t, err)
		saved, err := d.file()
		require.NoError(t, err)
		require.Equal(t, []listener.Listener{l}, saved.Listeners)

		for _, f := range formFields {
			offered := slices.ContainsFunc(f.Options, func(o option) bool { return o.Value == d.Get(f.Key) })
			require.True(t, offered || f.Kind != choiceField, "%s: %s", f.Key, d.Get(f.Key))
		}
	}
}

func TestAProblemFindsItsField(t *testing.T) {
	for key, want := range map[string][2]string{
		"pageSize":                 {"pageSize", ""},
		"properties.snapshot.mode": {"properties", "snapshot.mode"},
		"fields.after.x":           {"fields", ""},
		"webhook":                  {"webhook.url", ""},
		"webhook.headers.X-Key":    {"webhook.headers", "X-Key"},
		"connections.shop.uri":     {"connection", ""},
		"":                         {"", ""},
	} {
		field, rest := fieldAt(key)
		require.Equal(t, want, [2]string{field, rest}, key)
	}
}

func FuzzListsKeepTheirItems(f *testing.F) {
	f.Add(`a, "b,c" ,, d"e`)
	f.Fuzz(func(t *testing.T, text string) {
		items := splitList(strings.NewReplacer("\r", "", "\n", "").Replace(text)) // an input holds one line
		require.Equal(t, items, splitList(joinList(items)))
	})
}
