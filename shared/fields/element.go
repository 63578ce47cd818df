package fields

import (
	"encoding/binary"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"
)

// minDocument is the size of an empty document: its length, and a closing zero.
const minDocument = 5

// element is one member of a document or an array.
type element struct {
	raw     []byte
	valueAt int
}

func (el *element) kind() bson.Type { return bson.Type(el.raw[0]) }
func (el *element) key() []byte     { return el.raw[1 : el.valueAt-1] }
func (el *element) value() []byte   { return el.raw[el.valueAt:] }

func (el *element) nests() bool {
	return el.kind() == bson.TypeEmbeddedDocument || el.kind() == bson.TypeArray
}

// read takes the element at the start of b, and reports whether there is a whole one. Most of an edit's time goes
// here, so the common types are sized in place, and the driver sizes the others.
func (el *element) read(b []byte) bool {
	at := 1
	for at < len(b) && b[at] != 0 {
		at++
	}
	if at++; at > len(b) {
		return false
	}
	var size int
	switch kind := bson.Type(b[0]); {
	case kind == bson.TypeString && at+4 <= len(b):
		size = 4 + int(binary.LittleEndian.Uint32(b[at:]))
	case (kind == bson.TypeEmbeddedDocument || kind == bson.TypeArray) && at+4 <= len(b):
		size = int(binary.LittleEndian.Uint32(b[at:]))
	case kind == bson.TypeInt32:
		size = 4
	case kind == bson.TypeDouble, kind == bson.TypeDateTime, kind == bson.TypeInt64:
		size = 8
	default:
		value, _, ok := bsoncore.ReadValue(b[at:], bsoncore.Type(kind))
		if !ok {
			return false
		}
		size = len(value.Data)
	}
	if size < 0 || size > len(b)-at {
		return false
	}
	el.raw, el.valueAt = b[:at+size], at
	return true
}

// Lookup returns a member of doc, which may be nil, or else the zero RawValue. Unlike the driver's, it never allocates.
func Lookup[T string | []byte](doc bson.Raw, name T) bson.RawValue {
	var el element
	for rest := doc[min(4, len(doc)):]; el.read(rest); rest = rest[len(el.raw):] {
		if string(el.key()) == string(name) {
			return bson.RawValue{Type: el.kind(), Value: el.value()}
		}
	}
	return bson.RawValue{}
}

// HasShardKey reports whether a documentKey holds more than the _id.
func HasShardKey(key bson.Raw) bool {
	var first element
	return len(key) > minDocument && first.read(key[4:]) && len(key) > minDocument+len(first.raw)
}
