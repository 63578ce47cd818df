// Package template renders the Handlebars templates that give an event its trace key and its data URI.
//
// A template is parsed by the raymond library and compiled, once, to closures that read raw BSON and append to a
// buffer. Values are written as [extjson.AppendText] writes them. A missing or null value renders as nothing, and
// so does a helper that is given one to work on, so that records which lack a field do not come to share a key.
package template

import (
	"fmt"
	"strings"
	"sync"

	"github.com/mbleigh/raymond/parser"
	"go.mongodb.org/mongo-driver/v2/bson"
)

const (
	// MaxSource is the size in bytes of the longest template.
	MaxSource = 4 << 10
	// MaxNesting is how deep blocks and sub-expressions may nest.
	MaxNesting = 32
	// MaxOutput is the size in bytes of the longest result.
	MaxOutput = 16 << 10
)

// Escaping is how {{x}} is written. {{{x}}} is always written verbatim.
type Escaping int

const (
	// Verbatim writes values as they are.
	Verbatim Escaping = iota
	// URL percent-encodes all but letters, digits and -._~.
	URL
)

// Scope resolves the paths of a template.
type Scope interface {
	// Lookup returns the zero RawValue for a missing path, and must not change path.
	// Its results must stay valid until Append returns.
	Lookup(path []string) bson.RawValue
}

// Template is a compiled template. It is safe for concurrent use.
type Template struct {
	body  statement
	paths [][]string
}

// Compile checks and compiles a template. Its error names the cause and the fix.
func Compile(source string, escaping Escaping) (*Template, error) {
	if len(source) > MaxSource {
		return nil, fmt.Errorf("the template is %d bytes long; shorten it to %d", len(source), MaxSource)
	}
	program, err := parser.Parse(strings.ReplaceAll(source, "\r\n", "\n"))
	if err != nil {
		return nil, fmt.Errorf("not valid Handlebars (%s); close every {{, quote, parenthesis and block, "+
			"and put indexes and unusual names in brackets, as in items.[0] and [first name]",
			strings.Join(strings.Fields(err.Error()), " "))
	}
	c := compiler{escaping: escaping, contexts: []context{{place: place{frame: inScope}}}}
	body := c.program(program)
	if c.err != nil {
		return nil, c.err
	}
	return &Template{body: body, paths: c.paths}, nil
}

// Paths returns every path that the template may look up in its scope. An empty path stands for the scope itself,
// or for a path that is only known when rendering. The caller must not change them.
func (t *Template) Paths() [][]string { return t.paths }

var runs = sync.Pool{New: func() any { return new(run) }}

// Append renders the template onto dst. On an error, it returns dst at its original length.
func (t *Template) Append(dst []byte, scope Scope) ([]byte, error) {
	r := runs.Get().(*run)
	r.scope, r.outputEnd = scope, len(dst)+MaxOutput
	out := t.body(r, dst)
	err := r.err
	r.reset()
	runs.Put(r)
	if err != nil {
		return dst, err
	}
	return out, nil
}
