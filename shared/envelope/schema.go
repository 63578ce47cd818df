package envelope

import "strings"

// These are nodes of Kafka Connect's schema JSON, without their braces and their "field". In a group's node,
// partsMark stands for the nodes of its parts.
const (
	partsMark = "%"

	requiredString = `"type":"string","optional":false`
	optionalString = `"type":"string","optional":true`
	requiredInt32  = `"type":"int32","optional":false`
	requiredInt64  = `"type":"int64","optional":false`
	optionalInt64  = `"type":"int64","optional":true`
	structOf       = `"type":"struct","fields":[`

	jsonSchema     = optionalString + `,"name":"io.debezium.data.Json","version":1`
	snapshotSchema = optionalString + `,"name":"io.debezium.data.Enum","version":1,"parameters":{"allowed":` +
		`"true,first,first_in_data_collection,last_in_data_collection,last,false,incremental"},"default":"false"`
	removedFieldsSchema   = `"type":"array","items":{` + requiredString + `},"optional":true`
	truncatedArraysSchema = `"type":"array","items":{` + structOf + `{` + requiredString + `,"field":"field"},{` +
		requiredInt32 + `,"field":"size"}],"optional":false,` +
		`"name":"io.debezium.connector.mongodb.changestream.truncatedarray","version":1},"optional":true`
	updateDescriptionSchema = structOf + partsMark +
		`],"optional":true,"name":"io.debezium.connector.mongodb.changestream.updatedescription","version":1`
	sourceSchema      = structOf + partsMark + `],"optional":false,"name":"io.debezium.connector.mongo.Source","version":1`
	transactionSchema = structOf + partsMark + `],"optional":true,"name":"event.block","version":1`
)

// These are whole schemas.
const (
	heartbeatSchema = `{` + structOf + `{` + requiredInt64 + `,"field":"ts_ms"}],"optional":false,` +
		`"name":"io.debezium.connector.common.Heartbeat","version":1}`
	markerSchema = `{` + structOf + `{` + requiredString + `,"field":"status"},{` + requiredString + `,"field":"id"},{` +
		optionalInt64 + `,"field":"event_count"},{"type":"array","items":{` + structOf + `{` +
		requiredString + `,"field":"data_collection"},{` + requiredInt64 + `,"field":"event_count"}],"optional":true,` +
		`"name":"event.collection","version":1},"optional":true,"field":"data_collections"},{` +
		requiredInt64 + `,"field":"ts_ms"}],"optional":false,` +
		`"name":"io.debezium.connector.common.TransactionMetadataValue","version":1}`
)

// schemaOf returns the nodes of the members that slots write.
func schemaOf(slots []slot) string {
	var nodes []string
	for _, s := range slots {
		if s.schema != "" {
			node := strings.Replace(s.schema, partsMark, schemaOf(s.slots), 1)
			nodes = append(nodes, `{`+node+`,"field":"`+s.name+`"}`)
		}
	}
	return strings.Join(nodes, ",")
}

// appendSchema appends the schema of the current event's record, given the nodes of its members.
func (w *Writer) appendSchema(dst []byte, nodes string) []byte {
	dst = append(append(dst, `{`+structOf...), nodes...)
	dst = append(append(dst, `],"optional":false,"name":"`...), w.Subject(w.view.Change.NS)...) // a subject needs no escapes
	return append(dst, `.Envelope"}`...)
}
