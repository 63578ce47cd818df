package envelope

import (
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/mongocdc/mongocdc/shared/fields"
	"github.com/mongocdc/mongocdc/shared/template"
)

// These are what a template sees beside the envelope's members.
var (
	keyMember    = member{name: "key", value: (*view).id}
	nsMember     = member{name: "ns", value: func(v *view) bson.RawValue { return v.text(string(v.Change.NS)) }}
	recordMember = member{name: "record", kind: group, needs: Needs{true, true, true}, value: always, parts: envelopeMembers}
	// inDocument stands for the document, in which every other path is looked up.
	inDocument = member{needs: Needs{After: true, Before: true}}
)

// resolve finds the member that a template's path starts in, and the path inside it.
func resolve(path []string) (*member, []string) {
	switch {
	case len(path) == 0:
		return &recordMember, nil
	case path[0] == "key":
		return &keyMember, path[1:]
	case path[0] == "ns" && len(path) == 1:
		return &nsMember, nil
	case path[0] == "record":
		path = path[1:]
	}
	if len(path) > 0 && path[0] == "_id" {
		return &keyMember, path[1:] // which needs no image, and is there whatever a pipeline removes
	}
	m, rest := &recordMember, path
	for m != nil && m.kind == group && len(rest) > 0 {
		m, rest = m.part(rest[0]), rest[1:]
	}
	// A document may have a `source` or a `transaction` of its own: {{source.channel}} is not the envelope's.
	if m == nil || m.kind == block || len(rest) > 0 && m.needs == (Needs{}) {
		return &inDocument, path
	}
	return m, rest
}

func (m *member) part(name string) *member {
	for i := range m.parts {
		if m.parts[i].name == name {
			return &m.parts[i]
		}
	}
	return nil
}

// Lookup makes a view the template.Scope of its event.
func (v *view) Lookup(path []string) bson.RawValue {
	m, rest := resolve(path)
	switch {
	case m == &inDocument:
		return v.inDocument(rest)
	case m.kind == updates:
		return v.descendDotted(m.value(v), rest)
	}
	return template.Descend(v.whole(m), rest)
}

// inDocument looks in after, else before, and failing that in the document key.
func (v *view) inDocument(path []string) bson.RawValue {
	doc := v.after()
	if doc.Type == 0 {
		doc = v.before()
	}
	if value := template.Descend(doc, path); value.Type != 0 {
		return value
	}
	return v.descendDotted(document(v.Change.Key), path)
}

// descendDotted is template.Descend for a document whose names are paths: a document key, or updatedFields.
func (v *view) descendDotted(doc bson.RawValue, path []string) bson.RawValue {
	if len(path) == 0 {
		return doc
	}
	v.scratch = v.scratch[:0]
	for i, name := range path {
		v.scratch = append(v.scratch, name...)
		if value := fields.Lookup(doc.Value, v.scratch); value.Type != 0 {
			return template.Descend(value, path[i+1:])
		}
		v.scratch = append(v.scratch, '.')
	}
	return bson.RawValue{}
}

// whole returns a member's value, with a group as one document.
func (v *view) whole(m *member) bson.RawValue {
	value := m.value(v)
	if m.kind != group || value.Type == 0 {
		return value
	}
	// The parts are made in the arena as well, so they cannot be joined there until all exist.
	values := make([]bson.RawValue, 0, maxParts)
	for i := range m.parts {
		values = append(values, v.whole(&m.parts[i]))
	}
	start, out := bsoncore.AppendDocumentStart(v.arena)
	for i, value := range values {
		if part := &m.parts[i]; value.Type != 0 || part.kind != extra && part.kind != block {
			out = appendElement(out, part.name, value)
		}
	}
	v.arena = closeDocument(out, start)
	return v.since(int(start), bson.TypeEmbeddedDocument)
}

// maxParts is room for any group's parts, which keeps them on the stack.
const maxParts = 16
