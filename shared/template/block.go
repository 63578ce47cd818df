package template

import (
	"slices"

	"github.com/mbleigh/raymond/ast"
	"go.mongodb.org/mongo-driver/v2/bson"
)

var (
	// valueBlocks take one value.
	valueBlocks = []string{"if", "unless", "each", "with"}
	// testBlocks are helpers that can also choose between a block and its else.
	testBlocks = []string{"compare", "eq", "and", "or", "not"}
)

func (c *compiler) block(node *ast.BlockStatement) statement {
	defer c.nest()()
	name, arguments := node.Expression.Canonical(), node.Expression.Params
	switch {
	case slices.Contains(testBlocks, name):
		return choose(c.call(node.Expression), c.program(node.Program), c.program(node.Inverse))
	case !slices.Contains(valueBlocks, name):
		c.failf("there is no block #%s; %s", name, advise(name, slices.Concat(valueBlocks, testBlocks)))
		return nil
	case len(arguments) != 1 || node.Expression.Hash != nil:
		c.failf("#%s takes one value; write {{#%[1]s value}}, with parentheses around a helper call", name)
		return nil
	case name == "if":
		return choose(c.argument(arguments[0]), c.program(node.Program), c.program(node.Inverse))
	case name == "unless":
		return choose(c.argument(arguments[0]), c.program(node.Inverse), c.program(node.Program))
	case name == "each":
		return c.each(node)
	default:
		return c.with(node)
	}
}

func choose(condition expression, then, otherwise statement) statement {
	return func(r *run, dst []byte) []byte {
		if r.truthy(condition(r)) {
			return then(r, dst)
		}
		return otherwise(r, dst)
	}
}

func (c *compiler) each(node *ast.BlockStatement) statement {
	collection, otherwise := c.argument(node.Expression.Params[0]), c.program(node.Inverse)
	body := c.within(context{place: c.nextFrame(), isLoop: true}, node.Program)
	return func(r *run, dst []byte) []byte {
		items := collection(r)
		rest := elementsOf(items)
		if len(rest) == 0 {
			return otherwise(r, dst)
		}
		for f := (frame{}); !f.last && r.spend(stepWork); f.index++ {
			var name []byte
			name, f.value, rest = rest.next()
			f.key, f.last = textValue(name), len(rest) == 0
			if items.Type == bson.TypeArray {
				f.key = r.intValue(f.index)
			}
			dst = body(r, dst, f)
		}
		return dst
	}
}

func (c *compiler) with(node *ast.BlockStatement) statement {
	argument, inside := node.Expression.Params[0], c.nextFrame()
	// Paths inside {{#with record}} go to the scope whole, so that they resolve as they would outside.
	if path, ok := argument.(*ast.PathExpression); ok {
		if p, variable := c.locate(path); variable == "" && p.frame == inScope {
			inside = p
		}
	}
	subject, otherwise := c.argument(argument), c.program(node.Inverse)
	body := c.within(context{place: inside}, node.Program)
	return func(r *run, dst []byte) []byte {
		if value := subject(r); r.truthy(value) || value.IsNumber() {
			return body(r, dst, frame{value: value})
		}
		return otherwise(r, dst)
	}
}

func (c *compiler) nextFrame() place { return place{frame: len(c.contexts) - 1} }

// within compiles the body of a block that changes the context.
func (c *compiler) within(inside context, program *ast.Program) func(*run, []byte, frame) []byte {
	if program != nil {
		inside.aliases = program.BlockParams
	}
	c.contexts = append(c.contexts, inside)
	body := c.program(program)
	c.contexts = c.contexts[:len(c.contexts)-1]
	return func(r *run, dst []byte, f frame) []byte {
		depth := len(r.frames)
		r.frames = append(r.frames, f)
		dst = body(r, dst)
		r.frames = slices.Delete(r.frames, depth, depth+1)
		return dst
	}
}
