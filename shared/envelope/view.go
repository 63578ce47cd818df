package envelope

import (
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/extjson"
	"github.com/mongocdc/mongocdc/shared/fields"
)

// view gives the values of one event's members as BSON.
type view struct {
	Event
	options *Options
	// delta is the change's updateDescription, or nil.
	delta bson.Raw
	// arena holds the values made for this event. It only grows, so earlier values stay valid.
	arena []byte
	// scratch is for text on its way into arena.
	scratch []byte
}

func (v *view) reset(e Event) {
	v.Event, v.delta, v.arena = e, nil, v.arena[:0]
	if e.Change.Op == change.Update {
		v.delta = e.Change.Delta
	}
}

// since returns what has been added to arena from start on.
func (v *view) since(start int, t bson.Type) bson.RawValue {
	return bson.RawValue{Type: t, Value: v.arena[start:]}
}

func (v *view) text(s string) bson.RawValue {
	start := len(v.arena)
	v.arena = bsoncore.AppendString(v.arena, s)
	return v.since(start, bson.TypeString)
}

func (v *view) textOf(b []byte) bson.RawValue {
	start := len(v.arena)
	v.arena = append(append(bsoncore.AppendInt32(v.arena, int32(len(b)+1)), b...), 0)
	return v.since(start, bson.TypeString)
}

func (v *view) number(n int64) bson.RawValue {
	start := len(v.arena)
	v.arena = bsoncore.AppendInt64(v.arena, n)
	return v.since(start, bson.TypeInt64)
}

func null(*view) bson.RawValue   { return bson.RawValue{} }
func always(*view) bson.RawValue { return bson.RawValue{Type: bson.TypeEmbeddedDocument} }

func document(doc bson.Raw) bson.RawValue {
	if doc == nil {
		return bson.RawValue{}
	}
	return bson.RawValue{Type: bson.TypeEmbeddedDocument, Value: doc}
}

func (v *view) op() bson.RawValue     { return v.textOf([]byte{v.Change.Op.Letter()}) }
func (v *view) id() bson.RawValue     { return fields.Lookup(v.Change.Key, "_id") }
func (v *view) before() bson.RawValue { return document(v.Change.Before) }

func (v *view) after() bson.RawValue {
	if v.Change.Op == change.Leave {
		return bson.RawValue{} // the document is no longer the listener's to show
	}
	return document(v.Change.After)
}

// inDelta returns a list or a document of the updateDescription, or null if it is empty.
func (v *view) inDelta(name string) bson.RawValue {
	const emptySize = 5
	if value := fields.Lookup(v.delta, name); len(value.Value) > emptySize {
		return value
	}
	return bson.RawValue{}
}

func (v *view) removedFields() bson.RawValue { return v.inDelta("removedFields") }
func (v *view) updatedFields() bson.RawValue { return fields.Lookup(v.delta, "updatedFields") }

// truncatedArrays renames MongoDB's newSize to Debezium's size.
func (v *view) truncatedArrays() bson.RawValue {
	list, ok := v.inDelta("truncatedArrays").ArrayOK()
	if !ok {
		return bson.RawValue{}
	}
	start, out := bsoncore.AppendArrayStart(v.arena)
	for element, rest, ok := bsoncore.ReadElement(list[4:]); ok; element, rest, ok = bsoncore.ReadElement(rest) {
		header := len(element.KeyBytes()) + 2
		item := bson.Raw(element[header:])
		var itemStart int32
		itemStart, out = bsoncore.AppendDocumentStart(append(out, element[:header]...))
		out = appendElement(out, "field", fields.Lookup(item, "field"))
		out = appendElement(out, "size", fields.Lookup(item, "newSize"))
		out = closeDocument(out, itemStart)
	}
	v.arena = closeDocument(out, start)
	return v.since(int(start), bson.TypeArray)
}

func appendElement(dst []byte, name string, value bson.RawValue) []byte {
	if value.Type == 0 {
		return bsoncore.AppendNullElement(dst, name)
	}
	return append(bsoncore.AppendHeader(dst, bsoncore.Type(value.Type), name), value.Value...)
}

func closeDocument(dst []byte, start int32) []byte {
	dst = append(dst, 0)
	return bsoncore.UpdateLength(dst, start, int32(len(dst))-start)
}

func (v *view) snapshot() bson.RawValue {
	switch v.Change.Op {
	case change.Snapshot:
		return v.text("true")
	case change.Backfill:
		return v.text("incremental")
	default:
		return v.text("false")
	}
}

func (v *view) ord() bson.RawValue {
	if v.Change.Op.IsRow() {
		return v.number(-1)
	}
	return v.number(int64(v.Change.ClusterTime.I))
}

func (v *view) lsid() bson.RawValue {
	if v.Change.Session == nil {
		return bson.RawValue{}
	}
	var err error
	if v.scratch, err = extjson.DebeziumStrict.AppendDocument(v.scratch[:0], v.Change.Session); err != nil {
		return bson.RawValue{}
	}
	return v.textOf(v.scratch)
}

func (v *view) txnNumber() bson.RawValue {
	if v.Change.Session == nil {
		return bson.RawValue{}
	}
	return v.number(v.Change.TxnNumber)
}

func (v *view) wallTime() bson.RawValue {
	if v.Change.Op.IsRow() || v.Change.WallTime == 0 {
		return bson.RawValue{}
	}
	return v.number(v.Change.WallTime)
}
