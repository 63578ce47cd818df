// Package envelope writes a change as JSON: an event of a page, or one of Debezium Server's messages.
// It appends straight from BSON, and does not allocate for each event.
package envelope

import (
	"slices"
	"strings"

	"github.com/mongocdc/mongocdc/shared/change"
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

// ParseFormat finds a Format by its name, in any letter case.
func ParseFormat(name string) (Format, bool) { return parse(name, Formats) }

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

// ParseSerialization finds a Serialization by its name, in any letter case.
func ParseSerialization(name string) (Serialization, bool) { return parse(name, Serializations) }

func parse[T ~string](name string, known []T) (T, bool) {
	if value := T(strings.ToLower(strings.TrimSpace(name))); slices.Contains(known, value) {
		return value, true
	}
	return "", false
}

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

// Needs says which of a change's documents are used, so that MongoDB is asked for no others.
type Needs struct {
	After, Before, Delta bool
}

// Needs returns what Fields or a template uses. A template's bare path, such as {{status}}, reads after or else
// before, and so needs both.
func (o Options) Needs() Needs {
	needs := Needs{After: o.Fields.Keeps("after"), Before: o.Fields.Keeps("before"), Delta: o.Fields.Keeps("updateDescription")}
	for _, t := range []*template.Template{o.TraceKey, o.DataURI} {
		if t == nil {
			continue
		}
		for _, path := range t.Paths() {
			m, _ := resolve(path)
			needs = Needs{needs.After || m.needs.After, needs.Before || m.needs.Before, needs.Delta || m.needs.Delta}
		}
	}
	return needs
}

// Strip takes out of a change the documents that are not needed.
func (n Needs) Strip(c *change.Change) {
	if !n.After {
		c.After = nil
	}
	if !n.Before {
		c.Before = nil
	}
	if !n.Delta {
		c.Delta = nil
	}
}
