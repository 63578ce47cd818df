package template

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"unicode"
	"unicode/utf8"
)

// Positions and lengths count characters, not bytes.

// cutAt splits text after n characters, or at its nearer end if there is no such place.
func cutAt(text []byte, n int) (before, after []byte) {
	size := 0
	for ; n > 0 && size < len(text); n-- {
		_, width := utf8.DecodeRune(text[size:])
		size += width
	}
	return text[:size], text[size:]
}

// cutAround is bytes.Cut, except that an empty separator stands between characters.
func cutAround(text, separator []byte) (before, after []byte, found bool) {
	if len(separator) > 0 {
		return bytes.Cut(text, separator)
	}
	before, after = cutAt(text, 1)
	return before, after, len(after) > 0
}

// replacer replaces up to limit matches, or all if limit is negative.
func replacer(limit int) textFunction {
	return func(dst []byte, args [][]byte) ([]byte, error) {
		text, old, replacement := args[0], args[1], args[2]
		for n := 0; n != limit && len(old) > 0; n++ {
			before, after, found := bytes.Cut(text, old)
			if !found {
				break
			}
			if dst, text = append(append(dst, before...), replacement...), after; len(dst) > maxWork {
				return nil, errTooMuchWork
			}
		}
		return append(dst, text...), nil
	}
}

func substring(dst []byte, args [][]byte) ([]byte, error) {
	start, startErr := wholeNumber(args[1], 0)
	end, endErr := wholeNumber(args[2], math.MaxInt)
	text, _ := cutAt(args[0], max(start, end))
	_, text = cutAt(text, min(start, end))
	return append(dst, text...), cmp.Or(startErr, endErr)
}

func split(dst []byte, args [][]byte) ([]byte, error) {
	index, err := wholeNumber(args[2], 0)
	piece, rest, more := cutAround(args[0], args[1])
	for ; index > 0 && more; index-- {
		piece, rest, more = cutAround(rest, args[1])
	}
	if index != 0 {
		return dst, err
	}
	return append(dst, piece...), err
}

func mapper(mapping func(rune) rune) textFunction {
	return func(dst []byte, args [][]byte) ([]byte, error) {
		for text := args[0]; len(text) > 0; {
			r, size := utf8.DecodeRune(text)
			dst, text = utf8.AppendRune(dst, mapping(r)), text[size:]
		}
		return dst, nil
	}
}

func trimmer(trim func([]byte, func(rune) bool) []byte) textFunction {
	return func(dst []byte, args [][]byte) ([]byte, error) {
		return append(dst, trim(args[0], unicode.IsSpace)...), nil
	}
}

var (
	errTooWide = fmt.Errorf("the length is over %d", MaxOutput)
	space      = []byte(" ")
)

func padder(pad textFunction) binder {
	return func(literals []string) (function, error) {
		_, err := appendPadding(nil, [][]byte{nil, []byte(literals[1]), nil})
		return pad.on(0), err
	}
}

func padLeft(dst []byte, args [][]byte) ([]byte, error) {
	dst, err := appendPadding(dst, args)
	return append(dst, args[0]...), err
}

func padRight(dst []byte, args [][]byte) ([]byte, error) {
	return appendPadding(append(dst, args[0]...), args)
}

func appendPadding(dst []byte, args [][]byte) ([]byte, error) {
	length, err := wholeNumber(args[1], 0)
	if length > MaxOutput {
		return dst, errTooWide
	}
	padding := args[2]
	if len(padding) == 0 {
		padding = space
	}
	var character, rest []byte
	for n := utf8.RuneCount(args[0]); n < length; n++ {
		if len(rest) == 0 {
			rest = padding
		}
		character, rest = cutAt(rest, 1)
		dst = append(dst, character...)
	}
	return dst, err
}
