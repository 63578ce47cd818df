package importer_test

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/importer"
	"github.com/mongocdc/mongocdc/shared/listener"
)

const connectJSON = `{"name": "Shop CDC", "tasks": [], "config": {
	"connector.class": "io.debezium.connector.mongodb.MongoDbConnector",
	"mongodb.connection.string": "mongodb://db1/shop?replicaSet=rs0",
	"mongodb.user": "cdc", "mongodb.password": "hunter2",
	"topic.prefix": "prod", "tasks.max": 1,
	"collection.include.list": "shop\\.orders,crm\\..*",
	"cursor.pipeline": "[{$unset: 'fullDocument.notes'}]",
	"value.converter": "org.apache.kafka.connect.json.JsonConverter", "value.converter.schemas.enable": false,
	"transforms": "unwrap"
}}`

const serverProperties = "\uFEFF# Debezium Server\r\n" +
	"debezium.sink.type=nats-jetstream\r\n" +
	"debezium.sink.nats-jetstream.auth.password=hunter2\r\n" +
	"debezium.source.connector.class=io.debezium.connector.mongodb.MongoDbConnector\r\n" +
	"debezium.source.mongodb.connection.string=mongodb://cdc:hunter2@db1/?replicaSet=rs0\r\n" +
	"debezium.source.mongodb.ssl.keystore.password=hunter2\r\n" +
	"debezium.source.topic.prefix = prod \r\n" +
	"debezium.source.collection.include.list=shop\\\\.orders,\\\r\n  crm.customers\r\n" +
	"debezium.source.snapshot.mode=initial\r\n" +
	"%prod.debezium.source.snapshot.mode=NEVER\r\n" +
	"debezium.transforms=unwrap\r\n" +
	"snapshot.max.threads=4\r\n"

const minimal = "name=shop\ntopic.prefix=prod\nmongodb.connection.string=mongodb://db1\nvalue.converter=JsonConverter\n"

func compile(t *testing.T, result importer.Result) *listener.Config {
	t.Helper()
	file, err := listener.Parse(result.YAML)
	require.NoError(t, err, "%s", result.YAML)
	require.Len(t, file.Listeners, 1)
	config, err := listener.Compile(file.Listeners[0], "shop")
	require.NoError(t, err, "%s", result.YAML)
	return config
}

func imported(t *testing.T, config string, offsets []byte) (importer.Result, *listener.Config) {
	t.Helper()
	result, err := importer.Import([]byte(config), offsets)
	require.NoError(t, err, config)
	require.NotContains(t, fmt.Sprintf("%s", result), "hunter2")
	return result, compile(t, result)
}

func leftNames(result importer.Result) (names []string) {
	for _, left := range result.Left {
		names = append(names, left.Property)
	}
	return names
}

func TestKafkaConnect(t *testing.T) {
	result, config := imported(t, connectJSON, nil)
	comments, body, _ := strings.Cut(string(result.YAML), "connections:\n")
	require.Equal(t, `  - name: shop-cdc
    uri: mongodb://db1/shop?replicaSet=rs0
listeners:
  - name: shop-cdc
    connection: shop-cdc
    output: events
    format: debezium
    fields: '*'
    schemas: false
    pipeline: '[{$unset: ''fullDocument.notes''}]'
    properties:
      capture.mode: change_streams_update_full
      capture.scope: deployment
      collection.include.list: shop\.orders,crm\..*
      mongodb.authsource: admin
      mongodb.password: ${MONGODB_PASSWORD}
      mongodb.user: cdc
      snapshot.apply.pipeline: 'false'
      snapshot.mode: initial
      snapshot.new.collections: 'false'
      topic.prefix: prod
`, body)
	require.Equal(t, []string{"mongodb.password", "tasks.max", "transforms"}, leftNames(result))
	require.Regexp(t, `#   mongodb.password: .*MONGODB_PASSWORD`, comments)
	require.True(t, config.Selection.Includes("crm.customers"))
	require.False(t, config.Selection.Includes("shop.users"))
}

func TestDebeziumServer(t *testing.T) {
	result, config := imported(t, serverProperties, nil)
	require.Equal(t, []string{
		"debezium.sink.nats-jetstream.auth.password", "debezium.sink.type", "debezium.source.mongodb.connection.string",
		"debezium.source.mongodb.ssl.keystore.password", "debezium.transforms", "snapshot.max.threads",
	}, leftNames(result))
	require.Contains(t, string(result.YAML), "uri: ${MONGODB_URI}")
	require.Equal(t, "prod", config.Name)
	require.Equal(t, listener.NoData, config.Snapshot.Mode)
	require.True(t, config.Selection.Includes("crm.customers"))
}

