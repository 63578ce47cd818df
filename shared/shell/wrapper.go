package shell

import (
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// wrappers holds the keys that open an Extended JSON value, each with a sample. $regex and $type are not among them,
// because they are query operators.
var wrappers = map[string]string{
	"$binary":            `{base64: "AQI=", subType: "00"}`,
	"$code":              `"return 1"`,
	"$date":              `"2024-05-31T12:00:00Z"`,
	"$dbPointer":         `{$ref: "shop.orders", $id: {$oid: "665f1c2ab9e77a0001a4d2c3"}}`,
	"$maxKey":            `1`,
	"$minKey":            `1`,
	"$numberDecimal":     `"9.99"`,
	"$numberDouble":      `"1.5"`,
	"$numberInt":         `"42"`,
	"$numberLong":        `"42"`,
	"$oid":               `"665f1c2ab9e77a0001a4d2c3"`,
	"$regularExpression": `{pattern: "^a", options: "i"}`,
	"$symbol":            `"name"`,
	"$timestamp":         `{t: 1717156800, i: 1}`,
	"$undefined":         `true`,
	"$uuid":              `"3b241101-e2bb-4255-8caf-4136c566a962"`,
}

// unwrap replaces the document that starts at out[head], and at start in the text, with the value that it stands
// for, if it is an Extended JSON wrapper.
func (p *parser) unwrap(start, head int) (bson.Type, error) {
	document := bson.Raw(p.out[head:])
	first, err := document.IndexErr(0)
	if err != nil {
		return bson.TypeEmbeddedDocument, nil
	}
	key := first.Key()
	var wrapper any = document
	if data := document.Lookup("$binary"); key == "$type" && !data.IsZero() && countKeys(document) == 2 {
		// The driver knows the version 1 form only with $binary first.
		key, wrapper = "$binary", bson.D{{Key: "$binary", Value: data}, {Key: "$type", Value: first.Value()}}
	}
	sample, ok := wrappers[key]
	if !ok {
		return bson.TypeEmbeddedDocument, nil
	}
	// Wrappers take plain numbers, but the scope of code must keep its types.
	text, err := bson.MarshalExtJSON(bson.D{{Key: "value", Value: wrapper}}, key == "$code", false)
	var read bson.Raw
	if err == nil {
		err = bson.UnmarshalExtJSON(text, false, &read)
	}
	if err != nil {
		return 0, p.fail(start, fmt.Sprintf("this %s is not valid Extended JSON (%.200s)", key, err), fmt.Sprintf("write it like {%s: %s}", key, sample))
	}
	value := read.Lookup("value")
	p.out = append(p.out[:head], value.Value...)
	return value.Type, nil
}

func countKeys(document bson.Raw) int {
	elements, _ := document.Elements() // the parser has just written it
	return len(elements)
}
