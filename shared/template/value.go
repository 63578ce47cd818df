package template

import (
	"bytes"
	"encoding/binary"
	"math"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"
)

// typeText marks a string without BSON's length and terminator, so that any bytes can be a value without a copy.
const typeText bson.Type = 0x80

var (
	missing    bson.RawValue
	trueValue  = bson.RawValue{Type: bson.TypeBoolean, Value: []byte{1}}
	falseValue = bson.RawValue{Type: bson.TypeBoolean, Value: []byte{0}}
)

func textValue(text []byte) bson.RawValue { return bson.RawValue{Type: typeText, Value: text} }

func boolValue(b bool) bson.RawValue {
	if b {
		return trueValue
	}
	return falseValue
}

func (r *run) intValue(n int) bson.RawValue {
	v := r.keep(binary.LittleEndian.AppendUint32(r.scratch, uint32(n)))
	v.Type = bson.TypeInt32
	return v
}

func isAbsent(v bson.RawValue) bool {
	return v.Type == missing.Type || v.Type == bson.TypeNull || v.Type == bson.TypeUndefined
}

// asText returns the text of the values that need no formatting.
func asText(v bson.RawValue) ([]byte, bool) {
	switch {
	case v.Type == typeText:
		return v.Value, true
	case v.Type == bson.TypeString && len(v.Value) > 4:
		return v.Value[4 : len(v.Value)-1], true
	default:
		return nil, isAbsent(v)
	}
}

// truthy follows Handlebars: false, zero, NaN, empty strings, empty arrays and absent values are false.
func (r *run) truthy(v bson.RawValue) bool {
	if text, ok := asText(v); ok {
		return len(text) > 0
	}
	if v.Type == bson.TypeBoolean || v.IsNumber() {
		n := r.number(v).float
		return n != 0 && !math.IsNaN(n)
	}
	return v.Type != bson.TypeArray || len(elementsOf(v)) > 0
}

// Descend steps from v through the fields of documents and the indexes of arrays.
// It returns the zero RawValue if the path leads nowhere.
func Descend(v bson.RawValue, path []string) bson.RawValue {
	for _, step := range path {
		rest := elementsOf(v)
		for {
			var name []byte
			if name, v, rest = rest.next(); v.Type == missing.Type {
				return missing
			}
			if string(name) == step {
				break
			}
		}
	}
	return v
}

// elements are the encoded fields of a document or array. Unlike the driver's, they are read without allocating.
type elements []byte

func elementsOf(v bson.RawValue) elements {
	if v.Type != bson.TypeEmbeddedDocument && v.Type != bson.TypeArray || len(v.Value) < 5 {
		return nil
	}
	return v.Value[4 : len(v.Value)-1]
}

// next returns the first element. Its value is missing at the end, or if the BSON is corrupt.
func (e elements) next() (name []byte, v bson.RawValue, rest elements) {
	end := bytes.IndexByte(e, 0)
	if end < 1 {
		return nil, missing, nil
	}
	value, rest, ok := bsoncore.ReadValue(e[end+1:], bsoncore.Type(e[0]))
	if !ok {
		return nil, missing, nil
	}
	return e[1:end], bson.RawValue{Type: bson.Type(e[0]), Value: value.Data}, rest
}
