package listener

import (
	"math"

	"github.com/mongocdc/mongocdc/shared/envelope"
)

// Properties that more than one file names.
const (
	connectionString = "mongodb.connection.string"
	overrides        = "snapshot.collection.filter.overrides"
	snapshotFlag     = "snapshot.mode.configuration.based."
)

var (
	asText    = checked(anyText)
	asBoolean = checked(boolean)
	asCount   = checked(integer(0, math.MaxInt32))
	asPrefix  = checked(checkedText(checkSubject))
)

func asOneOf[T ~string](words ...T) spelling { return checked(oneOf(words...)) }

// table is every property that mongocdc knows, in the order of the reference page.
// A name that ends in * stands for all that begin so.
var table = []section{
	{"What is captured", []Property{
		honoured("capture.mode", "change_streams_update_full",
			asOneOf("change_streams", "change_streams_update_full", "change_streams_with_pre_image", "change_streams_update_full_with_pre_image"),
			"`update_full` gives updates their `after`. `with_pre_image` gives updates and deletes their `before`, from collections that store pre-images."),
		honoured("capture.mode.full.update.type", "lookup", asOneOf("lookup", "post_image"),
			"Where an update's `after` comes from: the document as it is when read, or the image stored with the change."),
		honoured("capture.scope", "", asOneOf("deployment", "database", "collection"),
			"Watches every database, or the database or collection in `capture.target`, instead of the connection's database."),
		honoured("capture.target", "", asText, "`db` or `db.collection`. The first dot ends the database."),
		honoured("capture.start.op.time", "-1", checked(integer[int64](-1, math.MaxInt64)),
			"Where a listener with `no_data` starts, as seconds × 2^32 + increment. `startAt` is easier."),
		honoured("database.include.list", "", asList, "Databases to capture."),
		honoured("database.exclude.list", "", asList, "Databases to leave out."),
		honoured("collection.include.list", "", asList, "Collections to capture, as `db.collection`."),
		honoured("collection.exclude.list", "", asList, "Collections to leave out, as `db.collection`."),
		honoured("filters.match.mode", "regex", asOneOf("regex", "literal"),
			"How the four lists are read. Either way an entry matches a whole name, in any letter case. Patterns are RE2, which has no look-around or back-references."),
		honoured("field.exclude.list", "", asList, "`db.collection.path` entries to remove before anything is stored in NATS. `*` in the first two parts matches any text."),
		honoured("field.renames", "", asList, "`db.collection.path:newName` entries, applied in order after the exclusions."),
		honoured("skipped.operations", "none", asList, "Any of `c`, `u` and `d`. `t` and `r` are accepted and skip nothing."),
		honoured("cursor.pipeline", "", asQuery("array"), "Another name for `pipeline`."),
		honoured("cursor.pipeline.order", "internal_first", asOneOf("internal_first", "user_first", "user_only"),
			"`user_only` switches off `skipped.operations`. The other two are the same here."),
		honoured("cursor.oversize.handling.mode", "split", asOneOf("split", "skip", "fail"),
			"An event over MongoDB's 16 MB is delivered whole, or stops the listener. `skip` leaves out events over the threshold."),
		honoured("cursor.oversize.skip.threshold", "0", asCount, "With `skip`, the most bytes in either image of the document."),
		honoured("cursor.max.await.time.ms", "0", asCount, "The longest that MongoDB holds one request for changes. 0 leaves it to mongocdc."),
	}},
	{"What is published", []Property{
		honoured("json.serialization.mode", "legacy", asOneOf(envelope.Serializations...), "With `format: debezium`, the spelling of the JSON inside the strings."),
		honoured("provide.transaction.metadata", "false", asBoolean, "Fills in `transaction`, and implies `order: listener`."),
		honoured("topic.prefix", "", asPrefix, "`source.name`, and the start of the subjects of `output: events`. It is the listener's name unless set, and changing it keeps the cursor."),
		honoured("topic.transaction", "transaction", asPrefix, "With `output: events`, the end of the subject of transaction markers."),
		honoured("heartbeat.interval.ms", "0", asCount, "With `output: events`, how often a heartbeat is published. The cursor of an idle listener advances either way."),
		honoured("topic.heartbeat.prefix", "__debezium-heartbeat", asPrefix, "The start of the subject of heartbeats."),
		honoured("topic.heartbeat.name", "", asPrefix, "The whole subject of heartbeats."),
		honoured("extended.headers.enabled", "true", asBoolean, "With `output: events`, adds Debezium's context headers."),
		noEffect("tombstones are never delivered, as with Debezium's NATS sink", "tombstones.on.delete"),
		noEffect("an event that cannot be built is always announced by a `skipped` notice, and the listener goes on", "event.processing.failure.handling.mode"),
		noEffect("it serves Avro converters", "schema.name.adjustment.mode", "field.name.adjustment.mode"),
		noEffect("keys are sent without a schema", "key.converter.schemas.enable"),
		noEffect("headers have a schema whenever payloads do", "header.converter.schemas.enable"),
		refused("NATS parts a subject with dots", "remove it", "topic.delimiter").unless("."),
		refused("the schema block is not a converter's setting here", "set `schemas: true` on the listener", "value.converter.schemas.enable").unless("false"),
		refused("events are always JSON", "remove it, and choose a `format`", "key.converter", "value.converter").unless("org.apache.kafka.connect.json.JsonConverter"),
		refused(javaPlugin, "remove it, and see `topic.prefix`", "topic.naming.strategy").unless("io.debezium.schema.DefaultTopicNamingStrategy"),
		refused(javaPlugin, "remove it", "sourceinfo.struct.maker").unless("io.debezium.connector.mongodb.MongoDbSourceInfoStructMaker"),
		refused(javaPlugin, "remove it", "transaction.metadata.factory").unless("io.debezium.pipeline.txmetadata.DefaultTransactionMetadataFactory"),
		refused(javaPlugin, "reshape events with `pipeline`, `fields` and `format`",
			"transforms*", "predicates*", "converters*", "post.processors*", "key.converter.*", "value.converter.*", "header.converter*"),
		refused("mongocdc does not send these", "use the notices in pages, `mongocdc status` and the metrics", "notification.*", "openlineage.*").unless("false"),
	}},
	{"Snapshots", []Property{
		honoured("snapshot.mode", string(NoData), asOneOf(NoData, WhenNeeded, Initial, InitialOnly, Always, never, byFlags, custom),
			"See [snapshots](snapshots.md). `never` is `no_data`, and `custom` is refused. Debezium's own default is `initial`."),
		honoured(snapshotFlag+"snapshot.data", "false", asBoolean, "With `configuration_based`: alone it is `initial_only`, and with `start.stream` it is `always`."),
		honoured(snapshotFlag+"start.stream", "false", asBoolean, "With `configuration_based`: alone it is `no_data`."),
		honoured(snapshotFlag+"snapshot.on.data.error", "false", asBoolean, "With `configuration_based`: `always` does this anyway. Without `snapshot.data` it is refused."),
		honoured("snapshot.new.collections", "true", asBoolean, "mongocdc's own. With `when_needed` or `initial`, backfills a collection that an edit adds."),
		honoured("snapshot.apply.pipeline", "true", asBoolean, "mongocdc's own. Passes snapshot rows through the pipeline."),
		honoured("snapshot.include.collection.list", "", asList, "Patterns for the captured collections that are snapshotted, whatever `filters.match.mode` says."),
		honoured(overrides, "", asList, "Exact `db.collection` names, each of which has a filter."),
		honoured(overrides+".*", "", asQuery("object"), "Ends in `db.collection`, and holds the `find` filter for that collection's snapshots."),
		honoured("snapshot.fetch.size", "0", asCount, "Documents in each reply from MongoDB. 0 leaves it to mongocdc."),
		honoured("snapshot.max.threads", "", checked(integer(1, 1024)), "How many parts of a snapshot are read at once."),
		honoured("incremental.snapshot.chunk.size", "", checked(integer(1, math.MaxInt32)), "Documents in each chunk of a snapshot."),
		noEffect("MongoDB has no schema to snapshot", snapshotFlag+"snapshot.schema", snapshotFlag+"snapshot.on.schema.error"),
		noEffect("there is no Kafka Connect rebalance to wait for", "snapshot.delay.ms", "streaming.delay.ms"),
		noEffect("snapshots need no signals, and write no markers", "signal.poll.interval.ms", "incremental.snapshot.watermarking.strategy"),
		refused(javaPlugin, "choose another `snapshot.mode`", "snapshot.mode.custom.name"),
		refused("mongocdc takes no signals", "remove it, and run `mongocdc snapshot` to backfill",
			"signal.data.collection", "signal.enabled.channels", "signal.kafka.*", "signal.consumer.*", "signal.file").unless("source"),
	}},
	{"The connection", []Property{
		honoured(connectionString, "", checked(checkedText(checkURI)), "Becomes a connection named after the listener. Its options win over the properties below."),
		honoured("mongodb.user", "", checked(checkedText(checkReferences)), "The user's name, as it is. It may be `${MONGO…}`."),
		honoured("mongodb.password", "", asPassword, "The password, as it is, with no percent-encoding. It may be `${MONGO…}`."),
		honoured("mongodb.authsource", "", asText, "The database that holds the user."),
		honoured("mongodb.ssl.enabled", "false", asBoolean, "Connects with TLS."),
		honoured("mongodb.ssl.invalid.hostname.allowed", "false", asBoolean, "Accepts a trusted certificate for another host name."),
		honoured("mongodb.connect.timeout.ms", "", asCount, "How long to wait for a new connection."),
		honoured("mongodb.server.selection.timeout.ms", "", asCount, "How long to wait for a suitable server."),
		honoured("mongodb.heartbeat.frequency.ms", "", asCount, "How often the driver checks each server."),
		honoured("mongodb.socket.timeout.ms", "", asCount, "How long to wait for a reply."),
		honoured("errors.max.retries", "-1", checked(integer(-1, math.MaxInt32)), "How often to try again after an error from MongoDB. -1 is without end."),
		honoured("retriable.restart.connector.wait.ms", "", asCount, "A fixed wait before trying again, instead of a back-off."),
		refused("mongocdc reads no Java key stores", "name PEM files in the URI, with `tlsCAFile` and `tlsCertificateKeyFile`",
			"mongodb.ssl.keystore", "mongodb.ssl.keystore.password", "mongodb.ssl.truststore", "mongodb.ssl.truststore.password"),
		refused("mongocdc reads no Java key stores", "remove it", "mongodb.ssl.keystore.type", "mongodb.ssl.truststore.type").unless("PKCS12"),
		refused("a sharded cluster is read through mongos", "remove it", "mongodb.connection.mode", "mongodb.connection.string.shard.params").unless("sharded"),
		refused(javaPlugin, "set `authMechanism` in the URI", "mongodb.authentication.class").unless("io.debezium.connector.mongodb.connection.DefaultMongoDbAuthProvider"),
	}},
	{"The rest", []Property{
		noEffect("Debezium's MongoDB connector ignores it too", "mongodb.poll.interval.ms", "connect.max.attempts", "source.struct.version", "skip.messages.without.change"),
		noEffect("there is no schema cache to guard", "guardrail.collections.max", "guardrail.collections.limit.action"),
		noEffect("there is no queue to poll, and `pageSize` and `maxWaitTime` size the pages", "max.batch.size", "max.queue.size", "max.queue.size.in.bytes", "poll.interval.ms"),
		noEffect("the cursor is always kept in NATS", "offset.*", "internal.mongodb.allow.offset.invalidation"),
		noEffect("it is for Kafka Connect or JMX", "name", "connector.class", "tasks.max", "topic.cache.size", "topic.creation.*", "custom.metric.tags",
			"custom.sanitize.pattern", "statistics.metrics.enabled", "connection.validation.timeout.ms", "executor.shutdown.timeout.ms"),
	}},
}

const javaPlugin = "it needs a Java plug-in"
