package pipeline

import (
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// kind is what a stage does, whichever of its spellings was used.
type kind int

const (
	unusable  kind = iota // not allowed, or malformed
	matching              // $match
	setting               // $set, $addFields
	excluding             // $unset, a $project of zeros
	including             // any other $project
	replacing             // $replaceRoot, $replaceWith
	redacting             // $redact
	splitting             // $changeStreamSplitLargeEvent
)

// A stage is one stage taken apart.
type stage struct {
	raw    bson.Raw
	name   string // empty unless the stage has exactly one key
	kind   kind
	body   bson.RawValue // the filter or the expression
	fields []field       // what is set, excluded or included, as dotted paths
}

func readStage(raw bson.Raw) stage {
	s := stage{raw: raw}
	keys := fieldsOf(documentValue(raw))
	if len(keys) != 1 {
		return s
	}
	s.name, s.body = keys[0].path, keys[0].value
	isDocument := s.body.Type == bson.TypeEmbeddedDocument
	switch s.name {
	case "$match":
		s.is(matching, isDocument)
	case "$set", "$addFields":
		s.fields = flatten(nil, "", s.body)
		s.is(setting, isDocument)
	case "$project":
		s.readProjection()
	case "$unset":
		names := itemsOrSelf(s.body)
		for _, name := range names {
			if path, ok := name.StringValueOK(); ok && path != "" && path[0] != '$' && !strings.Contains(path, "\x00") {
				s.fields = append(s.fields, field{path, bson.RawValue{Type: bson.TypeBoolean, Value: []byte{0}}})
			}
		}
		s.is(excluding, len(names) > 0 && len(s.fields) == len(names))
	case "$replaceRoot":
		s.body = lookup(s.body, "newRoot")
		s.is(replacing, !s.body.IsZero())
	case "$replaceWith":
		s.kind = replacing
	case "$redact":
		s.kind = redacting
	case "$changeStreamSplitLargeEvent":
		s.kind = splitting
	}
	if s.hasLongPath() {
		s.kind = unusable
	}
	return s
}

func (s stage) hasLongPath() bool {
	return slices.ContainsFunc(s.fields, func(f field) bool { return len(f.path) > MaxPath })
}

func (s *stage) is(k kind, wellFormed bool) {
	if wellFormed {
		s.kind = k
	}
}

// readProjection follows MongoDB: ones and zeros do not mix, except that _id may go against the rest.
func (s *stage) readProjection() {
	s.fields = flatten(nil, "", s.body)
	deciding := slices.DeleteFunc(slices.Clone(s.fields), func(f field) bool { return f.path == "_id" })
	if len(deciding) == 0 {
		deciding = s.fields
	}
	excludes := slices.ContainsFunc(deciding, field.excluded)
	includes := slices.ContainsFunc(deciding, func(f field) bool { return !f.excluded() })
	s.is(excluding, excludes && !includes)
	s.is(including, includes && !excludes)
}

// flatten appends the leaves of a nested specification, in which {a: {b: 1}} means {"a.b": 1}.
func flatten(leaves []field, prefix string, specification bson.RawValue) []field {
	for _, f := range fieldsOf(specification) {
		if inner := fieldsOf(f.value); len(inner) > 0 && !inner[0].isOperator() && len(prefix)+len(f.path) <= MaxPath {
			leaves = flatten(leaves, prefix+f.path+".", f.value)
		} else {
			leaves = append(leaves, field{prefix + f.path, f.value})
		}
	}
	return leaves
}

func (s stage) reshapes(name string) bool {
	switch s.kind {
	case matching, splitting:
		return false
	case setting, excluding:
		return slices.ContainsFunc(s.fields, func(f field) bool { return root(f.path) == name })
	case including:
		return !slices.ContainsFunc(s.fields, func(f field) bool { return f.path == name && s.preserves(f) })
	default:
		return true
	}
}

// preserves reports whether one of the stage's fields comes out as it went in.
func (s stage) preserves(f field) bool {
	if path, ok := reference(f.value); ok {
		return path == f.path
	}
	on, isFlag := flag(f.value)
	return s.name == "$project" && isFlag && on
}

func (s stage) reads(name string) bool {
	return slices.ContainsFunc(s.paths(), func(path string) bool { return path == wholeEvent || root(path) == name })
}

// consults reports whether the stage reads a top-level field for more than to write into that same field.
func (s stage) consults(name string) bool {
	if s.kind != setting && s.kind != including {
		return s.reads(name)
	}
	return slices.ContainsFunc(s.fields, func(f field) bool {
		return root(f.path) != name && stage{kind: setting, body: f.value}.reads(name)
	})
}

// paths lists what the stage reads from the event.
func (s stage) paths() []string {
	switch s.kind {
	case matching:
		return filterPaths(fieldsOf(s.body))
	case redacting: // its paths are relative to each level in turn
		return []string{wholeEvent}
	case setting, including, replacing:
		return expressionPaths(nil, s.body)
	default:
		return nil
	}
}

// wholeEvent is the path of the event itself.
const wholeEvent = ""

func root(path string) string {
	name, _, _ := strings.Cut(path, ".")
	return name
}

// reference returns the path that an expression such as "$ns.coll" or "$$ROOT.ns" stands for.
func reference(expression bson.RawValue) (path string, ok bool) {
	text, _ := expression.StringValueOK()
	if variable, path, _ := strings.Cut(text, "."); variable == "$$ROOT" || variable == "$$CURRENT" {
		return path, true
	}
	path, ok = strings.CutPrefix(text, "$")
	return path, ok && !strings.HasPrefix(path, "$")
}

func expressionPaths(paths []string, expression bson.RawValue) []string {
	if path, ok := reference(expression); ok {
		return append(paths, path)
	}
	for _, f := range children(expression) {
		if f.path == "$getField" && lookup(f.value, "input").IsZero() {
			paths = append(paths, wholeEvent)
		}
		if f.path != "$literal" {
			paths = expressionPaths(paths, f.value)
		}
	}
	return paths
}

func filterPaths(filter []field) (paths []string) {
	for _, f := range conditions(nil, filter) {
		switch {
		case f.path == "$expr":
			paths = expressionPaths(paths, f.value)
		case f.path == "$jsonSchema":
			paths = append(paths, wholeEvent)
		case !f.isOperator():
			paths = append(paths, f.path)
		}
	}
	return paths
}

// conditions appends a filter's conditions, from inside $and, $or and $nor too.
func conditions(all, filter []field) []field {
	for _, f := range filter {
		branches := f.branches()
		if branches == nil {
			all = append(all, f)
		}
		for _, branch := range branches {
			all = conditions(all, fieldsOf(branch))
		}
	}
	return all
}
