package extjson

import (
	"encoding/binary"
	"math/bits"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// eachByte, times a byte, repeats it through a word.
const eachByte = 0x0101010101010101

// needsEscape sets the top bit of the first ASCII byte of w that is a control character, a quote or a backslash,
// and of no ASCII byte before it. The XOR with 2 moves the quote to just above the control characters.
func needsEscape(w uint64) uint64 {
	return ((w ^ 2*eachByte) - 0x21*eachByte) | ((w ^ '\\'*eachByte) - eachByte)
}

// appendASCIIRun appends the longest prefix of src that is printable ASCII and needs no escape, and returns its size.
func appendASCIIRun(dst, src []byte) ([]byte, int) {
	i := 0
	for ; i+8 <= len(src); i += 8 {
		w := binary.LittleEndian.Uint64(src[i : i+8])
		dst = binary.LittleEndian.AppendUint64(dst, w)
		if stops := (needsEscape(w) | (w + eachByte)) & (0x80 * eachByte); stops != 0 {
			kept := bits.TrailingZeros64(stops) / 8
			return dst[:len(dst)-8+kept], i + kept
		}
	}
	for ; i < len(src) && src[i] >= ' ' && src[i] < 0x7f && src[i] != '"' && src[i] != '\\'; i++ {
		dst = append(dst, src[i])
	}
	return dst, i
}

// appendEscaped appends text as the inside of a JSON string.
func (s *syntax) appendEscaped(dst, text []byte) []byte {
	if s.style.java() || s.style == jackson || !utf8.Valid(text) {
		return s.appendRunes(dst, text)
	}
	for len(text) >= 8 {
		w := binary.LittleEndian.Uint64(text)
		dst = binary.LittleEndian.AppendUint64(dst, w)
		stops := needsEscape(w) &^ w & (0x80 * eachByte)
		if stops == 0 {
			text = text[8:]
			continue
		}
		kept := bits.TrailingZeros64(stops) / 8
		dst = s.escapes[text[kept]].appendTo(dst[:len(dst)-8+kept])
		text = text[kept+1:]
	}
	for _, c := range text {
		if c < utf8.RuneSelf {
			dst = s.escapes[c].appendTo(dst)
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

// appendRunes is appendEscaped for text in which each character beyond ASCII needs a look.
func (s *syntax) appendRunes(dst, text []byte) []byte {
	for len(text) > 0 {
		if c := text[0]; c < utf8.RuneSelf {
			var run int
			dst, run = appendASCIIRun(s.escapes[c].appendTo(dst), text[1:])
			text = text[1+run:]
			continue
		}
		r, size := utf8.DecodeRune(text)
		text = text[size:]
		switch {
		case s.keepsAsItIs(r):
			dst = utf8.AppendRune(dst, r)
		case r <= maxUTF16Unit:
			dst = s.appendUTF16Unit(dst, r)
		default:
			high, low := utf16.EncodeRune(r)
			dst = s.appendUTF16Unit(s.appendUTF16Unit(dst, high), low)
		}
	}
	return dst
}

func (s *syntax) keepsAsItIs(r rune) bool {
	if s.style.java() {
		return javaLiterals.has(r)
	}
	return s.style != jackson || r <= maxUTF16Unit
}

func (s *syntax) appendUTF16Unit(dst []byte, unit rune) []byte {
	digits := hexDigits(uint32(unit) << 16)
	if s.style == jackson {
		digits &^= digits & (0x40 * eachByte) >> 1 // upper case: only letters have the bit 0x40
	}
	return word{digits, 4}.appendTo(s.unicodeEscape.appendTo(dst))
}

const maxUTF16Unit = 0xffff

// javaLiterals are the characters that MongoDB's Java driver does not escape.
var javaLiterals = newUnitSet(unicode.Lu, unicode.Ll, unicode.Lt, unicode.Lo, unicode.N, unicode.P, unicode.S, unicode.Zs)

// A unitSet has a bit for each character that is a single UTF-16 unit.
type unitSet [(maxUTF16Unit + 1) / 64]uint64

func newUnitSet(categories ...*unicode.RangeTable) (set unitSet) {
	for _, category := range categories {
		for _, span := range category.R16 {
			for r := int(span.Lo); r <= int(span.Hi); r += int(span.Stride) {
				set[r/64] |= 1 << (r % 64)
			}
		}
	}
	return set
}

func (set *unitSet) has(r rune) bool {
	return uint32(r) <= maxUTF16Unit && set[uint32(r)/64]&(1<<(uint32(r)%64)) != 0
}
