package template

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mbleigh/raymond/ast"
	"go.mongodb.org/mongo-driver/v2/bson"
)

// inScope is the frame of a place that the Scope resolves.
const inScope = -1

// A place is a path from the scope, or from the value in one of a run's frames.
type place struct {
	frame int
	path  []string
}

func (p place) child(names ...string) place { return place{p.frame, slices.Concat(p.path, names)} }

// A context is what `this` means inside a block.
type context struct {
	place
	isLoop  bool
	aliases []string // as |value key|
}

func (c *compiler) read(p place) expression {
	if p.frame != inScope {
		return func(r *run) bson.RawValue { return Descend(r.frames[p.frame].value, p.path) }
	}
	c.notePath(p.path)
	return func(r *run) bson.RawValue { return r.scope.Lookup(p.path) }
}

func (c *compiler) notePath(path []string) {
	if !slices.ContainsFunc(c.paths, func(known []string) bool { return slices.Equal(known, path) }) {
		c.paths = append(c.paths, path)
	}
}

func (c *compiler) path(node *ast.PathExpression) expression {
	p, variable := c.locate(node)
	if variable == "" {
		return c.read(p)
	}
	read, known := loopVariables[variable]
	if !known || p.frame == inScope {
		c.failf("%s is not defined here; use @root, or inside #each @index, @key, @first or @last", node.Original)
	}
	return func(r *run) bson.RawValue { return read(r, &r.frames[p.frame]) }
}

var loopVariables = map[string]func(*run, *frame) bson.RawValue{
	"@index": func(r *run, f *frame) bson.RawValue { return r.intValue(f.index) },
	"@key":   func(_ *run, f *frame) bson.RawValue { return f.key },
	"@first": func(_ *run, f *frame) bson.RawValue { return boolValue(f.index == 0) },
	"@last":  func(_ *run, f *frame) bson.RawValue { return boolValue(f.last) },
}

// locate returns the place that a path names; or a variable such as @index, and the place of its loop.
func (c *compiler) locate(node *ast.PathExpression) (p place, variable string) {
	names := make([]string, len(node.Parts))
	for i, part := range node.Parts {
		if part[0] != '[' && strings.ContainsAny(part, "“”‘’„\u00a0") {
			c.failf("%q has a curly quote or a no-break space; retype it with straight quotes and plain spaces", node.Original)
		}
		names[i] = unbracket(part)
	}
	scope := c.contexts[0]
	if node.Data && len(names) > 0 && names[0] == "root" {
		return scope.child(names[1:]...), ""
	}
	if node.Data {
		loops := slices.DeleteFunc(slices.Clone(c.contexts), func(outer context) bool { return !outer.isLoop })
		if variable = "@" + strings.Join(names, "."); node.Depth >= len(loops) {
			return scope.place, variable
		}
		return loops[len(loops)-1-node.Depth].place, variable
	}
	if !node.Scoped {
		for _, outer := range slices.Backward(c.contexts) {
			switch slices.Index(outer.aliases, names[0]) {
			case 0:
				return outer.child(names[1:]...), ""
			case 1:
				return outer.place, "@key"
			}
		}
	}
	if node.Depth >= len(c.contexts) {
		c.failf("%s climbs out of the event; only #each and #with need a ../", node.Original)
		return scope.place, ""
	}
	return c.contexts[len(c.contexts)-1-node.Depth].child(names...), ""
}

func unbracket(name string) string {
	if name[0] == '[' {
		return name[1 : len(name)-1]
	}
	return name
}

var pathStep = regexp.MustCompile(`\[[^\]]*\]|[^.\[]+`)

// splitPath reads the paths that getValue takes: a.b, items.0, items[0], items.[0] and [a b].
func splitPath(path string) []string {
	names := pathStep.FindAllString(path, MaxSource)
	for i, name := range names {
		names[i] = unbracket(name)
	}
	return names
}

// lookUp compiles the value at the path that an argument holds, counted from the scope.
func (c *compiler) lookUp(node ast.Node) expression {
	if path, ok := node.(*ast.StringLiteral); ok {
		return c.read(place{inScope, splitPath(path.Value)})
	}
	c.notePath(nil)
	path := c.argument(node)
	return func(r *run) bson.RawValue {
		text := r.text(path(r))
		if len(text) == 0 || !r.spend(len(text)) {
			return missing
		}
		return r.scope.Lookup(splitPath(string(text)))
	}
}
