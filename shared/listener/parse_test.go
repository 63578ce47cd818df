package listener

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/mongocdc/mongocdc/shared/envelope"
)

// header is four lines long, so that a test's first key is on line 5.
const header = "connections: [{name: shop, uri: 'mongodb://db/shop'}]\nlisteners:\n  - name: orders\n    description: x\n"

// withKeys makes a file whose one listener has these lines too.
func withKeys(keys string) string {
	return header + "    " + strings.ReplaceAll(keys, "\n", "\n    ") + "\n"
}

func withProperties(properties string) string {
	return withKeys("properties:\n  " + strings.ReplaceAll(properties, "\n", "\n  "))
}

func parse(t testing.TB, text string) *File {
	t.Helper()
	f, err := Parse([]byte(text))
	require.NoError(t, err, text)
	return f
}

func problemsOf(t *testing.T, text string) Problems {
	t.Helper()
	_, err := Parse([]byte(text))
	var problems Problems
	require.ErrorAs(t, err, &problems, text)
	return problems
}

func fullFile(t testing.TB) string {
	text, err := os.ReadFile("testdata/full.yaml")
	require.NoError(t, err)
	return string(text)
}

func requireSame(t *testing.T, want, got *File, context ...any) {
	t.Helper()
	require.Equal(t, want.Connections, got.Connections, context...)
	require.Equal(t, want.Listeners, got.Listeners, context...)
}

func TestDefaults(t *testing.T) {
	require.Equal(t, []Listener{{
		Name: "orders", Description: "x", Connection: "shop", Fields: []string{"after"}, PageSize: 250, MaxWaitTime: 300 * time.Second,
		Format: "relaxed", Order: OrderCollection, Output: OutputPages, Retention: Retention{Age: 168 * time.Hour, Bytes: 10e9, WhenFull: Wait},
	}}, parse(t, header).Listeners)

	events := parse(t, withKeys("output: events")).Listeners[0]
	require.Equal(t, []string{"*"}, events.Fields)
	require.Equal(t, envelope.Debezium, events.Format)
}

func TestEveryKey(t *testing.T) {
	f := parse(t, fullFile(t))
	require.Equal(t, Listener{
		Name: "orders", Description: "Paid orders, for the café", Connection: "shop", Collections: []string{"orders", "crm.customers"},
		Where: `{status: "paid", total: {$gt: 1.5}}`, Pipeline: `[{$unset: "fullDocument.notes"}]`,
		Properties: map[string]string{
			"snapshot.mode": "when_needed", "mongodb.user": "ann", "mongodb.password": "hunter2 p@:/#%+ w",
			"snapshot.fetch.size": "500", "snapshot.apply.pipeline": "false",
		},
		Fields: []string{"after", "op", "-after.card"}, PageSize: 1000, MaxWaitTime: 5 * time.Second,
		TraceKeyTemplate: `{{join "_" record.region record.number}}`, DataURITemplate: "https://admin.example.com/orders/{{record.after._id}}",
		SkipRetries: true, Format: "relaxed", StartAt: "2026-03-01T09:00:00Z", Order: OrderCollection, Output: OutputPages,
		Subscribers: []Subscriber{{"warehouse", 5 * time.Minute}, {"audit", 30 * time.Second}},
		Webhook: &Webhook{
			URL: "https://example.com/in?token=hunter2", Secret: "whsec_hunter2hunter2hunter2hunter2hunt",
			Headers: map[string]string{"Authorization": "Bearer hunter2", "X-Key": "${MONGO_KEY}"},
		},
		Retention: Retention{Age: 48 * time.Hour, Bytes: 1.5e9, WhenFull: DropOldest},
	}, f.Listeners[0])

	require.Equal(t, 9, f.Line("orders", "pipeline"))
	require.Equal(t, 11, f.Line("orders", "properties.snapshot.mode"))
	require.Equal(t, 10, f.Line("orders", "properties.capture.mode"))
	require.Equal(t, 29, f.Line("mirror", "collections"))
	require.Equal(t, 3, f.Line("", "connections.shop.uri"))
}

