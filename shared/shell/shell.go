// Package shell reads MongoDB values as people type them in mongosh or Compass, or as Extended JSON, into BSON.
//
// It evaluates nothing: a text stands for one constant, whenever and wherever it is read. Keys keep their order and
// integers their digits.
package shell

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"
)

const (
	// MaxSize is the length of the longest text that is read, in bytes.
	MaxSize = 1 << 20
	// MaxDepth is how deep documents, arrays and constructors may nest.
	MaxDepth = 100
)

// Error says where a text went wrong, why, and what to do. Line and Column count from 1, Column in characters.
type Error struct {
	Line, Column int
	Message, Fix string
}

// Error joins position, cause and fix.
func (e *Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %s; %s", e.Line, e.Column, e.Message, e.Fix)
}

// ParseValue reads a text that holds one value of any type. Its errors are of type *Error.
func ParseValue(text string) (bson.RawValue, error) {
	p := parser{text: text}
	if len(text) > MaxSize {
		return bson.RawValue{}, p.fail(0, fmt.Sprintf("the text has %d bytes, and the limit is %d", len(text), MaxSize), "shorten it")
	}
	if !utf8.ValidString(text) {
		return bson.RawValue{}, p.fail(strings.IndexRune(text, utf8.RuneError), "the text is not UTF-8", "save it as UTF-8")
	}
	value, err := p.detached()
	if err != nil {
		return bson.RawValue{}, err
	}
	p.accept(';')
	if p.skipSpace(); p.at < len(text) {
		return bson.RawValue{}, p.unexpected("the end of the text")
	}
	return value, nil
}

// ParseDocument reads a text that holds one document. Its errors are of type *Error.
func ParseDocument(text string) (bson.Raw, error) {
	value, err := ParseValue(text)
	if err != nil {
		return nil, err
	}
	document, ok := value.DocumentOK()
	if !ok {
		return nil, &Error{1, 1, "expected a document, found a value of type " + value.Type.String(), `write it in braces, such as {status: "paid"}`}
	}
	return document, nil
}

// parser appends BSON to out as it moves through text.
type parser struct {
	text  string
	at    int
	depth int
	out   []byte
}

// value appends the next value without a header, and returns its type.
func (p *parser) value() (bson.Type, error) {
	p.skipSpace()
	switch c := p.peek(); {
	case c == '{':
		return p.document()
	case c == '[':
		return bson.TypeArray, p.array()
	case c == '"' || c == '\'':
		text, err := p.quoted()
		p.out = bsoncore.AppendString(p.out, text)
		return bson.TypeString, err
	case c == '/' && !strings.HasPrefix(p.text[p.at:], "/*"):
		return p.regex()
	case c == '-' || c == '+' || c == '.' || '0' <= c && c <= '9':
		return p.number()
	}
	return p.named()
}

// detached reads the next value into a buffer of its own.
func (p *parser) detached() (bson.RawValue, error) {
	outer := p.out
	p.out = nil
	kind, err := p.value()
	value := bson.RawValue{Type: kind, Value: p.out}
	p.out = outer
	return value, err
}

// constant appends a Go value that the driver can encode.
func (p *parser) constant(value any) (bson.Type, error) {
	kind, data, err := bson.MarshalValue(value)
	p.out = append(p.out, data...)
	return kind, err
}

func (p *parser) document() (bson.Type, error) {
	start := p.at
	var head int32
	head, p.out = bsoncore.AppendDocumentStart(p.out)
	seen := map[string]bool{}
	err := p.list('}', func() error {
		at := p.at
		key, err := p.key()
		if err != nil {
			return err
		}
		if seen[key] {
			return p.fail(at, fmt.Sprintf("the key %.60q is given twice, and mongosh would use only the last", key), "keep one, or join the conditions with $and")
		}
		seen[key] = true
		if !p.accept(':') {
			return p.unexpected(fmt.Sprintf("a colon after the key %.60q", key))
		}
		return p.element(key)
	})
	if err != nil {
		return 0, err
	}
	if p.out, err = bsoncore.AppendDocumentEnd(p.out, head); err != nil {
		return 0, err
	}
	return p.unwrap(start, int(head))
}

func (p *parser) array() (err error) {
	var head int32
	head, p.out = bsoncore.AppendArrayStart(p.out)
	index := -1
	if err = p.list(']', func() error { index++; return p.element(fmt.Sprint(index)) }); err == nil {
		p.out, err = bsoncore.AppendArrayEnd(p.out, head)
	}
	return err
}

// element writes the header first and its type afterwards, so that nested values are never copied.
func (p *parser) element(key string) error {
	head := len(p.out)
	p.out = bsoncore.AppendHeader(p.out, 0, key)
	kind, err := p.value()
	p.out[head] = byte(kind)
	return err
}

// list reads comma-separated items, from the opening bracket under the cursor to the closing one.
func (p *parser) list(closing byte, item func() error) error {
	start := p.at
	if p.depth++; p.depth > MaxDepth {
		return p.fail(start, fmt.Sprintf("values nest more than %d deep", MaxDepth), "flatten them")
	}
	p.at++
	for separated := true; !p.accept(closing); separated = p.accept(',') {
		if p.at == len(p.text) {
			return p.fail(start, fmt.Sprintf("this %c is never closed", p.text[start]), fmt.Sprintf("add %c", closing))
		}
		if !separated {
			return p.unexpected(fmt.Sprintf("a comma or %c", closing))
		}
		if err := item(); err != nil {
			return err
		}
	}
	p.depth--
	return nil
}

func (p *parser) key() (string, error) {
	start := p.at
	if c := p.peek(); c != '"' && c != '\'' {
		if key := p.word(".-"); key != "" {
			return key, nil
		}
		return "", p.unexpected("a key")
	}
	key, err := p.quoted()
	if strings.Contains(key, "\x00") {
		return "", p.fail(start, "a key cannot hold a NUL character", "remove it")
	}
	return key, err
}
