package listener

import (
	"iter"
	"maps"
	"slices"

	"go.yaml.in/yaml/v4"
)

// namedValues yields the keys and values of a mapping, of a list of mappings, or of a list of {name, value}.
func (r reader) namedValues(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(name, value *yaml.Node) bool) {
		for _, item := range r.list(n, maxEntries) {
			if item.Kind != yaml.MappingNode && !isNull(item) {
				r.refuse(item, &fault{"expected names with values", `write each on its own line as "name: value", with a space after the colon`})
			}
			if len(item.Content) > 2*maxEntries {
				r.refuse(item, tooMany(maxEntries))
				return
			}
			if item != n {
				item = fromNameAndValue(item)
			}
			for name, value := range pairs(item) {
				if r.problems.full() || !yield(name, value) {
					return
				}
			}
		}
	}
}

// fromNameAndValue turns {name: a, value: b} into {a: b}, and returns any other node as it is.
func fromNameAndValue(n *yaml.Node) *yaml.Node {
	var name, value *yaml.Node
	for key, content := range pairs(n) {
		switch fold(key.Value) {
		case "name", "key":
			name = content
		case "value":
			value = content
		}
	}
	if name == nil || value == nil || len(n.Content) != 4 {
		return n
	}
	return mappingNode(name, value)
}

// sortedMapping writes names with their values. It returns nil if there are none.
func sortedMapping(values map[string]string, write func(name, text string) *yaml.Node) *yaml.Node {
	n := mappingNode()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if name != "" && values[name] != "" {
			n.Content = append(n.Content, textNode(name), write(name, values[name]))
		}
	}
	if len(n.Content) == 0 {
		return nil
	}
	return n
}
