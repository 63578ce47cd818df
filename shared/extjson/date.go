package extjson

import (
	"bytes"
	"time"
)

func (s *syntax) appendDate(dst []byte, milliseconds int64) []byte {
	if milliseconds < s.firstISO || milliseconds > s.lastISO {
		return s.numericDate.appendInt(dst, milliseconds)
	}
	t := time.UnixMilli(milliseconds).UTC()
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	fraction := t.Nanosecond() / 1e6

	dst = appendYear(s.isoDate.open(dst), year)
	d := digitsOf(uint64(int(month)*1e6+day*1e4+hour*100+minute)) | zeroDigits
	dst = append(dst, '-', byte(d), byte(d>>8), '-', byte(d>>16), byte(d>>24),
		'T', byte(d>>32), byte(d>>40), ':', byte(d>>48), byte(d>>56))
	d = digitsOf(uint64(second*1e6+fraction*1e3)) | zeroDigits
	dst = append(dst, ':', byte(d), byte(d>>8), '.', byte(d>>16), byte(d>>24), byte(d>>32))
	if s.style != plain && fraction%10 == 0 {
		dst = bytes.TrimSuffix(bytes.TrimRight(dst, "0"), []byte("."))
	}
	return s.isoDate.close(append(dst, 'Z'))
}

// appendYear writes years beyond four digits in ISO 8601's expanded form, as JavaScript does.
func appendYear(dst []byte, year int) []byte {
	switch {
	case year < 0:
		return appendPadded(append(dst, '-'), uint64(-year), 6)
	case year > 9999:
		return appendPadded(append(dst, '+'), uint64(year), 6)
	default:
		return word{digitsOf(uint64(year)*1e4) | zeroDigits, 4}.appendTo(dst)
	}
}
