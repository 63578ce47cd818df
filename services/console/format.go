package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html/template"
	"net/url"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/mongocdc/mongocdc/shared/namespace"
)

// maxShown is the most bytes of a record that a page shows.
const maxShown = 64 << 10

var functions = template.FuncMap{
	"count":    func(n uint64) string { return humanize.Comma(int64(n)) },
	"plural":   plural,
	"counted":  func(n uint64, noun string) string { return plural(int(n), noun) },
	"bytes":    func(n int) string { return humanize.Bytes(uint64(n)) },
	"rate":     rate,
	"seconds":  seconds,
	"ago":      humanize.Time,
	"instant":  func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
	"names":    func(names []namespace.Name) string { return namespace.List(names, 12) },
	"sentence": sentence,
	"prose":    prose,
	"tokens":   tokens,
	"glimpse":  func(record json.RawMessage) string { return clip(string(record), 240) },
	"isLink":   isLink,
	"operation": func(op string) string {
		return map[string]string{"r": "snapshot", "c": "insert", "u": "update", "d": "delete"}[op]
	},
	"consentValue": consentValue,
}

func plural(n int, noun string) string { return english.Plural(n, noun, "") }

func rate(perSecond float64) string {
	if perSecond < 10 {
		return humanize.FtoaWithDigits(perSecond, 1)
	}
	return humanize.Comma(int64(perSecond))
}

func seconds(n int64) string {
	const minute, hour, day = 60, 60 * 60, 24 * 60 * 60
	switch {
	case n < 2*minute:
		return fmt.Sprintf("%d s", n)
	case n < 2*hour:
		return fmt.Sprintf("%d min", n/minute)
	case n < 2*day:
		return fmt.Sprintf("%d h", n/hour)
	default:
		return fmt.Sprintf("%d days", n/day)
	}
}

var plainFirstWord = regexp.MustCompile(`^(pre-)?[a-z]+[,;]?( |$)`)

// sentence dresses a message for a page. A name such as shop.orders keeps its case.
func sentence(text string) string {
	if plainFirstWord.MatchString(text) && !strings.HasPrefix(text, "mongo") {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	if last, _ := utf8.DecodeLastRuneInString(text); unicode.IsLetter(last) || unicode.IsDigit(last) {
		text += "."
	}
	return text
}

// span is a piece of text with a CSS class, or none.
type span struct{ Class, Text string }

// prose finds the code in a message, which is in backquotes. What has a space or a call in it is a command to copy.
func prose(text string) (spans []span) {
	pieces := strings.Split(text, "`")
	if len(pieces)%2 == 0 {
		return []span{{Text: text}}
	}
	for i, piece := range pieces {
		switch {
		case i%2 == 0:
			spans = append(spans, span{Text: piece})
		case strings.HasPrefix(piece, "mongocdc ") || strings.Contains(piece, "("):
			spans = append(spans, span{"command", piece})
		default:
			spans = append(spans, span{"code", piece})
		}
	}
	return spans
}

var jsonToken = regexp.MustCompile(`("(?:[^"\\]|\\.)*")(:)?|[-\d][-+.\deE]*|true|false|null`)

// tokens indents JSON, and parts it for colouring. Numbers keep their spelling.
func tokens(record json.RawMessage) (spans []span) {
	if len(record) > maxShown {
		return []span{{Text: clip(string(record), maxShown)}}
	}
	text, done := clip(indent(record), 4*maxShown), 0
	for _, match := range jsonToken.FindAllStringSubmatchIndex(text, -1) {
		class, end := "literal", match[1]
		if match[4] >= 0 {
			class, end = "key", match[3]
		} else if match[2] >= 0 {
			class = "string"
		}
		spans, done = append(spans, span{Text: text[done:match[0]]}, span{class, text[match[0]:end]}), end
	}
	return append(spans, span{Text: text[done:]})
}

func indent(record json.RawMessage) string {
	var indented bytes.Buffer
	if json.Indent(&indented, record, "", "  ") != nil {
		return string(record)
	}
	return indented.String()
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// isLink reports whether a data URI may be followed. Any other is shown as text.
func isLink(uri string) bool {
	u, err := url.Parse(uri)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
}