func TestWaysOfSaving(t *testing.T) {
	clean := fullFile(t)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"BOM":       "\ufeff" + clean,
		"UTF-16":    utf16,
		"CRLF":      strings.ReplaceAll(clean, "\n", "\r\n"),
		"documents": "---\n" + strings.Replace(clean, "  - name: mirror", "---\n---\nlisteners:\n  - name: mirror", 1),
	} {
		requireSame(t, parse(t, clean), parse(t, text), name)
	}
}

func TestWaysOfWriting(t *testing.T) {
	for clean, others := range map[string][]string{
		"collections: [a, b]": {"collections: a, b,", "Collections:\n  - a, b\n  - a", "collections: |\n  a\n  b"},
		"pageSize: 1000":      {`PAGESIZE: "1000"`, "page_size: 1_000", "<<: {pageSize: 1000}", "<<: [{pageSize: 5}]\npageSize: 1000"},
		"maxWaitTime: 90s":    {"maxWaitTime: 90", "maxWaitTime: '1m 30S'", "maxWaitTime: 1.5 minutes"},
		"skipRetries: true":   {"skipRetries: 'TRUE'", "skipRetries: yes"},
		"fields: after":       {"fields:", "fields: []", "webhook: ~"},
		"subscribers: [a]":    {"subscribers: a", "subscribers: {name: a, ackWait: 30}"},
		"subscribers: [a, b]": {"subscribers: a, b"},

		"webhook: {url: 'https://example.com'}":                  {"webhook: https://example.com"},
		"retention: {age: 48h, bytes: 2000000000}":               {"retention: {AGE: 2 days, bytes: 2 gb, whenFull: WAIT}"},
		`properties: {skipped.operations: "c,u"}`:                {"properties: {skipped.operations: [c, u]}"},
		`properties: {cursor.pipeline: '[{$match: {a: true}}]'}`: {"properties: {cursor: {pipeline: [{$match: {a: True}}]}}"},
		"properties: {snapshot.mode: initial, snapshot.fetch.size: 7}": {
			"properties: {snapshot: {MODE: ' Initial', fetch: {size: '7'}}}",
			"properties: [{name: snapshot.mode, value: initial}, {Name: debezium.source.snapshot.fetch.size, Value: 7}]",
			"properties: [snapshot.mode: initial, snapshot.fetch.size: 7]",
		},
		"properties: {snapshot.collection.filter.overrides: shop.A, snapshot.collection.filter.overrides.shop.A: '{n: 1}'}": {
			"properties: {snapshot.collection.filter.overrides: {shop.A: {n: 1}}}",
		},
	} {
		for _, other := range others {
			requireSame(t, parse(t, withKeys(clean)), parse(t, withKeys(other)), other)
		}
	}
}

func TestJSON(t *testing.T) {
	f := parse(t, "{\n\t\"$schema\":\"x\",\n\t\"listeners\":[{\"name\":\"a\",\"connection\":\"b\",\"description\":\"\\ud83d\\ude00 \\/ \\\\ud83d\"}]\n}")
	require.Equal(t, `😀 / \ud83d`, f.Listeners[0].Description)
}

func TestAnchors(t *testing.T) {
	f := parse(t, "common: &common {connection: shop, pageSize: 9}\nlisteners:\n- {<<: *common, name: a}\n- {<<: *common, name: b, pageSize: 8}")
	require.Equal(t, 9, f.Listeners[0].PageSize)
	require.Equal(t, 8, f.Listeners[1].PageSize)
}

