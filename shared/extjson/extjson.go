// Package extjson appends BSON to a buffer as JSON, in one walk and without allocating.
//
// Every BSON value gives valid JSON in every dialect. Fields keep their order, duplicates included, and bytes that
// are not UTF-8 become U+FFFD. Like any append, a call may write to the spare capacity of its buffer.
//
// The Debezium dialects follow MongoDB's Java driver, whose text depends a little on the JVM: Java 17 escapes
// characters that are newer than its Unicode tables, and gives some large doubles more digits than they need.
// Neither is copied here.
//
// [Plain] is for readers that know nothing of BSON, and does not keep types:
//
//	ObjectId             "665f1c2ab9e77a0001a4d2c3"
//	UUID (subtype 4)     "73ffd264-44b3-4c69-90e8-e7d1dfc035d4"
//	other binary         a base64 string
//	date                 "2023-11-14T22:13:20.120Z"; years outside 0 to 9999 have a sign and six or more digits
//	integer              a number; beyond ±2^53, a string
//	double               a number, 5 rather than 5.0; or "NaN", "Infinity", "-Infinity"
//	decimal              "1.50"
//	timestamp            {"t":1700000000,"i":1}
//	regular expression   "/^a/im"
//	code, symbol         a string
//	code with scope      {"code":"f()","scope":{"x":1}}
//	DBPointer            {"$ref":"shop.orders","$id":"665f1c2ab9e77a0001a4d2c3"}
//	undefined            null
//	min key, max key     "MinKey", "MaxKey"
package extjson

import (
	"errors"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// MaxDepth is how deep documents and arrays may nest. MongoDB itself stops at 200.
const MaxDepth = 256

// ErrCorrupt is wrapped by every error of this package.
var ErrCorrupt = errors.New("corrupt BSON")

// Dialect is a way of writing BSON as JSON. Dialects can be compared, and the zero value is [Relaxed].
type Dialect struct {
	style  style
	quoted bool
}

var (
	// Relaxed is relaxed Extended JSON v2, except that integers beyond ±2^53 keep their $numberLong wrapper,
	// so that no JSON parser rounds them.
	Relaxed = Dialect{style: relaxed}
	// Canonical is canonical Extended JSON v2, which keeps every type.
	Canonical = Dialect{style: canonical}
	// Plain has no type wrappers; the package comment lists its forms.
	Plain = Dialect{style: plain}

	// DebeziumStrict is Extended JSON v1 as Debezium writes before and after by default. It differs in one way:
	// NaN and the infinities are wrapped in $numberDouble, because Debezium's bare words are not JSON.
	DebeziumStrict = Dialect{style: debeziumStrict}
	// DebeziumRelaxed is Debezium's json.serialization.mode=relaxed, and the text of its keys.
	DebeziumRelaxed = Dialect{style: debeziumRelaxed}
	// DebeziumExtended is Debezium's json.serialization.mode=extended.
	DebeziumExtended = Dialect{style: debeziumExtended}
	// DebeziumLoose is DebeziumRelaxed with a space after each comma, as Debezium writes updatedFields by default.
	DebeziumLoose = Dialect{style: debeziumLoose}
	// DebeziumEnvelope is Relaxed with the escapes of Jackson, which writes the JSON around Debezium's documents.
	DebeziumEnvelope = Dialect{style: jackson}
)

// Quoted returns the dialect that writes d's text as one JSON string. Quoting again changes nothing.
func (d Dialect) Quoted() Dialect {
	d.quoted = true
	return d
}

// AppendDocument appends doc as a JSON object. On an error, it returns dst at its original length.
func (d Dialect) AppendDocument(dst []byte, doc bson.Raw) ([]byte, error) {
	return d.AppendValue(dst, bson.RawValue{Type: bson.TypeEmbeddedDocument, Value: doc})
}

// AppendValue appends v as a JSON value. On an error, it returns dst at its original length.
func (d Dialect) AppendValue(dst []byte, v bson.RawValue) ([]byte, error) {
	out, s := dst, &syntaxes[d.style]
	if d.quoted {
		out, s = append(out, '"'), &quotedSyntaxes[d.style]
	}
	out, size := s.appendValue(out, v.Type, v.Value, MaxDepth)
	if size != len(v.Value) {
		return dst, corruption(size)
	}
	if d.quoted {
		out = append(out, '"')
	}
	return out, nil
}

// AppendText appends v as [Plain] does, except that what Plain writes as a string comes without quotes or escapes.
// The bytes of a BSON string are copied as they are.
func AppendText(dst []byte, v bson.RawValue) ([]byte, error) {
	switch v.Type {
	case bson.TypeString, bson.TypeSymbol, bson.TypeJavaScript:
		text, size := readString(v.Value)
		if size != len(v.Value) {
			return dst, corruption(size)
		}
		return append(dst, text...), nil
	case bson.TypeRegex:
		pattern, options, size := readRegex(v.Value)
		if size != len(v.Value) {
			return dst, corruption(size)
		}
		dst = append(append(dst, '/'), pattern...)
		return append(append(dst, '/'), options...), nil
	}
	// No other string that Plain writes holds an escape.
	out, err := Plain.AppendValue(dst, v)
	if err == nil && out[len(dst)] == '"' {
		out = append(out[:len(dst)], out[len(dst)+1:len(out)-1]...)
	}
	return out, err
}

// AppendString appends s as a JSON string. Bytes that are not UTF-8 become U+FFFD.
func AppendString[T ~string | ~[]byte](dst []byte, s T) []byte {
	dst = syntaxes[relaxed].appendEscaped(append(dst, '"'), []byte(s))
	return append(dst, '"')
}

// The walk reports a failure as a negative size, which keeps its results in registers.
const (
	badLength = -1 - iota
	badType
	badBoolean
	tooDeep
)

func corruption(size int) error {
	switch size {
	case badType:
		return fmt.Errorf("%w: a value has an unknown type", ErrCorrupt)
	case badBoolean:
		return fmt.Errorf("%w: a boolean is neither 0 nor 1", ErrCorrupt)
	case tooDeep:
		return fmt.Errorf("%w: nested more than %d levels deep", ErrCorrupt, MaxDepth)
	default:
		return fmt.Errorf("%w: a value does not end where its length says", ErrCorrupt)
	}
}
