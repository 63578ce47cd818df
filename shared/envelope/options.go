// Package envelope writes a change as JSON: an event of a page, or one of Debezium Server's messages.
// It appends straight from BSON, and does not allocate for each event.
package envelope

import (
	"github.com/mongocdc/mongocdc/shared/extjson"
	"github.com/mongocdc/mongocdc/shared/fields"
	"github.com/mongocdc/mongocdc/shared/template"
)

// Options are the parts of a listener that shape its events. The zero value gives the defaults.
type Options struct {
	Fields fields.Selection
	Format Format
	// Serialization matters only when Format is Debezium.
	Serialization Serialization
	// TraceKey and DataURI are nil where the listener has no template.
	TraceKey, DataURI *template.Template
	Topics            Topics
	// Version is source.version.
	Version string
	// Transactions is provide.transaction.metadata.
	Transactions bool
	// Schemas wraps each of Debezium Server's messages with its schema.
	Schemas bool
	// ContextHeaders is extended.headers.enabled; see Headers.
	ContextHeaders bool
}

// Format is how documents are written. The zero value is Relaxed.
type Format string

// The formats.
const (
	Relaxed   Format = "relaxed"
	Canonical Format = "canonical"
	Plain     Format = "plain"
	Debezium  Format = "debezium"
)

// Formats lists every Format.
var Formats = []Format{Relaxed, Canonical, Plain, Debezium}

// Serialization is Debezium's json.serialization.mode. The zero value is SerializationLegacy.
type Serialization string

// The serialization modes.
const (
	SerializationLegacy   Serialization = "legacy"
	SerializationStrict   Serialization = "strict"
	SerializationRelaxed  Serialization = "relaxed"
	SerializationExtended Serialization = "extended"
)

// Serializations lists every Serialization.
var Serializations = []Serialization{SerializationLegacy, SerializationStrict, SerializationRelaxed, SerializationExtended}

// dialects says how each kind of document is written.
type dialects struct {
	key, image, updatedFields extjson.Dialect
	// envelope is for the members around the documents.
	envelope extjson.Dialect
}

func (o Options) dialects() dialects {
	same := func(d extjson.Dialect) dialects { return dialects{d, d, d, extjson.Relaxed} }
	quoted := func(image, updatedFields extjson.Dialect) dialects {
		return dialects{extjson.Relaxed, image.Quoted(), updatedFields.Quoted(), extjson.DebeziumEnvelope}
	}
	switch {
	case o.Format == Canonical:
		return same(extjson.Canonical)
	case o.Format == Plain:
		return same(extjson.Plain)
	case o.Format != Debezium:
		return same(extjson.Relaxed)
	case o.Serialization == SerializationStrict:
		return quoted(extjson.DebeziumStrict, extjson.DebeziumStrict)
	case o.Serialization == SerializationRelaxed:
		return quoted(extjson.DebeziumRelaxed, extjson.DebeziumRelaxed)
	case o.Serialization == SerializationExtended:
		return quoted(extjson.DebeziumExtended, extjson.DebeziumExtended)
	default:
		return quoted(extjson.DebeziumStrict, extjson.DebeziumLoose)
	}
}