func TestEveryDatabaseIsCapturedByDefault(t *testing.T) {
	result, config := imported(t, minimal, nil)
	require.Empty(t, result.Left)
	require.True(t, config.Selection.Includes("other.things"))
}

func TestSchemas(t *testing.T) {
	for lines, want := range map[string]bool{
		"":                                     true,
		"debezium.format.schemas.enable=false": false,
		"debezium.format.key.schemas.enable=false":                                        true,
		"debezium.format.value.schemas.enable=FALSE":                                      false,
		"DEBEZIUM_FORMAT_VALUE_SCHEMAS_ENABLE=false":                                      false,
		"debezium.format.value=avro":                                                      false,
		"debezium.source.value.converter.schemas.enable=false":                            false,
		"debezium.format.schemas.enable=false\ndebezium.format.value.schemas.enable=true": true,
	} {
		_, config := imported(t, serverProperties+lines, nil)
		require.Equal(t, want, config.Schemas, lines)
	}
}

func TestLeft(t *testing.T) {
	for line, want := range map[string]string{
		"snapshot.mode=custom":                                         "snapshot.mode: custom is not supported",
		"Snapshot.Mode=no_data":                                        "not a property",
		"snapshot.fetch.size=${SIZE:5}":                                "placeholder",
		"signal.data.collection=shop.signals":                          "mongocdc snapshot",
		"snapshot.collection.filter.overrides.shop.a={a: 1}":           "Debezium ignored it too",
		"mongodb.user=${file:/secrets:hunter2}":                        "MONGODB_USER",
		"mongodb.connection.string=mongodb://a/?proxyPassword=hunter2": "MONGODB_URI",
		"mongodb.connection.string=${URI:hunter2}":                     "MONGODB_URI",
		"key.converter=io.confluent.connect.avro.AvroConverter":        "always JSON",
		"value.converter=":                                             "worker",
		"hunter2 and more":                                             "names no property",
	} {
		result, config := imported(t, minimal+line, nil)
		require.Len(t, result.Left, 1, line)
		require.Contains(t, string(result.YAML), want, line)
		require.Equal(t, listener.Initial, config.Snapshot.Mode, line)
	}
}

