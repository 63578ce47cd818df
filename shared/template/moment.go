package template

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// momentToken matches one of moment.js's format tokens, [bracketed text], or any other character.
var momentToken = regexp.MustCompile(`(?s)\[[^\]]*\]|Do|[MQdwW]o|DDDo|Y+|y+|M+|D+|d+|H+|h+|k+|m+|s+|S+|Z+|z+|W+|w+|G+|g+|L+T?S?|l+|.`)

// momentLetters begin the tokens. Any other character stands for itself.
const momentLetters = "YyMDdHhkmsSZzWwGgLlQEeAaXxN"

// layouts are the tokens that package time can both write and read.
var layouts = map[string]string{
	"YYYY": "2006", "YY": "06",
	"MMMM": "January", "MMM": "Jan", "MM": "01", "M": "1",
	"DDDD": "002", "DD": "02", "D": "2", "dddd": "Monday", "ddd": "Mon",
	"HH": "15", "hh": "03", "h": "3", "A": "PM", "a": "pm",
	"mm": "04", "m": "4", "ss": "05", "s": "5",
	"Z": "-07:00", "ZZ": "-0700",
}

// A datePart appends one token of a format.
type datePart func(dst []byte, t time.Time) []byte

var otherParts = map[string]datePart{
	"Q":    numeric(1, func(t time.Time) int { return (int(t.Month()) + 2) / 3 }),
	"DDD":  numeric(1, time.Time.YearDay),
	"d":    numeric(1, func(t time.Time) int { return int(t.Weekday()) }),
	"E":    numeric(1, func(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }),
	"W":    numeric(1, isoWeek),
	"WW":   numeric(2, isoWeek),
	"GGGG": numeric(4, func(t time.Time) int { year, _ := t.ISOWeek(); return year }),
	"H":    numeric(1, time.Time.Hour),
	"S":    numeric(1, func(t time.Time) int { return t.Nanosecond() / 1e8 }),
	"SS":   numeric(2, func(t time.Time) int { return t.Nanosecond() / 1e7 }),
	"SSS":  numeric(3, func(t time.Time) int { return t.Nanosecond() / 1e6 }),
	"Do":   func(dst []byte, t time.Time) []byte { return append(dst, humanize.Ordinal(t.Day())...) },
	"z":    func(dst []byte, t time.Time) []byte { return t.AppendFormat(dst, "MST") },
	"X":    func(dst []byte, t time.Time) []byte { return strconv.AppendInt(dst, t.Unix(), 10) },
	"x":    func(dst []byte, t time.Time) []byte { return strconv.AppendInt(dst, t.UnixMilli(), 10) },
}

func isoWeek(t time.Time) int {
	_, week := t.ISOWeek()
	return week
}

func numeric(width int, field func(time.Time) int) datePart {
	return func(dst []byte, t time.Time) []byte {
		n := field(t)
		for digits, power := 1, 10; digits < width; digits, power = digits+1, power*10 {
			if n < power {
				dst = append(dst, '0')
			}
		}
		return strconv.AppendInt(dst, int64(n), 10)
	}
}

// momentText returns the text that a token stands for, if it is not a field of the date.
func momentText(token string) (string, bool) {
	if len(token) > 1 && token[0] == '[' {
		return unbracket(token), true
	}
	return token, !strings.Contains(momentLetters, token[:1])
}

// compileMomentFormat formats each token apart, as a Go layout has no way to escape the text between them.
func compileMomentFormat(format string) (parts []datePart, err error) {
	if format == "" {
		format = "YYYY-MM-DDTHH:mm:ssZ"
	}
	for _, token := range momentToken.FindAllString(format, -1) {
		if text, ok := momentText(token); ok {
			parts = append(parts, func(dst []byte, _ time.Time) []byte { return append(dst, text...) })
		} else if layout, ok := layouts[token]; ok {
			parts = append(parts, func(dst []byte, t time.Time) []byte { return t.AppendFormat(dst, layout) })
		} else if part, ok := otherParts[token]; ok {
			parts = append(parts, part)
		} else {
			return nil, unknownToken(token, format)
		}
	}
	return parts, nil
}

// inputLayouts are the tokens that are read otherwise than they are written.
var inputLayouts = map[string]string{"H": "15", "S": "0", "SS": "00", "SSS": "000", "Z": "Z07:00", "ZZ": "Z0700"}

// goLayout translates a format for time.Parse.
func goLayout(format string) (string, error) {
	var layout strings.Builder
	for _, token := range momentToken.FindAllString(format, -1) {
		text, isText := momentText(token)
		if isText && strings.ContainsAny(text, "0123456789") {
			return "", fmt.Errorf("the input format %q has a digit; use tokens such as YYYY-MM-DD", format)
		}
		if !isText {
			if text = cmp.Or(inputLayouts[token], layouts[token]); text == "" {
				return "", unknownToken(token, format)
			}
		}
		layout.WriteString(text)
	}
	return layout.String(), nil
}

func unknownToken(token, format string) error {
	return fmt.Errorf("%q is not supported in the format %q; use tokens such as YYYY-MM-DD HH:mm:ss.SSS Z, and put other letters in [brackets]",
		token, format)
}
