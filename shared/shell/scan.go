package shell

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const smartQuotes = "“”„‟‘’‚‛«»‹›′″´＂＇"

// peek returns the byte under the cursor, or 0 at the end.
func (p *parser) peek() byte {
	if p.at == len(p.text) {
		return 0
	}
	return p.text[p.at]
}

// accept steps over c if it comes next.
func (p *parser) accept(c byte) bool {
	if p.skipSpace(); p.peek() != c {
		return false
	}
	p.at++
	return true
}

// skipSpace steps over comments and what JavaScript takes for white space. It stops at a comment that never ends.
func (p *parser) skipSpace() {
	for {
		p.span(func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' })
		rest := p.text[p.at:]
		switch {
		case strings.HasPrefix(rest, "//"):
			p.span(func(r rune) bool { return r != '\n' && r != '\r' })
		case strings.HasPrefix(rest, "/*") && strings.Contains(rest[2:], "*/"):
			p.at += strings.Index(rest[2:], "*/") + len("/**/")
		default:
			return
		}
	}
}

// span steps over a run of characters and returns it.
func (p *parser) span(within func(rune) bool) string {
	start := p.at
	p.at = len(p.text) - len(strings.TrimLeftFunc(p.text[start:], within))
	return p.text[start:p.at]
}

// word steps over an identifier that may also hold the extra characters.
func (p *parser) word(extra string) string {
	return p.span(func(r rune) bool {
		return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || r == '_' || r == '$' || strings.ContainsRune(extra, r)
	})
}

func (p *parser) fail(at int, message, fix string) error {
	before := p.text[:at]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return &Error{strings.Count(before, "\n") + 1, utf8.RuneCountInString(line) + 1, message, fix}
}

// unexpected describes the character under the cursor, naming the cause where it only looks like the right one.
func (p *parser) unexpected(wanted string) error {
	rest := p.text[p.at:]
	r, _ := utf8.DecodeRuneInString(rest)
	const fullWidthOffset = '！' - '!'
	switch {
	case rest == "":
		return p.fail(p.at, "the text ends too early", "add "+wanted)
	case strings.HasPrefix(rest, "/*"):
		return p.fail(p.at, "this comment is never closed", "add */")
	case strings.ContainsRune(smartQuotes, r):
		return p.smartQuote(p.at)
	case r == '`':
		return p.fail(p.at, "strings in backticks are not read", `use " or '`)
	case r == '−' || r != '-' && unicode.Is(unicode.Dash, r):
		return p.fail(p.at, fmt.Sprintf("%c (%U) is a typographic dash", r, r), "type a plain -")
	case '！' <= r && r <= '～':
		return p.fail(p.at, fmt.Sprintf("%c (%U) is a full-width character", r, r), fmt.Sprintf("type a plain %c", r-fullWidthOffset))
	case !unicode.IsGraphic(r):
		return p.fail(p.at, fmt.Sprintf("%U is an invisible character, probably pasted with the text", r), "delete it")
	case strings.ContainsRune("+-*/%(", r):
		return p.fail(p.at, fmt.Sprintf("expected %s, found %c: calculations are not run", wanted, r), "write the result as a constant")
	}
	return p.fail(p.at, fmt.Sprintf("expected %s, found %q", wanted, r), "check the quotes, commas and brackets here")
}

func (p *parser) smartQuote(at int) error {
	r, _ := utf8.DecodeRuneInString(p.text[at:])
	return p.fail(at, fmt.Sprintf("%c (%U) is a smart quote, as word processors and chat programs write them", r, r), `use straight quotes: " or '`)
}