func TestRefused(t *testing.T) {
	for config, want := range map[string]string{
		"":                 "is empty",
		"name=shop":        "no topic.prefix",
		"// prod\n{}":      "line 1 of the configuration is not valid JSON",
		"```json\n{}\n```": "Markdown",
		minimal + "field.exclude.list=shop.caf\xe9.card":                       "not UTF-8",
		minimal + `collection.exclude.list="shop.a,shop.b"`:                    "in quotes",
		"{\n\"mongodb.password\": hunter2}":                                    "line 2 of the configuration is not valid JSON",
		minimal + `a=\u12`:                                                     "backslashes",
		minimal + "connector.class=io.debezium.connector.mysql.MySqlConnector": "not Debezium's MongoDB connector",
		minimal + "collection.include.list=shop.(?!secret).*":                  "collection.include.list cannot be carried over",
		minimal + "field.exclude.list=${FIELDS}":                               "field.exclude.list cannot be carried over",
		minimal + "cursor.pipeline=[{$group: {}}]":                             "cursor.pipeline cannot be carried over",
		minimal + "mongodb.connection.string=db1:27017":                        "mongodb.connection.string cannot be carried over",
		strings.Repeat("#", importer.MaxConfigSize+1):                          "larger than",
	} {
		_, err := importer.Import([]byte(config), nil)
		require.ErrorContains(t, err, want, "%.200s", config)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

const (
	token      = "826659BC40000000022B0429296E1404"
	olderToken = "826659BC3F000000012B0429296E1404"
)

func offsetJSON(data string) string {
	document, _ := bson.Marshal(bson.D{{Key: "_data", Value: data}})
	return fmt.Sprintf(`{"sec":1717156928,"ord":2,"resume_token":%q}`, base64.StdEncoding.EncodeToString(document))
}

func offsetKey(name, prefix string) string { return fmt.Sprintf(`[%q,{"server_id":%q}]`, name, prefix) }

// javaMap is what Java writes for a HashMap of the byte arrays k1 → v1 and k2 → null.
const javaMap = "aced0005737200116a6176612e7574696c2e486173684d61700507dac1c31660d103000246000a6c6f6164466163746f72" +
	"4900097468726573686f6c6478703f4000000000000c77080000001000000002757200025b42acf317f8060854e0020000" +
	"7870000000026b317571007e00020000000276317571007e0002000000026b327078"

func offsetsDat(key, value string) string {
	data, _ := hex.DecodeString(javaMap)
	array := func(text string) string { return string(binary.BigEndian.AppendUint32(nil, uint32(len(text)))) + text }
	return strings.NewReplacer(array("k1"), array(key), array("v1"), array(value), array("k2"), array(offsetKey("old", "prod"))).Replace(string(data))
}

var offsetFiles = map[string]string{
	"bare":      offsetJSON(token),
	"hex token": `{"sec": "1717156928", "resume_token": "` + token + `", "initsync": false}`,
	"one entry": `{"partition": {"server_id": "prod"}, "offset": ` + offsetJSON(token) + `}`,
	"REST": `{"offsets": [
		{"partition": {"server_id": "test"}, "offset": ` + offsetJSON(olderToken) + `},
		{"partition": {"server_id": "prod"}, "offset": ` + offsetJSON(token) + `},
		{"partition": {"server_id": "prod", "rs": "rs0"}, "offset": ` + offsetJSON(olderToken) + `}]}`,
	"topic": "[2024-05-31 12:00:00] WARN {x\n" +
		offsetKey("shop", "prod") + "\t" + offsetJSON(olderToken) + "\n" +
		"CreateTime:1717156928000\t" + offsetKey("shop", "prod") + " | " + offsetJSON(token) + "\r\n" +
		offsetKey("renamed", "prod") + "\t" + offsetJSON(olderToken) + "\n" +
		`["pg",{"server":"prod"}]` + "\t" + `{"lsn":5}` + "\nProcessed a total of 4 messages\n",
	"offsets.dat": offsetsDat(`{"schema":null,"payload":`+offsetKey("engine", "prod")+`}`, offsetJSON(token)),
}

func TestOffsets(t *testing.T) {
	for name, offsets := range offsetFiles {
		result, config := imported(t, minimal+"capture.start.op.time=7375132848159981569", []byte(offsets))
		require.Empty(t, result.Left, name)
		require.Equal(t, token, config.Start.Token, name)
	}
}

func TestOffsetsThatAreNotWhole(t *testing.T) {
	result, config := imported(t, minimal, []byte(`{"sec": -1, "initsync": true, "resume_token": "`+token+`"}`))
	require.Nil(t, config.Start)
	require.Contains(t, result.Left[0].Reason, "no cursor")

	result, config = imported(t, minimal, []byte(`{"sec": 1717156928, "ord": 2, "incremental_snapshot_collections": "[…]"}`))
	require.Equal(t, &listener.Start{Time: bson.Timestamp{T: 1717156928}}, config.Start)
	require.Equal(t, []string{"offset", "offset"}, leftNames(result))
}

func TestOffsetsRefused(t *testing.T) {
	line := func(name, prefix, value string) string { return offsetKey(name, prefix) + "\t" + value + "\n" }
	for offsets, want := range map[string]string{
		"":                                      "not an offsets file",
		connectJSON:                             "not an offsets file",
		`{"offsets": []}`:                       "no offset for topic.prefix prod",
		`{"resume_token": "nonsense"}`:          "resume_token cannot be carried over",
		`{"sec": -1}`:                           "neither a resume_token nor a time",
		offsetFiles["offsets.dat"][:200]:        "cut short",
		line("shop", "test", offsetJSON(token)): `only for "test"`,
		offsetJSON(olderToken) + "\n" + offsetJSON(token):                           "print.key=true",
		line("shop", "prod", offsetJSON(token)) + line("shop", "prod", "null"):      "no offset for topic.prefix prod",
		line("shop", "prod", offsetJSON(token)) + line("shop", "prod", `{"sec":17`): "cut short",
		line("a", "prod", offsetJSON(token)) + line("b", "prod", offsetJSON(token)): "there are 2 offsets",
	} {
		_, err := importer.Import([]byte(minimal), append([]byte{}, offsets...))
		require.ErrorContains(t, err, want, offsets)
	}
}

// FuzzImport checks that whatever is imported is a valid listener file.
func FuzzImport(f *testing.F) {
	for _, offsets := range offsetFiles {
		for _, config := range []string{connectJSON, serverProperties, minimal} {
			f.Add(config, offsets)
		}
	}
	f.Fuzz(func(t *testing.T, config, offsets string) {
		for _, offsets := range [][]byte{nil, []byte(offsets)} {
			if result, err := importer.Import([]byte(config), offsets); err == nil {
				compile(t, result)
			}
		}
	})
}