func TestQueriesInYAML(t *testing.T) {
	for written, want := range map[string]string{
		"{z: 1, a: 1.0, m: '1', n: null, b: false, h: 0x10, i: -.inf}": `{z: 1, a: 1.0, m: "1", n: null, b: false, h: 16, i: -Infinity}`,
		`{_id: ObjectId("665f1c2ab9e77a0001a4d2c3"), a.b: /^x/i}`:      `{_id: ObjectId("665f1c2ab9e77a0001a4d2c3"), "a.b": /^x/i}`,
		`{a: NaN, b: -Infinity, c: 'NaN', d: {$numberDouble: NaN}}`:    `{a: NaN, b: -Infinity, c: "NaN", d: {$numberDouble: "NaN"}}`,
		`{a: '/^x/i', b: /api/users, c: no, d: Smith (Jr)}`:            `{a: "/^x/i", b: "/api/users", c: "no", d: "Smith (Jr)"}`,
		"{a: {$oid: 123456789012345678901234}, b: {$numberLong: 5}}":   `{a: {$oid: "123456789012345678901234"}, b: {$numberLong: "5"}}`,
		"{a: 2026-03-01, b: {$date: 2026-03-01T00:00:00Z}}":            `{a: ISODate("2026-03-01T00:00:00Z"), b: {$date: "2026-03-01T00:00:00Z"}}`,
	} {
		require.Equal(t, want, parse(t, withKeys("where: "+written)).Listeners[0].Where)
	}
}

func TestConnectionString(t *testing.T) {
	f := parse(t, "listeners: [{name: a, properties: {mongodb.connection.string: 'mongodb://db/shop'}}]")
	require.Equal(t, []Connection{{"a", "mongodb://db/shop"}}, f.Connections)
	require.Equal(t, "a", f.Listeners[0].Connection)
	require.Nil(t, f.Listeners[0].Properties)
}

