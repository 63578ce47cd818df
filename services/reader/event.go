package reader

import (
	"errors"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/namespace"
)

var errMalformed = errors.New("MongoDB sent a change event that cannot be read")

// event is a change event, decoded but not copied. Its Op is zero if it is of no interest.
type event struct {
	change.Change
	raw bson.Raw
	// originalAfter and originalBefore are the images as they were before the pipeline, for `where`.
	originalAfter, originalBefore bson.Raw
	// fragment counts from 1 up to fragments, in a piece of a split event.
	fragment, fragments int64
}

// decoder reads change events by the names of their fields, in one pass.
type decoder struct {
	names   namespace.Interner
	scratch []byte
}

func (d *decoder) decode(raw bson.Raw, e *event) error {
	*e = event{raw: raw}
	var notedAfter, notedBefore bsoncore.Value
	for rest := raw[4 : len(raw)-1]; len(rest) > 0; {
		element, after, ok := bsoncore.ReadElement(rest)
		if !ok {
			return errMalformed
		}
		rest = after
		name := element.KeyBytes()
		value := bsoncore.Value{Type: bsoncore.Type(element[0]), Data: element[len(name)+2:]}
		switch string(name) {
		case "_id":
			e.Token = text(member(value, "_data"))
		case "operationType":
			e.Op = operation(text(value))
		case "clusterTime":
			e.ClusterTime.T, e.ClusterTime.I, _ = value.TimestampOK()
		case "wallTime":
			e.WallTime, _ = value.DateTimeOK()
		case "ns":
			e.NS = d.name(value)
		case "to":
			e.To = d.name(value)
		case "documentKey":
			e.Key = document(value)
		case afterField:
			e.After = document(value)
		case beforeField:
			e.Before = document(value)
		case "updateDescription":
			e.Delta = document(value)
		case "lsid":
			e.Session = document(value)
		case "txnNumber":
			e.TxnNumber, _ = value.AsInt64OK()
		case "splitEvent":
			e.fragment, _ = member(value, "fragment").AsInt64OK()
			e.fragments, _ = member(value, "of").AsInt64OK()
		case originalAfterField:
			notedAfter = value
		case originalBeforeField:
			notedBefore = value
		}
	}
	e.After, e.originalAfter = withOriginal(e.After, notedAfter)
	e.Before, e.originalBefore = withOriginal(e.Before, notedBefore)
	if e.Op != change.Rename {
		e.To = "" // a pipeline may have made a field of that name
	}
	if len(e.Token) == 0 {
		return errMalformed
	}
	if e.fragment == 0 {
		e.Token = cursor.Clip(e.Token)
	}
	return nil
}

// withOriginal reads the note of what an image was. Setting a field in a missing image makes one up, which must not
// pass for the document.
func withOriginal(image bson.Raw, noted bsoncore.Value) (reshaped, original bson.Raw) {
	if existed, isFlag := noted.BooleanOK(); isFlag && !existed {
		return nil, nil
	} else if noted.Type == bsoncore.TypeEmbeddedDocument {
		return image, document(noted)
	}
	return image, image
}

func operation(name []byte) change.Op {
	switch string(name) {
	case "insert":
		return change.Insert
	case "update":
		return change.Update
	case "replace":
		return change.Replace
	case "delete":
		return change.Delete
	case "drop":
		return change.Drop
	case "rename":
		return change.Rename
	default: // dropDatabase follows a drop of each collection, and invalidate is the stream's business
		return 0
	}
}

func (d *decoder) name(ns bsoncore.Value) namespace.Name {
	d.scratch = append(append(append(d.scratch[:0], text(member(ns, "db"))...), '.'), text(member(ns, "coll"))...)
	return d.names.Name(d.scratch)
}

func member(value bsoncore.Value, name string) bsoncore.Value {
	if value.Type != bsoncore.TypeEmbeddedDocument {
		return bsoncore.Value{}
	}
	return bsoncore.Document(value.Data).Lookup(name)
}

func document(value bsoncore.Value) bson.Raw {
	if value.Type != bsoncore.TypeEmbeddedDocument {
		return nil
	}
	return value.Data
}

// text is a string's bytes, without the copy that the driver's accessor makes.
func text(value bsoncore.Value) []byte {
	if value.Type != bsoncore.TypeString || len(value.Data) < 5 {
		return nil
	}
	return value.Data[4 : len(value.Data)-1]
}
