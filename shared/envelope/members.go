package envelope

import (
	"strconv"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/extjson"
)

// A member is one field of the envelope. The record, its schema and what templates see all come from these tables.
type member struct {
	name   string
	kind   kind
	schema string
	needs  Needs
	// value gives the zero RawValue for null. A group's value says only whether it exists.
	value func(*view) bson.RawValue
	parts []member
}

type kind uint8

const (
	fixed    kind = iota // has Debezium's shape in every format
	constant             // is fixed, and the same in all of a listener's events
	group                // is made of parts
	image                // is a whole document
	updates              // is a document keyed by an update's paths
	extra                // is not Debezium's: left out in its format, and when null
	block                // is the envelope's schema
)

var (
	removedFields   = member{name: "removedFields", schema: removedFieldsSchema, needs: Needs{Delta: true}, value: (*view).removedFields}
	updatedFields   = member{name: "updatedFields", kind: updates, schema: jsonSchema, needs: Needs{Delta: true}, value: (*view).updatedFields}
	truncatedArrays = member{name: "truncatedArrays", schema: truncatedArraysSchema, needs: Needs{Delta: true}, value: (*view).truncatedArrays}
)

// envelopeMembers has Debezium's order, with the fields that Debezium has elsewhere next to their kin.
var envelopeMembers = []member{
	{name: "before", kind: image, schema: jsonSchema, needs: Needs{Before: true}, value: (*view).before},
	{name: "after", kind: image, schema: jsonSchema, needs: Needs{After: true}, value: (*view).after},
	{
		name: "updateDescription", kind: group, schema: updateDescriptionSchema, needs: Needs{Delta: true},
		value: func(v *view) bson.RawValue { return document(v.delta) },
		parts: []member{
			removedFields, updatedFields, truncatedArrays,
			{name: "disambiguatedPaths", kind: extra, needs: Needs{Delta: true}, value: func(v *view) bson.RawValue { return v.inDelta("disambiguatedPaths") }},
		},
	},
	removedFields, updatedFields, truncatedArrays,
	{name: "source", kind: group, schema: sourceSchema, value: always, parts: sourceMembers},
	{name: "op", schema: optionalString, value: (*view).op},
	{name: "ts_ms", schema: optionalInt64, value: func(v *view) bson.RawValue { return v.number(v.Now.UnixMilli()) }},
	{name: "ts_us", schema: optionalInt64, value: func(v *view) bson.RawValue { return v.number(v.Now.UnixMicro()) }},
	{name: "ts_ns", schema: optionalInt64, value: func(v *view) bson.RawValue { return v.number(v.Now.UnixNano()) }},
	{name: "transaction", kind: group, schema: transactionSchema, value: ofTransaction(always), parts: transactionMembers},
	{name: "schema", kind: block, value: null},
}

var sourceMembers = []member{
	{name: "version", kind: constant, schema: requiredString, value: func(v *view) bson.RawValue { return v.text(v.options.Version) }},
	{name: "connector", kind: constant, schema: requiredString, value: func(v *view) bson.RawValue { return v.text(connector) }},
	{name: "name", kind: constant, schema: requiredString, value: func(v *view) bson.RawValue { return v.text(v.options.Topics.Prefix) }},
	{name: "ts_ms", schema: requiredInt64, value: func(v *view) bson.RawValue { return v.number(SourceMillis(v.Change)) }},
	{name: "snapshot", schema: snapshotSchema, value: (*view).snapshot},
	{name: "db", schema: requiredString, value: func(v *view) bson.RawValue { return v.text(v.Change.NS.Database()) }},
	{name: "sequence", kind: constant, schema: optionalString, value: null},
	{name: "ts_us", schema: optionalInt64, value: func(v *view) bson.RawValue { return v.number(SourceMillis(v.Change) * 1e3) }},
	{name: "ts_ns", schema: optionalInt64, value: func(v *view) bson.RawValue { return v.number(SourceMillis(v.Change) * 1e6) }},
	{name: "collection", schema: requiredString, value: func(v *view) bson.RawValue { return v.text(v.Change.NS.Collection()) }},
	{name: "ord", schema: requiredInt32, value: (*view).ord},
	{name: "lsid", schema: optionalString, value: (*view).lsid},
	{name: "txnNumber", schema: optionalInt64, value: (*view).txnNumber},
	{name: "wallTime", schema: optionalInt64, value: (*view).wallTime},
}

var transactionMembers = []member{
	{name: "id", schema: requiredString, value: ofTransaction(func(v *view) bson.RawValue { return v.text(v.Transaction.ID) })},
	{name: "total_order", schema: requiredInt64, value: ofTransaction(func(v *view) bson.RawValue { return v.number(int64(v.Transaction.TotalOrder)) })},
	{name: "data_collection_order", schema: requiredInt64, value: ofTransaction(func(v *view) bson.RawValue { return v.number(int64(v.Transaction.CollectionOrder)) })},
}

// ofTransaction makes a value null outside a transaction, and when the listener did not ask for their metadata.
func ofTransaction(value func(*view) bson.RawValue) func(*view) bson.RawValue {
	return func(v *view) bson.RawValue {
		if !v.options.Transactions || v.Transaction == nil {
			return bson.RawValue{}
		}
		return value(v)
	}
}

const connector = "mongodb"

// SourceMillis is a change's source.ts_ms, which is also the time of a transaction's markers.
func SourceMillis(c *change.Change) int64 {
	if c.WallTime != 0 {
		return c.WallTime
	}
	return int64(c.ClusterTime.T) * 1000
}

// TransactionID is Debezium's id of the transaction that c is part of, or "" outside one.
func TransactionID(c *change.Change) string {
	if c.Session == nil {
		return ""
	}
	id, _ := extjson.DebeziumStrict.AppendDocument(nil, c.Session) // a corrupt lsid leaves the number
	return string(strconv.AppendInt(append(id, ':'), c.TxnNumber, 10))
}
