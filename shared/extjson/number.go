package extjson

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
)

const (
	// maxExactInteger ends the range in which a double holds every integer.
	maxExactInteger = 1 << 53
	// zeroDigits turns the result of digitsOf into text.
	zeroDigits = '0' * eachByte
)

// digitsOf returns the eight decimal digits of n < 1e8, one to a byte, the first in the lowest.
// Each step halves every group of digits at once, dividing by multiplication.
func digitsOf(n uint64) uint64 {
	w := n/1e4 | n%1e4<<32
	hundreds := w * 10486 >> 20 & 0x0000007f0000007f
	w = hundreds | (w-hundreds*100)<<16
	tens := w * 103 >> 10 & 0x000f000f000f000f
	return tens | (w-tens*10)<<8
}

func appendUint(dst []byte, n uint64) []byte {
	if n >= 1e8 {
		return binary.LittleEndian.AppendUint64(appendUint(dst, n/1e8), digitsOf(n%1e8)|zeroDigits)
	}
	digits := digitsOf(n)
	leadingZeros := bits.TrailingZeros64(digits|1<<56) / 8
	return word{(digits | zeroDigits) >> (8 * leadingZeros), 8 - leadingZeros}.appendTo(dst)
}

// appendPadded appends n with zeros in front, up to width digits.
func appendPadded(dst []byte, n uint64, width int) []byte {
	start := len(dst)
	dst = appendUint(dst, n)
	for len(dst)-start < width {
		dst = slices.Insert(dst, start, '0')
	}
	return dst
}

func appendInt(dst []byte, n int64) []byte {
	if n < 0 {
		return appendUint(append(dst, '-'), -uint64(n))
	}
	return appendUint(dst, uint64(n))
}

func (f *form) appendInt(dst []byte, n int64) []byte {
	if f.before == "" {
		return appendInt(dst, n)
	}
	return f.close(appendInt(f.open(dst), n))
}

func (s *syntax) appendInt64(dst []byte, n int64) []byte {
	if n < -maxExactInteger || n > maxExactInteger {
		return s.wideInt64.appendInt(dst, n)
	}
	return s.int64.appendInt(dst, n)
}

func (s *syntax) appendDouble(dst []byte, f float64) []byte {
	switch {
	case math.IsNaN(f):
		return s.nonFinite.close(append(s.nonFinite.open(dst), "NaN"...))
	case math.IsInf(f, 1):
		return s.nonFinite.close(append(s.nonFinite.open(dst), "Infinity"...))
	case math.IsInf(f, -1):
		return s.nonFinite.close(append(s.nonFinite.open(dst), "-Infinity"...))
	case s.double.before == "":
		return s.appendFinite(dst, f)
	default:
		return s.double.close(s.appendFinite(s.double.open(dst), f))
	}
}

// appendFinite appends the fewest digits that parse back to f.
func (s *syntax) appendFinite(dst []byte, f float64) []byte {
	if math.Signbit(f) {
		dst, f = append(dst, '-'), -f
	}
	if f >= s.maxDecimal || f < s.minDecimal && f != 0 {
		return s.appendScientific(dst, f)
	}
	// Most stored doubles are short decimals. No two decimals of up to 15 digits parse to the same double,
	// so one that parses to f is the answer.
	if millionths := int64(f*1e6 + 0.5); f < 1e9 && float64(millionths)/1e6 == f {
		dst = appendUint(dst, uint64(millionths)/1e6)
		if fraction := digitsOf(uint64(millionths) % 1e6 * 100); fraction != 0 {
			return word{fraction | zeroDigits, 8 - bits.LeadingZeros64(fraction)/8}.appendTo(append(dst, '.'))
		}
	} else if dst = strconv.AppendFloat(dst, f, 'f', -1, 64); f != math.Trunc(f) {
		return dst
	}
	if s.style == plain {
		return dst
	}
	return append(dst, ".0"...)
}

// appendScientific appends f > 0 with at least two digits and an unpadded exponent: 1.0E+7, or in Java 1.0E7.
func (s *syntax) appendScientific(dst []byte, f float64) []byte {
	start := len(dst)
	dst = strconv.AppendFloat(dst, f, 'E', -1, 64)
	if dst[start+1] != '.' {
		dst = strconv.AppendFloat(dst[:start], f, 'E', 1, 64)
	}
	sign := bytes.LastIndexByte(dst, 'E') + 1
	if dst[sign+1] == '0' {
		dst = slices.Delete(dst, sign+1, sign+2)
	}
	if dst[sign] == '+' && s.style.java() {
		dst = slices.Delete(dst, sign, sign+1)
	}
	return dst
}
