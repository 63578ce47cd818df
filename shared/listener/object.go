package listener

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"

	"github.com/mongocdc/mongocdc/shared/suggest"
)

// value ties a Go variable to the ways that it may be written in the file.
type value interface {
	// read sets the variable, or reports why not and leaves it alone. It is never given a null or a blank.
	read(r reader, n *yaml.Node)
	// write returns the tidy spelling, or nil if the variable is unset.
	write() *yaml.Node
	schema() *jsonschema.Schema
}

// key describes one key of a mapping.
type key struct {
	name    string
	value   value
	meaning string
}

// object is a mapping with known keys.
type object struct {
	keys []key
	// required lists the keys that cannot be left out.
	required []string
	// shorthand lets a bare value stand for the first key.
	shorthand bool
	// defaults describes the same keys, as they are when left out.
	defaults func() object
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// fold makes pageSize, PAGESIZE and page_size one word.
func fold(word string) string { return strings.ToLower(separators.Replace(word)) }

func (o object) index(name string) int {
	name = fold(name)
	return slices.IndexFunc(o.keys, func(k key) bool { return strings.EqualFold(k.name, name) })
}

func (o object) names() []string {
	names := make([]string, len(o.keys))
	for i, k := range o.keys {
		names[i] = k.name
	}
	return names
}

func (o object) read(r reader, n *yaml.Node) {
	if o.shorthand && n.Kind == yaml.ScalarNode {
		n = mappingNode(&yaml.Node{Kind: yaml.ScalarNode, Value: o.keys[0].name, Line: n.Line}, n)
	}
	if n.Kind != yaml.MappingNode {
		r.refuse(n, &fault{"expected keys with values", fmt.Sprintf(`write each as "%s: …", with a space after the colon`, o.keys[0].name)})
		return
	}
	seen, missing := make([]*yaml.Node, len(o.keys)), slices.Clone(o.required)
	for name, content := range pairs(n) {
		switch i := o.index(name.Value); {
		case r.problems.full():
			return
		case i < 0:
			r.refuse(name, o.unknown(name.Value))
		case seen[i] != nil:
			r.refuse(name, faultf(fixKeepOne, "%s is already set on line %d", o.keys[i].name, seen[i].Line))
		case !isBlank(content):
			seen[i] = name
			missing = slices.DeleteFunc(missing, func(name string) bool { return name == o.keys[i].name })
			o.keys[i].value.read(r.at(o.keys[i].name, name), content)
		}
	}
	for _, name := range missing {
		r.at(name, n).refuse(n, &fault{"this key is missing", fmt.Sprintf(`add "%s: …"`, name)})
	}
}

func isBlank(n *yaml.Node) bool {
	return isNull(n) || n.Kind == yaml.ScalarNode && strings.TrimSpace(n.Value) == ""
}

func (o object) unknown(name string) *fault {
	fix := suggest.Fix(name, o.names(), "the keys here are "+strings.Join(o.names(), ", "))
	if _, property := findProperty(name); property != nil && strings.Contains(name, ".") {
		fix = "it is a Debezium property, so put it under a listener's properties"
	} else if new(Listener).describe().index(name) >= 0 {
		fix = "it is a key of a listener, so line it up with the name of one under listeners"
	} else if strings.ContainsAny(name, curlyQuotes) {
		return &smartQuotes
	} else if strings.Contains(name, "\u00a0") {
		return &noBreakSpace
	} else if strings.Contains(name, ":") {
		fix = "put a space after the colon"
	}
	return faultf(fix, "%s is not a known key", quote(name))
}

func (o object) write() *yaml.Node {
	var defaults object
	if o.defaults != nil {
		defaults = o.defaults()
	}
	n := mappingNode()
	for i, k := range o.keys {
		content := k.value.write()
		if content != nil && (o.defaults == nil || !reflect.DeepEqual(content, defaults.keys[i].value.write())) {
			n.Content = append(n.Content, textNode(k.name), content)
		}
	}
	switch {
	case len(n.Content) == 0:
		return nil
	case o.shorthand && len(n.Content) == 2 && n.Content[0].Value == o.keys[0].name:
		return n.Content[1]
	}
	return n
}

func (o object) schema() *jsonschema.Schema {
	s := &jsonschema.Schema{
		Type: "object", Required: o.required, PropertyOrder: o.names(),
		Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	for _, k := range o.keys {
		s.Properties[k.name] = k.value.schema()
		s.Properties[k.name].Description = k.meaning
	}
	if o.shorthand {
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{s, o.keys[0].value.schema()}}
	}
	return s
}

// objects is a list of mappings.
type objects[T any] struct {
	target   *[]T
	limit    int
	describe func(*T) object
	// readOne reads an item, and says whether to keep it.
	readOne func(reader, *yaml.Node) (T, bool)
}

func (v objects[T]) read(r reader, n *yaml.Node) {
	if n.Kind == yaml.ScalarNode && v.describe(new(T)).shorthand {
		n = splitNode(n)
	}
	for _, item := range r.list(n, v.limit) {
		if isNull(item) || r.problems.full() {
			continue
		}
		if one, ok := v.readOne(r, item); ok {
			*v.target = append(*v.target, one)
		}
	}
}

func (v objects[T]) write() *yaml.Node {
	var content []*yaml.Node
	for _, one := range *v.target {
		if item := v.describe(&one).write(); item != nil {
			content = append(content, item)
		}
	}
	return listNode(content)
}

func (v objects[T]) schema() *jsonschema.Schema {
	return &jsonschema.Schema{Type: "array", MaxItems: &v.limit, Items: v.describe(new(T)).schema()}
}

// optional is a mapping that may be absent.
type optional[T any] struct {
	target   **T
	describe func(*T) object
}

func (v optional[T]) read(r reader, n *yaml.Node) {
	*v.target = new(T)
	v.describe(*v.target).read(r, n)
}

func (v optional[T]) write() *yaml.Node {
	if *v.target == nil {
		return nil
	}
	return v.describe(*v.target).write()
}

func (v optional[T]) schema() *jsonschema.Schema { return v.describe(new(T)).schema() }

// splitNode makes a list of a comma-separated string.
func splitNode(n *yaml.Node) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode, Line: n.Line}
	for _, text := range splitList(n.Value, false) {
		if list.Content = append(list.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: tagString, Value: text, Line: n.Line}); len(list.Content) > maxEntries {
			break
		}
	}
	return list
}
