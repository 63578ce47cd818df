package listener

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"
)

// reader is a place in one listener or connection. It records problems, and the line of each key.
type reader struct {
	key      string
	lines    lines
	problems *Problems
}

func newReader() reader { return reader{lines: lines{}, problems: new(Problems)} }

// at moves to a key or an entry inside the current one.
func (r reader) at(name string, n *yaml.Node) reader {
	r.key = joinKey(r.key, name)
	r.lines[r.key] = n.Line
	return r
}

func (r reader) refuse(n *yaml.Node, f *fault) {
	r.problems.add(Problem{Line: n.Line, Key: r.key, Message: f.message, Fix: f.fix})
}

// scalar returns one value as it was typed, whatever type YAML gives it, so that 007 keeps its zeros.
// It returns "" for a null, and for what it has refused.
func (r reader) scalar(n *yaml.Node) string {
	switch {
	case isNull(n):
		return ""
	case isCurlyQuoted(n):
		r.refuse(n, &smartQuotes)
	case n.Kind == yaml.ScalarNode:
		return n.Value
	case isTemplate(n):
		r.refuse(n, &unquotedTemplate)
	default:
		r.refuse(n, &fault{"this takes one value, not a list or a mapping", "if the brackets or colons are part of it, " + fixQuote})
	}
	return ""
}

// isTemplate recognises what YAML makes of an unquoted {{name}}.
func isTemplate(n *yaml.Node) bool {
	return n.Kind == yaml.MappingNode && len(n.Content) > 0 && n.Content[0].Kind == yaml.MappingNode
}

// list returns a list's items, unless there are too many.
func (r reader) list(n *yaml.Node, limit int) []*yaml.Node {
	if len(items(n)) > limit {
		r.refuse(n, tooMany(limit))
		return nil
	}
	return items(n)
}

func tooMany(limit int) *fault {
	return &fault{fmt.Sprintf("there are more than %d entries", limit), "split them between listeners or files"}
}

func joinKey(outer, inner string) string {
	if outer == "" || inner == "" {
		return outer + inner
	}
	return outer + "." + inner
}

// lines holds the line of each key of a listener. An entry of a list is a key inside it; "" is the listener itself.
type lines map[string]int

// nearest returns the line of the key, or of the closest one round it.
func (ls lines) nearest(key string) int {
	for ls[key] == 0 && key != "" {
		key = key[:max(strings.LastIndex(key, "."), 0)]
	}
	return ls[key]
}
