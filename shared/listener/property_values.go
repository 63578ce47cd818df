package listener

import (
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"

	"github.com/mongocdc/mongocdc/shared/suggest"
)

// spelling is how a property's value may be written. Whatever it is, it is stored as text.
type spelling struct {
	// read returns "" for a value that it has refused.
	read  func(reader, *yaml.Node) string
	shape jsonschema.Schema
	// bare values are numbers and booleans, which need no quotes.
	bare bool
}

// checked stores a single value as its syntax writes it.
func checked[T any](s syntax[T]) spelling {
	read := func(r reader, n *yaml.Node) string {
		var parsed T
		before := len(*r.problems)
		if s.of(&parsed).read(r, n); len(*r.problems) > before {
			return ""
		}
		return s.format(parsed).Value
	}
	spelled := spelling{read: read, shape: s.shape, bare: s.shape.Type == "integer" || s.shape.Type == "boolean"}
	if spelled.bare {
		spelled.shape.Type, spelled.shape.Types = "", []string{s.shape.Type, "string"}
	}
	return spelled
}

// asList joins a list with commas, as Debezium has it.
var asList = spelling{
	read: func(r reader, n *yaml.Node) string {
		var parts []string
		for _, item := range r.list(n, maxEntries) {
			text := r.scalar(item)
			for line := range strings.Lines(text) {
				if line = strings.Trim(line, ", \t\r\n"); strings.TrimSpace(line) != "" {
					parts = append(parts, line)
				}
			}
		}
		return strings.Join(parts, ",")
	},
	shape: jsonschema.Schema{Types: []string{"string", "array", "number", "boolean"}},
}

// asPassword keeps every character, even a space at either end.
var asPassword = spelling{
	read: func(r reader, n *yaml.Node) string {
		text := r.scalar(n)
		if f := checkReferences(text); f != nil {
			r.refuse(n, f)
		}
		if n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
			return strings.TrimSuffix(text, "\n")
		}
		return text
	},
	shape: jsonschema.Schema{Type: "string"},
}

func asQuery(jsonType string) spelling {
	return spelling{read: reader.query, shape: *query{jsonType: jsonType}.schema()}
}

// nestedFilters is recorded as a key when the snapshot filters are written as one mapping.
const nestedFilters = "#filters"

// properties is the `properties` key.
type properties struct{ target *map[string]string }

func (v properties) read(r reader, n *yaml.Node) {
	for name, content := range r.namedValues(n) {
		v.readOne(r, name.Value, name, content)
	}
	if r.lines[joinKey(r.key, nestedFilters)] > 0 && (*v.target)[overrides] == "" {
		v.listFilters()
	}
}

// readOne reads a property, or all those that are nested under the start of a name.
func (v properties) readOne(r reader, typed string, key, n *yaml.Node) {
	name, row := findProperty(typed)
	collection, isFilter := strings.CutPrefix(name, overrides+".")
	isQuery := name == "cursor.pipeline" || isFilter && strings.Contains(collection, ".")
	switch {
	case len(name) > maxPropertyName:
		r.refuse(key, faultf("check its spelling", "a property's name is longer than %d bytes", maxPropertyName))
	case n.Kind == yaml.MappingNode && !isQuery && !isTemplate(n) && (row == nil || row.Support != Honoured || hasNested(name)):
		for inner, content := range pairs(n) {
			v.readOne(r, joinKey(name, inner.Value), inner, content)
		}
		if name == overrides {
			r.at(nestedFilters, key)
		}
	case r.problems.full():
	case row == nil:
		r.refuse(key, unknownProperty(name))
	case isBlank(n):
	case len(*v.target) >= maxEntries:
		r.refuse(key, tooMany(maxEntries))
	case r.lines[joinKey(r.key, name)] > 0:
		first := r.lines[joinKey(r.key, name)]
		r.at(name, key).refuse(key, faultf(fixKeepOne, "this property is already set on line %d", first))
	default:
		if text := row.spelling.read(r.at(name, key), n); text != "" {
			if *v.target == nil {
				*v.target = map[string]string{}
			}
			(*v.target)[name] = text
		}
	}
}

// listFilters lists every collection that has a filter, for when the filters are nested where the list would be.
func (v properties) listFilters() {
	var collections []string
	for _, name := range slices.Sorted(maps.Keys(*v.target)) {
		if collection, ok := strings.CutPrefix(name, overrides+"."); ok {
			collections = append(collections, collection)
		}
	}
	if collections != nil {
		(*v.target)[overrides] = strings.Join(collections, ",")
	}
}

// hasNested reports whether other properties' names go on from this one.
func hasNested(name string) bool {
	return under(name, overrides) || slices.ContainsFunc(exactNames, func(other string) bool { return other != name && under(other, name) })
}

func unknownProperty(name string) *fault {
	fix := suggest.Fix(name, exactNames, "docs/properties.md lists those that are")
	if new(Listener).describe().index(name) >= 0 {
		fix = "it is a key of the listener, so line it up with properties"
	} else if strings.ContainsAny(name, ":=") {
		fix = `write it as "name: value", with a space after the colon`
	}
	return faultf(fix, "%s is not a known property", quote(name))
}

func (v properties) write() *yaml.Node {
	return sortedMapping(*v.target, func(name, text string) *yaml.Node {
		if _, row := findProperty(name); row != nil && row.spelling.bare {
			return bareNode(text)
		}
		return textNode(text)
	})
}

func (properties) schema() *jsonschema.Schema {
	s := &jsonschema.Schema{Types: []string{"object", "array"}, Properties: map[string]*jsonschema.Schema{}}
	for _, name := range exactNames {
		if row := rowsByName[name]; row.Support == Honoured {
			shape := row.spelling.shape
			shape.Description = row.Text
			s.Properties[name] = &shape
		}
	}
	s.Properties[overrides].Types = []string{"string", "array", "object"}
	return s
}
