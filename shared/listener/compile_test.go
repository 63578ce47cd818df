package listener

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/namespace"
)

func compile(t *testing.T, text string) *Config {
	t.Helper()
	config, err := Compile(parse(t, text).Listeners[0], "shop")
	require.NoError(t, err, text)
	return config
}

func TestCompileDefaults(t *testing.T) {
	c, err := Compile(Listener{Name: "orders"}, "shop")
	require.NoError(t, err)
	require.Equal(t, 250, c.PageSize)
	require.Equal(t, Capture{After: true}, c.Capture)
	require.Equal(t, NoData, c.Snapshot.Mode)
	require.True(t, c.Snapshot.NewCollections && c.Snapshot.ApplyPipeline && c.Snapshot.Includes("shop.a"))
	require.Equal(t, Retry{Max: -1}, c.Retry)
	require.Equal(t, "orders", c.Envelope.Topics.Prefix)
	require.Zero(t, c.Driver)
	require.Nil(t, c.Start)
	require.Empty(t, c.Notes)
}

func TestCompileChecksWhatWasNotParsed(t *testing.T) {
	for says, l := range map[string]Listener{
		"name: this key is missing": {},
		"pageSize":                  {Name: "a", PageSize: -1},
		"not a known property":      {Name: "a", Properties: map[string]string{"nope": "1"}},
		"name a connection":         {Name: "a", Properties: map[string]string{connectionString: "mongodb://db"}},
		"has no database":           {Name: "a", Collections: []string{"orders"}},
		"names no collections":      {Name: "a"},
	} {
		_, err := Compile(l, "")
		require.ErrorContains(t, err, says)
		require.NotContains(t, err.Error(), "line ")
	}
}

func TestProperties(t *testing.T) {
	c := compile(t, withProperties(`capture.mode: change_streams_update_full_with_pre_image
capture.mode.full.update.type: post_image
skipped.operations: C, d, t
cursor.oversize.handling.mode: skip
cursor.oversize.skip.threshold: 1000
cursor.max.await.time.ms: 20
cursor.pipeline: '[{$unset: "fullDocument.a"}]'
provide.transaction.metadata: true
topic.prefix: cdc
mongodb.user: ann
mongodb.password: 007
mongodb.authsource: users
mongodb.ssl.enabled: true
mongodb.ssl.invalid.hostname.allowed: true
mongodb.connect.timeout.ms: 1
mongodb.server.selection.timeout.ms: 2
mongodb.heartbeat.frequency.ms: 3
mongodb.socket.timeout.ms: 4
errors.max.retries: 0
retriable.restart.connector.wait.ms: 5
snapshot.new.collections: false
snapshot.include.collection.list: shop\.A.*
snapshot.collection.filter.overrides: ' shop.a.b '
snapshot.collection.filter.overrides.shop.a.b: '{n: 1}'
snapshot.max.threads: 6
snapshot.fetch.size: 7
incremental.snapshot.chunk.size: 8
key.converter: org.apache.kafka.connect.json.JsonConverter`))
	const ms = time.Millisecond
	require.Equal(t, Capture{After: true, Before: true, PostImage: true, SkipInserts: true, SkipDeletes: true, SkipOver: 1000, MaxAwait: 20 * ms}, c.Capture)
	require.Equal(t, Driver{"ann", "007", "users", true, true, ms, 2 * ms, 3 * ms, 4 * ms}, c.Driver)
	require.Equal(t, Retry{Max: 0, Wait: 5 * ms}, c.Retry)
	require.Len(t, c.Stages, 1)
	require.True(t, c.OneReader && c.Envelope.Transactions)
	require.Equal(t, "cdc", c.Envelope.Topics.Prefix)
	require.Equal(t, []int{6, 7, 8}, []int{c.Snapshot.Threads, c.Snapshot.FetchSize, c.Snapshot.ChunkSize})
	require.False(t, c.Snapshot.NewCollections)
	require.True(t, c.Snapshot.Includes("shop.ab"))
	require.False(t, c.Snapshot.Includes("shop.ba"))
	require.EqualValues(t, 1, c.Snapshot.Overrides["shop.a.b"].Lookup("n").AsInt64())
	require.Empty(t, c.Notes)

	require.False(t, compile(t, withProperties("cursor.pipeline.order: user_only\nskipped.operations: d")).Capture.SkipDeletes)
	require.Zero(t, compile(t, withProperties("heartbeat.interval.ms: 9")).Heartbeat)
	require.Equal(t, 9*ms, compile(t, withProperties("heartbeat.interval.ms: 9")+"    output: events").Heartbeat)
}

func TestSnapshotModes(t *testing.T) {
	flags := func(names ...string) string {
		return "snapshot.mode: configuration_based\n" + snapshotFlag + strings.Join(names, ": true\n"+snapshotFlag) + ": true"
	}
	for properties, want := range map[string]SnapshotMode{
		"snapshot.mode: never":                 NoData,
		"snapshot.mode: INITIAL_ONLY":          InitialOnly,
		flags("start.stream"):                  NoData,
		flags("snapshot.data"):                 InitialOnly,
		flags("snapshot.data", "start.stream"): Always,
	} {
		require.Equal(t, want, compile(t, withProperties(properties)).Snapshot.Mode, properties)
	}
	require.ErrorContains(t, problemsOf(t, withProperties(flags("snapshot.schema"))), "neither a snapshot nor changes")
	require.ErrorContains(t, problemsOf(t, withProperties(flags("start.stream", "snapshot.on.data.error"))), "when_needed")
}

