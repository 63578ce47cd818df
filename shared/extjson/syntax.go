package extjson

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"
)

type style uint8

const (
	relaxed style = iota
	canonical
	plain
	jackson
	debeziumStrict
	debeziumRelaxed
	debeziumExtended
	debeziumLoose
	styleCount
)

// java tells whether the style follows MongoDB's Java driver, which writes Debezium's JSON.
func (s style) java() bool { return s >= debeziumStrict }

// A syntax is all the fixed text of one dialect, already spaced and, if the dialect is quoted, escaped.
type syntax struct {
	style style

	quote, comma, colon word // colon starts with the quote that closes a name

	int32, int64, double   form
	wideInt64, nonFinite   form
	decimal, objectID      form
	isoDate, numericDate   form
	timestamp              form
	binary, regex          form
	code, codeWithScope    form
	symbol, dbPointer      form
	undefined              form
	minKey, maxKey         form
	firstISO, lastISO      int64   // the milliseconds that are written as isoDate
	minDecimal, maxDecimal float64 // the magnitudes that are written without an exponent

	escapes       [utf8.RuneSelf]word // how each ASCII character is written in a string
	unicodeEscape word
}

// A form is the text around the one or two parts of a value.
type form struct{ before, between, after string }

func (f *form) open(dst []byte) []byte  { return append(dst, f.before...) }
func (f *form) next(dst []byte) []byte  { return append(dst, f.between...) }
func (f *form) close(dst []byte) []byte { return append(dst, f.after...) }

// A word is up to eight bytes, which are appended with a single store.
type word struct {
	bytes uint64
	size  int
}

func newWord(text string) word {
	var padded [8]byte
	size := copy(padded[:], text)
	return word{binary.LittleEndian.Uint64(padded[:]), size}
}

func (w word) appendTo(dst []byte) []byte {
	return binary.LittleEndian.AppendUint64(dst, w.bytes)[:len(dst)+w.size]
}

var syntaxes, quotedSyntaxes = newSyntaxes(), newSyntaxes(`"`, `\"`, `\`, `\\`)

func newSyntaxes(replacements ...string) (all [styleCount]syntax) {
	quoting := strings.NewReplacer(replacements...)
	for style := range styleCount {
		all[style] = newSyntax(style, quoting.Replace)
	}
	return all
}

const lastMillisecondOf9999 = 253402300799999

func newSyntax(style style, quoting func(string) string) syntax {
	spell := func(text string) string {
		if style.java() {
			text = strings.ReplaceAll(text, ":", ": ")
		}
		if style == debeziumLoose {
			text = strings.ReplaceAll(text, ",", ", ")
		}
		return quoting(text)
	}
	// In a pattern, % marks each part of the value.
	pattern := func(text string) form {
		before, after, _ := strings.Cut(spell(text), "%")
		if between, after, twoParts := strings.Cut(after, "%"); twoParts {
			return form{before, between, after}
		}
		return form{before: before, after: after}
	}

	s := syntax{
		style:         style,
		quote:         newWord(spell(`"`)),
		comma:         newWord(spell(`,`)),
		colon:         newWord(spell(`":`)),
		wideInt64:     pattern(`{"$numberLong":"%"}`),
		nonFinite:     pattern(`{"$numberDouble":"%"}`),
		decimal:       pattern(`{"$numberDecimal":"%"}`),
		objectID:      pattern(`{"$oid":"%"}`),
		isoDate:       pattern(`{"$date":"%"}`),
		numericDate:   pattern(`{"$date":{"$numberLong":"%"}}`),
		timestamp:     pattern(`{"$timestamp":{"t":%,"i":%}}`),
		binary:        pattern(`{"$binary":{"base64":"%","subType":"%"}}`),
		regex:         pattern(`{"$regularExpression":{"pattern":"%","options":"%"}}`),
		code:          pattern(`{"$code":"%"}`),
		codeWithScope: pattern(`{"$code":"%","$scope":%}`),
		symbol:        pattern(`{"$symbol":"%"}`),
		dbPointer:     pattern(`{"$dbPointer":{"$ref":"%","$id":{"$oid":"%"}}}`),
		undefined:     pattern(`{"$undefined":true}`),
		minKey:        pattern(`{"$minKey":1}`),
		maxKey:        pattern(`{"$maxKey":1}`),
		lastISO:       lastMillisecondOf9999,
		minDecimal:    1e-6,
		maxDecimal:    1e16,
		unicodeEscape: newWord(quoting(`\u`)),
	}
	if style.java() {
		s.minDecimal, s.maxDecimal = 1e-3, 1e7
	}
	if style.java() && style != debeziumExtended {
		s.dbPointer = pattern(`{"$ref":"%","$id":{"$oid":"%"}}`)
	}
	switch style {
	case canonical, debeziumExtended:
		s.int32, s.int64, s.double = pattern(`{"$numberInt":"%"}`), s.wideInt64, s.nonFinite
		s.lastISO = -1
	case debeziumRelaxed, debeziumLoose:
		s.wideInt64 = s.int64
	case debeziumStrict:
		s.int64 = s.wideInt64
		s.numericDate, s.lastISO = pattern(`{"$date":%}`), -1
		s.binary = pattern(`{"$binary":"%","$type":"%"}`)
		s.regex = pattern(`{"$regex":"%","$options":"%"}`)
	case plain:
		text := pattern(`"%"`)
		s.wideInt64, s.nonFinite, s.decimal, s.objectID = text, text, text, text
		s.binary, s.code, s.symbol = text, text, text
		s.isoDate, s.firstISO, s.lastISO = text, math.MinInt64, math.MaxInt64
		s.timestamp = pattern(`{"t":%,"i":%}`)
		s.regex = pattern(`"/%/%"`)
		s.codeWithScope = pattern(`{"code":"%","scope":%}`)
		s.dbPointer = pattern(`{"$ref":"%","$id":"%"}`)
		s.undefined, s.minKey, s.maxKey = pattern(`null`), pattern(`"MinKey"`), pattern(`"MaxKey"`)
	}
	for c := range byte(utf8.RuneSelf) {
		s.escapes[c] = newWord(quoting(escapeASCII(c, style)))
	}
	return s
}

func escapeASCII(c byte, style style) string {
	if i := strings.IndexByte("\"\\\b\f\n\r\t", c); i >= 0 {
		return `\` + `"\bfnrt`[i:i+1]
	}
	if c < ' ' && style == jackson {
		return fmt.Sprintf(`\u%04X`, c)
	}
	if c < ' ' || c == 0x7f && style.java() {
		return fmt.Sprintf(`\u%04x`, c)
	}
	return string(rune(c))
}
