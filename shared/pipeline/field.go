package pipeline

import (
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// A field is a key, or a dotted path, with its value.
type field struct {
	path  string
	value bson.RawValue
}

func (f field) isOperator() bool { return strings.HasPrefix(f.path, "$") }

func (f field) excluded() bool {
	on, isFlag := flag(f.value)
	return isFlag && !on
}

var logical = []string{"$and", "$or", "$nor"}

// branches returns the filters under a well-formed $and, $or or $nor, and nil for anything else.
func (f field) branches() []bson.RawValue {
	if !slices.Contains(logical, f.path) || f.value.Type != bson.TypeArray {
		return nil
	}
	branches := itemsOrSelf(f.value)
	if slices.ContainsFunc(branches, func(v bson.RawValue) bool { return v.Type != bson.TypeEmbeddedDocument }) {
		return nil
	}
	return branches
}

// flag reads a boolean, or a number that stands for one.
func flag(value bson.RawValue) (on, ok bool) {
	if decimal, ok := value.Decimal128OK(); ok {
		digits, _, err := decimal.BigInt()
		return err != nil || digits.Sign() != 0, true
	}
	if number, ok := value.AsFloat64OK(); ok {
		return number != 0, true
	}
	return value.BooleanOK()
}

// children returns what is in a document or an array, and nil for any other value.
func children(value bson.RawValue) (fields []field) {
	if value.Type != bson.TypeEmbeddedDocument && value.Type != bson.TypeArray {
		return nil
	}
	elements, _ := bson.Raw(value.Value).Elements() // damaged BSON reads as empty, and MongoDB refuses it
	for _, element := range elements {
		fields = append(fields, field{element.Key(), element.Value()})
	}
	return fields
}

// fieldsOf returns what is in a document, and nil for any other value.
func fieldsOf(value bson.RawValue) []field {
	if value.Type != bson.TypeEmbeddedDocument {
		return nil
	}
	return children(value)
}

// itemsOrSelf returns what is in an array, or else the value alone.
func itemsOrSelf(value bson.RawValue) (items []bson.RawValue) {
	if value.Type != bson.TypeArray {
		return []bson.RawValue{value}
	}
	for _, f := range children(value) {
		items = append(items, f.value)
	}
	return items
}

// lookup returns the zero value unless value is a document with that key.
func lookup(value bson.RawValue, key string) bson.RawValue {
	if document, ok := value.DocumentOK(); ok {
		return document.Lookup(key)
	}
	return bson.RawValue{}
}

func documentValue(raw bson.Raw) bson.RawValue {
	return bson.RawValue{Type: bson.TypeEmbeddedDocument, Value: raw}
}