func TestStart(t *testing.T) {
	const data = "8269A40010000000072B0429296E1404"
	token, err := bson.Marshal(bson.D{{Key: "_data", Value: data}})
	require.NoError(t, err)
	afterToken := Start{Time: bson.Timestamp{T: 0x69A40010, I: 7}, Token: data}
	for keys, want := range map[string]Start{
		"startAt: 2026-03-01T09:00:00.5Z":                          {Time: bson.Timestamp{T: 1772355600}},
		"startAt: 2026-03-01 10:00:00 +0100":                       {Time: bson.Timestamp{T: 1772355600}},
		"properties: {capture.start.op.time: 7611083370256138247}": {Time: bson.Timestamp{T: 0x69A00000, I: 7}},
		"startAt: " + strings.ToLower(data):                        afterToken,
		"startAt: {_data: " + data + "}":                           afterToken,
		`startAt: '{"_data": "` + data + `"}'`:                     afterToken,
		"startAt: " + base64.StdEncoding.EncodeToString(token):     afterToken,
	} {
		require.Equal(t, &want, compile(t, withKeys(keys)).Start, keys)
	}
}

func TestNotes(t *testing.T) {
	for text, says := range map[string]string{
		withProperties("tombstones.on.delete: true"):                  "never delivered",
		withProperties("offset.flush.interval.ms: 0"):                 "no effect here",
		withProperties("heartbeat.interval.ms: 5"):                    "without output: events",
		withProperties("json.serialization.mode: strict"):             "without format: debezium",
		withProperties("capture.mode: change_streams"):                "after is null on updates",
		withKeys("fields: before"):                                    "before is always null",
		withKeys("fields: transaction"):                               "provide.transaction.metadata",
		withKeys("collections: orders_*"):                             "part of the name",
		withKeys("pipeline: [{$match: {fullDocument.a: 1}}]"):         "delete",
		withProperties("skipped.operations: d") + "    where: {a: 1}": "filtered copy",
	} {
		require.ErrorContains(t, compile(t, text).Notes, says, text)
	}
}

func TestSelection(t *testing.T) {
	candidates := []namespace.Name{"shop.a", "shop.A", "shop.fs.files", "shop_test.a", "crm.a", "shop.system.views", "admin.a"}
	for _, c := range []struct{ keys, includes, databases, text string }{
		{"order: listener", "shop.a shop.A shop.fs.files", "shop", "every collection in shop"},
		{"collections: a, shop.a, shop.fs.files, crm.a", "shop.a shop.fs.files crm.a", "crm shop", "crm.a, shop.a, shop.fs.files"},
		{"collections: a, crm.a\nproperties: {database.exclude.list: CRM}", "shop.a", "shop", "shop.a"},
		{"properties: {collection.exclude.list: .*files}", "shop.a shop.A", "shop", "every collection in shop, except those matching .*files"},
		{"properties: {database.include.list: '^shop$, crm, admin'}", "shop.a shop.A shop.fs.files crm.a", "crm shop", "every collection in crm, shop"},
		{"properties: {database.include.list: shop.*}", "shop.a shop.A shop.fs.files shop_test.a", "any", "every collection in databases matching shop.*"},
		{`properties: {collection.include.list: 'shop\..*s, crm.a'}`, "shop.fs.files crm.a", "crm shop", `collections matching shop\..*s, crm.a in crm, shop`},
		{"properties: {collection.include.list: shop.*a}", "shop.a shop.A shop_test.a", "any", "collections matching shop.*a in every database"},
		{`properties: {collection.include.list: 'shop\.b|crm\.a{1\,2}'}`, "crm.a", "any", `collections matching shop\.b|crm\.a{1,2} in every database`},
		{"properties: {collection.include.list: SHOP.a, filters.match.mode: literal}", "shop.a shop.A", "SHOP", "collections matching SHOP.a in SHOP"},
		{"properties: {capture.scope: deployment}", "shop.a shop.A shop.fs.files shop_test.a crm.a", "any", "every collection in every database"},
		{"properties: {capture.scope: database, capture.target: crm}", "crm.a", "crm", "every collection in crm"},
		{"properties: {capture.scope: collection, capture.target: shop.fs.files}", "shop.fs.files", "shop", "shop.fs.files"},
	} {
		s := compile(t, withKeys(c.keys)).Selection
		var included []string
		for _, ns := range candidates {
			if s.Includes(ns) {
				included = append(included, string(ns))
			}
		}
		require.Equal(t, c.includes, strings.Join(included, " "), c.keys)
		databases, bounded := s.Databases()
		if !bounded {
			databases = []string{"any"}
		}
		require.Equal(t, c.databases, strings.Join(databases, " "), c.keys)
		require.Equal(t, c.text, s.String())

		named, finite := s.Named()
		require.Equal(t, !strings.Contains(c.text, "collection"), finite, c.keys)
		if finite {
			require.Equal(t, c.text, summary(named))
		}
	}
	require.ErrorContains(t, problemsOf(t, withKeys("collections: crm.a\nproperties: {database.include.list: shop}")), "nothing is captured")
}
