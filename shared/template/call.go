package template

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mbleigh/raymond/ast"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/suggest"
)

// A helper is a function that templates can call.
type helper struct {
	// parameters is shown to users, and calls are checked against it. A "quoted" parameter must be written in the
	// template, one with ? is optional, one with ... takes all that remain, and wholeNumbers are what they say.
	parameters string
	bind       binder
}

type (
	// A binder prepares one call. It gets the text of each literal argument, and "" for any other.
	binder func(literals []string) (function, error)
	// A function gets an argument for each parameter; those left out are missing.
	function func(r *run, args []bson.RawValue) (bson.RawValue, error)
	// A textFunction is a function from texts to a text, which it appends to dst.
	textFunction func(dst []byte, args [][]byte) ([]byte, error)
)

var wholeNumbers = []string{"start", "end?", "index?", "length"}

func (c *compiler) call(node *ast.Expression) expression {
	name := node.Canonical()
	h, known := helpers[name]
	switch {
	case slices.Contains(valueBlocks, name):
		c.failf("%s is a block; write {{#%[1]s value}}…{{/%[1]s}}", name)
		return nil
	case !known:
		c.failf("there is no helper %q; %s", name, advise(name, slices.Sorted(maps.Keys(helpers))))
		return nil
	}
	literals, err := h.check(node)
	var apply function
	if err == nil {
		apply, err = h.bind(literals)
	}
	if err != nil {
		c.failf("%s: %w; its form is {{%[1]s %[3]s}}", name, err, h.parameters)
		return nil
	}
	arguments := make([]expression, len(literals))
	for i := range arguments {
		switch {
		case i >= len(node.Params):
			arguments[i] = func(*run) bson.RawValue { return missing }
		case i == 0 && name == "getValue":
			arguments[i] = c.lookUp(node.Params[i])
		default:
			arguments[i] = c.argument(node.Params[i])
		}
	}
	return invoke(name, apply, arguments)
}

func invoke(name string, apply function, arguments []expression) expression {
	return func(r *run) (result bson.RawValue) {
		base, work := len(r.arguments), stepWork
		for _, argument := range arguments {
			value := argument(r)
			r.arguments, work = append(r.arguments, value), work+len(value.Value)
		}
		if r.spend(work) {
			var err error
			if result, err = apply(r, r.arguments[base:]); err != nil {
				r.fail(fmt.Errorf("%s: %w", name, err))
			}
		}
		r.arguments = slices.Delete(r.arguments, base, len(r.arguments))
		return result
	}
}

// check compares a call with the helper's parameters, and returns what its binder needs.
func (h helper) check(call *ast.Expression) (literals []string, err error) {
	parameters, given := strings.Fields(h.parameters), len(call.Params)
	switch {
	case call.Hash != nil:
		return nil, fmt.Errorf("arguments have no names, such as %s=", call.Hash.Pairs[0].Key)
	case given < len(parameters)-strings.Count(h.parameters, "?"):
		return nil, fmt.Errorf("too few arguments (%d)", given)
	case given > len(parameters) && !strings.HasSuffix(h.parameters, "..."):
		return nil, fmt.Errorf("too many arguments (%d)", given)
	}
	literals = make([]string, max(given, len(parameters)))
	for i, argument := range call.Params {
		parameter := parameters[min(i, len(parameters)-1)]
		value, isLiteral := literal(argument)
		if !isLiteral && parameter[0] == '"' {
			return nil, fmt.Errorf("the %s must be written in the template, in straight quotes", strings.Trim(parameter, `"?`))
		}
		text := new(run).text(value)
		if _, err := wholeNumber(text, 0); err != nil && slices.Contains(wholeNumbers, parameter) {
			return nil, fmt.Errorf("%w, but %q", err, text)
		}
		literals[i] = string(text)
	}
	return literals, nil
}

func advise(name string, known []string) string {
	return suggest.Fix(name, known, "use one of "+strings.Join(known, ", "))
}

// always is the binder of a function that needs no preparing.
func always(f function) binder {
	return func([]string) (function, error) { return f, nil }
}

// on makes a function that gives nothing when the argument at index subject is absent.
func (f textFunction) on(subject int) function {
	return func(r *run, args []bson.RawValue) (bson.RawValue, error) {
		if isAbsent(args[subject]) {
			return missing, nil
		}
		for _, arg := range args {
			r.texts = append(r.texts, r.text(arg))
		}
		out, err := f(r.scratch, r.texts)
		r.texts = slices.Delete(r.texts, 0, len(r.texts))
		if err != nil {
			return missing, err
		}
		return r.keep(out), nil
	}
}

// Errors while rendering never quote the document, whose fields may be excluded or private.
var errNotWhole = errors.New("a position or length is not a whole number")

func wholeNumber(text []byte, fallback int) (int, error) {
	if len(text) == 0 {
		return fallback, nil
	}
	n, err := strconv.Atoi(string(text))
	if err != nil {
		return 0, errNotWhole
	}
	return n, nil
}