func TestMistakes(t *testing.T) {
	for _, c := range []struct {
		text string
		line int
		says string
	}{
		{"", 1, "no listeners"},
		{"listeners: [{name: a}]", 1, "the file has none"},
		{"listeners: [{connection: a}]", 1, "name: this key is missing"},
		{"listeners: [{name: My Orders, connection: a}]", 1, "write my-orders"},
		{"listeners: [{name: " + strings.Repeat("a", 65) + ", connection: a}]", 1, "longer than 64"},
		{"listeners: [{name: mongocdc, connection: a, output: events}]", 1, "belong to mongocdc"},
		{"connections: [{name: a, uri: 'mongodb://ann:hunter2@:/#%+ w@db/shop'}]", 1, "connections.a.uri: the user name or password"},
		{"connections: [{name: a, uri: 'ann:hunter2@db'}]", 1, "begins with mongodb://"},
		{"connections: [{name: a, uri: '${HOME}'}]", 1, "MONGO_HOME"},
		{"connections:\n- {name: a, uri: ${MONGODB_URI}}", 2, "unquoted ${NAME}"},
		{header + "  - name: orders", 5, "of this name on line 3"},
		{header + "\tpageSize: 1", 5, "tabs"},
		{"```yaml\n" + header + "```", 1, "Markdown"},
		{"// shop\n" + header, 1, "begins with #"},
		{"// shop\n" + `{"listeners":[{"name":"a"}]}`, 1, "begins with #"},
		{"listeners:\n  - name:\u00a0a\n    connection: b", 2, "no-break space"},
		{withProperties("snapshot.mode: initial\nmongodb.password=hunter2\ntopic.prefix: a"), 7, "colon and a space"},
		{withKeys("subscribers: webhook\nwebhook: https://example.com"), 5, "is taken"},
		{header + "# caf\xe9", 5, "not UTF-8"},
		{header + "pageSize: 1", 5, "key of a listener"},
		{withKeys("pagesise: 1"), 5, "did you mean pageSize?"},
		{withKeys("pageSize: 0"), 5, "from 1 to"},
		{withKeys("pageSize: 1\npageSize: 2"), 6, "already set on line 5"},
		{withKeys("pageSize: 1\npagesize: 2"), 6, "already set on line 5"},
		{withKeys("format: 'plain\npageSize: 1"), 5, "not valid YAML"},
		{withKeys("snapshot.mode: initial"), 5, "under a listener's properties"},
		{withKeys("maxWaitTime: 5"), 5, "write 5s"},
		{withKeys("retention: {age: 7}"), 5, "unit"},
		{withKeys("retention: {bytes: '1,5GB'}"), 5, "no comma"},
		{withKeys("collections: “orders”"), 5, "curly quotes"},
		{withKeys("collections:\n  - a\n  - admin.users"), 7, "MongoDB's own"},
		{withKeys("fields: *"), 5, "as in '*'"},
		{withKeys("fields:\n  - op\n  - aftr"), 7, "after"},
		{withKeys("traceKeyTemplate: {{a}}"), 5, "unquoted {{"},
		{withKeys("traceKeyTemplate: {{a}}_{{b}}"), 5, "unquoted {{"},
		{withKeys("traceKeyTemplate: '{{a'"), 5, "traceKeyTemplate"},
		{withKeys("where: {a:1}"), 5, "space after each colon"},
		{withKeys("where: {zip: 01234}"), 5, "quote it"},
		{withKeys("where: {a: Timestamp(1, 2)}"), 5, "splits this value"},
		{withKeys("where: {a: “b”}"), 5, "curly quotes"},
		{withKeys("where: {a: 1}\nproperties: {capture.mode: change_streams}"), 5, "no document to test"},
		{withKeys("pipeline: |\n  [\n    {$match: {a: }}\n  ]"), 7, "pipeline"},
		{withKeys("pipeline:\n  - $unset: fullDocument.a\n  - $group: {_id: 1}"), 7, "stage 2"},
		{withKeys("pipeline: '[]'\nproperties: {cursor.pipeline: '[]'}"), 6, "pipeline is set too"},
		{withKeys("startAt: 2026-03-01 09:00:00"), 5, "ambiguous"},
		{withKeys("subscribers: [a, a]"), 5, "two subscribers"},
		{withKeys("output: events\nwebhook: https://example.com"), 6, "makes none"},
		{withKeys("output: events") + "  - {name: b, output: events, properties: {topic.prefix: orders.b}}", 6, "overlap"},
		{withKeys("webhook: {url: 'ftp://ann:hunter2@example.com'}"), 5, "http or https"},
		{withKeys("webhook: {url: 'https://example.com', secret: hunter2}"), 5, "whsec_"},
		{withKeys(`webhook: {url: 'https://example.com', headers: {A: "hunter2\nB: c"}}`), 5, "line break"},
		{withKeys("webhook: {url: 'https://example.com', headers: {Webhook-ID: a}}"), 5, "sets this header"},
		{withProperties("snapshot.mod: initial"), 6, "did you mean snapshot.mode?"},
		{withProperties("snapshot.mode: iniital"), 6, "did you mean initial?"},
		{withProperties("snapshot.mode: initial\nsnapshot: {mode: always}"), 7, "already set on line 6"},
		{withProperties("snapshot.mode: custom"), 6, "Java"},
		{withProperties("transforms.unwrap.type: x"), 6, "Java"},
		{withProperties("topic.delimiter: _"), 6, "dots"},
		{withProperties("topic.prefix: $JS"), 6, "subject"},
		{withProperties("mongodb.password: *hunter2"), 6, "alias"},
		{withProperties("mongodb.password: !hunter2"), 6, "tag"},
		{withProperties("mongodb.password: &hunter2"), 6, "anchor"},
		{withProperties("- mongodb.password=hunter2"), 6, "name: value"},
		{withProperties("mongodb.ssl.keystore.password: hunter2"), 6, "PEM"},
		{withProperties("skipped.operations: none,c"), 6, "none alone"},
		{withProperties("cursor.oversize.handling.mode: skip"), 6, "threshold of 0"},
		{withProperties("capture.scope: collection"), 6, "set capture.target"},
		{withProperties("capture.start.op.time: 1772355600000"), 6, "not a BSON timestamp"},
		{withProperties("collection.include.list: (?!shop).*"), 6, "look-around"},
		{withProperties("collection.include.list: orders"), 6, "db.collection"},
		{withProperties("database.include.list: a\ndatabase.exclude.list: b"), 7, "set too"},
		{withProperties("database.include.list: " + strings.Repeat("a{999},", 9)), 6, "too large"},
		{withProperties("snapshot.collection.filter.overrides: shop.a"), 6, "has no filter"},
		{withProperties("snapshot.collection.filter.overrides.shop.a: '{}'"), 6, "not listed"},
	} {
		t.Run(c.says, func(t *testing.T) {
			problems := problemsOf(t, c.text)
			require.Len(t, problems, 1, c.text)
			require.Equal(t, c.line, problems[0].Line, "%s\n%s", c.text, problems)
			require.ErrorContains(t, problems, c.says, c.text)
			require.NotEmpty(t, problems[0].Fix, c.text)
			require.NotContains(t, problems.Error(), "hunter2")
		})
	}
}

