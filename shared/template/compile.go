package template

import (
	"fmt"
	"strconv"

	"github.com/mbleigh/raymond/ast"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"
)

// A compiler turns a syntax tree into closures. It keeps its first error, after which the closures are never run.
type compiler struct {
	escaping Escaping
	contexts []context // the scope, then each enclosing #each and #with
	nesting  int
	paths    [][]string
	err      error
}

func (c *compiler) failf(format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
}

// nest counts one level of nesting, until its result is called.
func (c *compiler) nest() (leave func()) {
	if c.nesting++; c.nesting > MaxNesting {
		c.failf("blocks and parentheses nest more than %d deep; simplify the template", MaxNesting)
	}
	return func() { c.nesting-- }
}

// program compiles a sequence of statements. A nil one, such as an absent else, writes nothing.
func (c *compiler) program(program *ast.Program) statement {
	if program == nil {
		program = new(ast.Program)
	}
	var statements []statement
	for _, node := range program.Body {
		switch node := node.(type) {
		case *ast.ContentStatement:
			statements = append(statements, func(_ *run, dst []byte) []byte { return append(dst, node.Value...) })
		case *ast.MustacheStatement:
			statements = append(statements, c.mustache(node))
		case *ast.BlockStatement:
			statements = append(statements, c.block(node))
		case *ast.PartialStatement:
			c.failf("partials ({{> name}}) are not supported; write the partial's text in its place")
		}
	}
	return func(r *run, dst []byte) []byte {
		for _, statement := range statements {
			if dst = statement(r, dst); len(dst) > r.outputEnd {
				r.fail(errTooLong)
			}
			if r.err != nil {
				break
			}
		}
		return dst
	}
}

func (c *compiler) mustache(node *ast.MustacheStatement) statement {
	value := c.expression(node.Expression)
	alreadyEscaped := node.Expression.HelperName() == "encodeURI" && len(node.Expression.Params) > 0
	escape := c.escaping == URL && !node.Unescaped && !alreadyEscaped
	return func(r *run, dst []byte) []byte {
		switch text := r.text(value(r)); {
		case len(text) > MaxOutput:
			r.fail(errTooLong)
			return dst
		case escape:
			return appendPercentEncoded(dst, text, "")
		default:
			return append(dst, text...)
		}
	}
}

// expression compiles the inside of {{ }}. Every helper takes arguments, so a name alone is always a field,
// even one that is called hash.
func (c *compiler) expression(node *ast.Expression) expression {
	if len(node.Params) > 0 || node.Hash != nil {
		return c.call(node)
	}
	if name, ok := node.Path.(*ast.StringLiteral); ok {
		return c.read(c.contexts[len(c.contexts)-1].child(name.Value))
	}
	return c.argument(node.Path)
}

func (c *compiler) argument(node ast.Node) expression {
	if value, ok := literal(node); ok {
		return func(*run) bson.RawValue { return value }
	}
	if sub, ok := node.(*ast.SubExpression); ok {
		defer c.nest()()
		return c.expression(sub.Expression)
	}
	return c.path(node.(*ast.PathExpression))
}

func literal(node ast.Node) (bson.RawValue, bool) {
	switch node := node.(type) {
	case *ast.StringLiteral:
		return textValue([]byte(node.Value)), true
	case *ast.BooleanLiteral:
		return boolValue(node.Value), true
	case *ast.NumberLiteral:
		// The parser's value is a double, which would round a long.
		if n, err := strconv.ParseInt(node.Original, 10, 64); err == nil {
			return bson.RawValue{Type: bson.TypeInt64, Value: bsoncore.AppendInt64(nil, n)}, true
		}
		return bson.RawValue{Type: bson.TypeDouble, Value: bsoncore.AppendDouble(nil, node.Value)}, true
	case *ast.PathExpression:
		return bson.RawValue{Type: bson.TypeNull}, node.Original == "null" || node.Original == "undefined"
	}
	return missing, false
}
