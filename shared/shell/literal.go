package shell

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// quoted reads a string in single or double quotes.
func (p *parser) quoted() (string, error) {
	start, quote := p.at, p.peek()
	p.at++
	var text strings.Builder
	for {
		text.WriteString(p.span(func(r rune) bool { return r != rune(quote) && r != '\\' && r != '\n' }))
		switch {
		case p.peek() == quote:
			p.at++
			return text.String(), nil
		case p.peek() == '\\' && p.at+1 < len(p.text):
			escaped, err := p.escape()
			if err != nil {
				return "", err
			}
			text.WriteString(escaped)
		default:
			if i := strings.IndexAny(p.text[start:p.at], smartQuotes); i >= 0 {
				return "", p.smartQuote(start + i)
			}
			return "", p.fail(start, "this string is not closed on its line", fmt.Sprintf("add %c", quote))
		}
	}
}

var (
	shortEscapes = map[byte]string{
		'b': "\b", 'f': "\f", 'n': "\n", 'r': "\r", 't': "\t", 'v': "\v", '0': "\x00", '\n': "",
		'"': `"`, '\'': `'`, '\\': `\`, '/': "/",
	}
	codeEscape = regexp.MustCompile(`^\\(?:x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|u\{[[:xdigit:]]{1,6}\})`)
)

func (p *parser) escape() (string, error) {
	if text, ok := shortEscapes[p.text[p.at+1]]; ok {
		p.at += 2
		return text, nil
	}
	start := p.at
	r, ok := p.codePoint()
	if !ok {
		// JavaScript drops the backslash of "\d" or "\.", which is never what the author of a pattern meant.
		return "", p.fail(start, fmt.Sprintf("%.2s is not an escape in a string", p.text[start:]), `write \\ for a backslash, or use a /pattern/`)
	}
	if utf16.IsSurrogate(r) {
		low, _ := p.codePoint()
		r = utf16.DecodeRune(r, low)
		ok = r != unicode.ReplacementChar
	}
	if !ok || r > unicode.MaxRune {
		return "", p.fail(start, "this escape is not a whole Unicode character", "type the character itself")
	}
	return string(r), nil
}

func (p *parser) codePoint() (rune, bool) {
	escape := codeEscape.FindString(p.text[p.at:])
	p.at += len(escape)
	code, err := strconv.ParseInt(strings.Trim(escape, `\xu{}`), 16, 32)
	return rune(code), err == nil
}

var regexLiteral = regexp.MustCompile(`^/((?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+)/([a-zA-Z]*)`)

func (p *parser) regex() (bson.Type, error) {
	parts := regexLiteral.FindStringSubmatch(p.text[p.at:])
	if parts == nil {
		return 0, p.fail(p.at, "this regular expression is not closed on its line", "add /")
	}
	regex, err := newRegex(parts[1], parts[2])
	if err != nil {
		return 0, p.fail(p.at, err.Error(), "write it like /^abc/i")
	}
	p.at += len(parts[0])
	return p.constant(regex)
}

func newRegex(pattern, flags string) (bson.Regex, error) {
	options := []byte(strings.ReplaceAll(flags, "g", "")) // "global" does not change what matches
	slices.Sort(options)
	if strings.Trim(string(options), "imsux") != "" {
		return bson.Regex{}, fmt.Errorf("the flags %.20q are not all among MongoDB's i, m, s, u and x", flags)
	}
	if strings.Contains(pattern, "\x00") {
		return bson.Regex{}, errors.New("a pattern cannot hold a NUL character")
	}
	return bson.Regex{Pattern: pattern, Options: string(slices.Compact(options))}, nil
}

var (
	numberLiteral = regexp.MustCompile(`^[-+]?(?:Infinity|0[xX][[:xdigit:]_]+|(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:[eE][-+]?\d+)?)`)
	leadingZero   = regexp.MustCompile(`^[-+]?0[\d_]`)
)

// number gives an integer the narrowest type that holds all its digits, and anything else a double.
func (p *parser) number() (bson.Type, error) {
	start := p.at
	text := numberLiteral.FindString(p.text[start:])
	p.at += len(text)
	if rest := p.word(".-"); text == "" || rest != "" || leadingZero.MatchString(text) {
		return 0, p.fail(start, fmt.Sprintf("%.60s is not a plain number", p.text[start:max(p.at, start+1)]),
			`put text in quotes, a date in ISODate("…") and an id in ObjectId("…"); leave out leading zeros and calculations`)
	}
	if integer, err := strconv.ParseInt(text, 0, 64); err == nil {
		return p.constant(int(integer)) // the driver narrows an int to 32 bits where it fits
	}
	if strings.ContainsAny(text, ".eEI") {
		if double, err := strconv.ParseFloat(text, 64); err == nil {
			return p.constant(double)
		}
	} else if len(text) <= len("-")+decimalDigits {
		if decimal, err := bson.ParseDecimal128(text); err == nil {
			return p.constant(decimal)
		}
	}
	return 0, p.fail(start, fmt.Sprintf("no BSON number holds %.60s", text), "use a smaller number, or put it in quotes")
}

const decimalDigits = 34

var keywords = map[string]any{
	"true": true, "false": false, "null": bson.Null{}, "NaN": math.NaN(), "Infinity": math.Inf(1),
	"MinKey": bson.MinKey{}, "MaxKey": bson.MaxKey{},
}

// named reads a keyword or a constructor call.
func (p *parser) named() (bson.Type, error) {
	start := p.at
	name := p.word(".")
	if name == "new" {
		p.skipSpace()
		name = p.word(".")
	}
	if name == "" {
		return 0, p.unexpected("a value")
	}
	if p.skipSpace(); p.peek() == '(' {
		return p.call(start, name)
	}
	if value, ok := keywords[name]; ok {
		return p.constant(value)
	}
	if lower := strings.ToLower(name); keywords[lower] != nil {
		return 0, p.fail(start, name+" is not a value", "write "+lower)
	}
	return 0, p.fail(start, fmt.Sprintf("%.60s is not a value, and there are no variables", name), fmt.Sprintf("if it is text, write %.60q", name))
}