func TestAllMistakesAtOnce(t *testing.T) {
	var keys []string
	for _, p := range problemsOf(t, withKeys("fields: nope\npageSize: x\nproperties: {signal.file: a, capture.mode: b}\nwebhook: {}")) {
		keys = append(keys, fmt.Sprint(p.Line, " ", p.Listener, " ", p.Key))
	}
	require.Equal(t, []string{
		"5 orders fields", "6 orders pageSize", "7 orders properties.capture.mode", "7 orders properties.signal.file", "8 orders webhook.url",
	}, keys)
}

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestLimits(t *testing.T) {
	bomb := "x-0: &a0 [a, a]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for says, text := range map[string]string{
		"4 MiB":            strings.Repeat("#", MaxFileSize+1),
		"100 deep":         strings.Repeat("[", 200) + strings.Repeat("]", 200),
		"nested":           strings.Repeat("[", 50_000),
		"its own anchor":   "listeners: &a [*a]",
		"1,000,000 values": bomb,
		"10000 entries":    withKeys("collections: " + numbered("c%d,", maxEntries+1)),
		"1000 entries":     "listeners:\n" + numbered("- {name: l%d, connection: a}\n", maxListeners+1),
		"512 KiB":          withKeys("where: {a: " + strings.Repeat("x", MaxStoredSize) + "}"),
		"1 MiB of patterns": "x-a: &a {database.exclude.list: '" + strings.Repeat("["+strings.Repeat("a", 1000)+"],", 400) + "'}\nlisteners:\n" +
			numbered("- {name: l%d, connection: a, properties: *a}\n", 3),
		"more mistakes": header + numbered("k%d: 1\n", 500),
	} {
		require.ErrorContains(t, problemsOf(t, text), says)
	}
}

func TestLargeFile(t *testing.T) {
	f := parse(t, withKeys("collections: "+numbered("c%d,", 5000))+numbered("  - name: l%d\n", 500))
	require.Len(t, f.Listeners, 501)
	require.Len(t, f.Listeners[0].Collections, 5000)
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(fullFile(f)))
	f.Add([]byte(withProperties("snapshot.collection.filter.overrides: {shop.a: {n: /x/}}\ndatabase.include.list: [a, 'b.*']")))
	f.Add([]byte(`{"x-a": &a {"connection": "a"}, "listeners": [{<<: *a, "name": "b", "startAt": {"_data": "8269A40000000000012B"}}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Parse(data)
		if err == nil {
			requireRoundTrip(t, file)
			return
		}
		var problems Problems
		require.ErrorAs(t, err, &problems)
		for _, p := range problems {
			require.Positive(t, p.Line, p)
		}
	})
}
