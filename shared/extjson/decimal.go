package extjson

import (
	"math/bits"
	"slices"
)

// appendDecimal128 appends the IEEE 754 decimal whose halves are high and low. The driver's String gives the same
// text, but allocates.
func appendDecimal128(dst []byte, high, low uint64) []byte {
	const infinity, notANumber = 0b11110, 0b11111
	combination := high >> 58 & 0b11111
	if combination == notANumber {
		return append(dst, "NaN"...)
	}
	if high>>63 == 1 {
		dst = append(dst, '-')
	}
	if combination == infinity {
		return append(dst, "Infinity"...)
	}

	upper, lower, exponent := splitDecimal128(high, low)
	start := len(dst)
	if upper == 0 {
		dst = appendUint(dst, lower)
	} else {
		dst = appendPadded(appendUint(dst, upper), lower, 17)
	}
	point := len(dst) - start + exponent // how many digits stand before the decimal point
	switch {
	case exponent == 0:
		return dst
	case exponent < 0 && point > 0:
		return slices.Insert(dst, start+point, '.')
	case exponent < 0 && point > -6:
		return slices.Insert(dst, start, []byte("0.00000")[:2-point]...)
	}
	if len(dst)-start > 1 {
		dst = slices.Insert(dst, start+1, '.')
	}
	if dst = append(dst, 'E'); point > 0 {
		dst = append(dst, '+')
	}
	return appendInt(dst, int64(point-1))
}

// splitDecimal128 returns a finite decimal's 34 digits, as two groups of 17, and its exponent.
// The standard reads a coefficient of more digits as zero.
func splitDecimal128(high, low uint64) (upper, lower uint64, exponent int) {
	const exponentMask, exponentBias = 1<<14 - 1, 6176
	if high>>61&0b11 == 0b11 {
		return 0, 0, int(high>>47&exponentMask) - exponentBias
	}
	if upper, lower = bits.Div64(high&(1<<49-1), low, 1e17); upper >= 1e17 {
		upper, lower = 0, 0
	}
	return upper, lower, int(high>>49&exponentMask) - exponentBias
}
