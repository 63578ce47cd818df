package extjson

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
)

const objectIDSize = 12

// appendValue appends the value that src starts with, which may hold up to depth levels of nesting.
// It returns the size of that value in src, or a negative failure.
func (s *syntax) appendValue(dst []byte, t bson.Type, src []byte, depth int) ([]byte, int) {
	switch t {
	case bson.TypeString:
		text, size := readString(src)
		if size < 0 {
			return dst, size
		}
		// The NUL after the text ends the run at the latest, so the scan can use whole words throughout.
		dst, run := appendASCIIRun(s.quote.appendTo(dst), src[4:])
		if run < len(text) {
			dst = s.appendEscaped(dst, text[run:])
		}
		return s.quote.appendTo(dst), size
	case bson.TypeEmbeddedDocument:
		return s.appendDocument(dst, src, depth)
	case bson.TypeArray:
		return s.appendArray(dst, src, depth)
	case bson.TypeInt32:
		if len(src) >= 4 {
			return s.int32.appendInt(dst, int64(int32(binary.LittleEndian.Uint32(src)))), 4
		}
	case bson.TypeInt64:
		if len(src) >= 8 {
			return s.appendInt64(dst, int64(binary.LittleEndian.Uint64(src))), 8
		}
	case bson.TypeDouble:
		if len(src) >= 8 {
			return s.appendDouble(dst, math.Float64frombits(binary.LittleEndian.Uint64(src))), 8
		}
	case bson.TypeDateTime:
		if len(src) >= 8 {
			return s.appendDate(dst, int64(binary.LittleEndian.Uint64(src))), 8
		}
	case bson.TypeObjectID:
		if len(src) >= objectIDSize {
			return s.objectID.close(appendObjectID(s.objectID.open(dst), src)), objectIDSize
		}
	case bson.TypeBoolean:
		switch {
		case len(src) == 0:
		case src[0] == 0:
			return append(dst, "false"...), 1
		case src[0] == 1:
			return append(dst, "true"...), 1
		default:
			return dst, badBoolean
		}
	case bson.TypeNull:
		return append(dst, "null"...), 0
	default:
		return s.appendRareValue(dst, t, src, depth)
	}
	return dst, badLength
}

func (s *syntax) appendRareValue(dst []byte, t bson.Type, src []byte, depth int) ([]byte, int) {
	switch t {
	case bson.TypeBinary:
		if length := readLength(src); length >= 0 && length <= len(src)-5 {
			return s.appendBinary(dst, src[4], src[5:5+length]), 5 + length
		}
	case bson.TypeDecimal128:
		if len(src) >= 16 {
			high, low := binary.LittleEndian.Uint64(src[8:]), binary.LittleEndian.Uint64(src)
			return s.decimal.close(appendDecimal128(s.decimal.open(dst), high, low)), 16
		}
	case bson.TypeTimestamp:
		if len(src) >= 8 {
			dst = appendUint(s.timestamp.open(dst), uint64(binary.LittleEndian.Uint32(src[4:])))
			dst = appendUint(s.timestamp.next(dst), uint64(binary.LittleEndian.Uint32(src)))
			return s.timestamp.close(dst), 8
		}
	case bson.TypeRegex:
		pattern, options, size := readRegex(src)
		dst = s.appendEscaped(s.regex.open(dst), pattern)
		return s.regex.close(s.appendEscaped(s.regex.next(dst), options)), size
	case bson.TypeJavaScript:
		text, size := readString(src)
		return s.code.close(s.appendEscaped(s.code.open(dst), text)), size
	case bson.TypeSymbol:
		text, size := readString(src)
		return s.symbol.close(s.appendEscaped(s.symbol.open(dst), text)), size
	case bson.TypeCodeWithScope:
		return s.appendCodeWithScope(dst, src, depth)
	case bson.TypeDBPointer:
		if ref, size := readString(src); size >= 0 && len(src)-size >= objectIDSize {
			dst = s.appendEscaped(s.dbPointer.open(dst), ref)
			return s.dbPointer.close(appendObjectID(s.dbPointer.next(dst), src[size:])), size + objectIDSize
		}
	case bson.TypeUndefined:
		return s.undefined.open(dst), 0
	case bson.TypeMinKey:
		return s.minKey.open(dst), 0
	case bson.TypeMaxKey:
		return s.maxKey.open(dst), 0
	default:
		return dst, badType
	}
	return dst, badLength
}

func (s *syntax) appendDocument(dst, src []byte, depth int) ([]byte, int) {
	elements, size := readContainer(src, depth)
	dst = append(dst, '{')
	for len(elements) > 0 {
		t, name := bson.Type(elements[0]), elements[1:]
		var end, valueSize int
		dst, end = appendASCIIRun(s.quote.appendTo(dst), name)
		if end == len(name) || name[end] != 0 {
			rest := bytes.IndexByte(name[end:], 0)
			if rest < 0 {
				return dst, badLength
			}
			dst = s.appendEscaped(dst, name[end:end+rest])
			end += rest
		}
		value := name[end+1:]
		if dst, valueSize = s.appendValue(s.colon.appendTo(dst), t, value, depth-1); valueSize < 0 {
			return dst, valueSize
		}
		if elements = value[valueSize:]; len(elements) > 0 {
			dst = s.comma.appendTo(dst)
		}
	}
	return append(dst, '}'), size
}

func (s *syntax) appendArray(dst, src []byte, depth int) ([]byte, int) {
	elements, size := readContainer(src, depth)
	dst = append(dst, '[')
	for len(elements) > 0 {
		end := slices.Index(elements[1:], 0) // an index is too short to repay bytes.IndexByte
		if end < 0 {
			return dst, badLength
		}
		t, value := bson.Type(elements[0]), elements[end+2:]
		var valueSize int
		if dst, valueSize = s.appendValue(dst, t, value, depth-1); valueSize < 0 {
			return dst, valueSize
		}
		if elements = value[valueSize:]; len(elements) > 0 {
			dst = s.comma.appendTo(dst)
		}
	}
	return append(dst, ']'), size
}

func (s *syntax) appendCodeWithScope(dst, src []byte, depth int) ([]byte, int) {
	size := readLength(src)
	if size < 4 || size > len(src) {
		return dst, badLength
	}
	code, codeSize := readString(src[4:size])
	if codeSize < 0 {
		return dst, codeSize
	}
	scope := src[4+codeSize : size]
	dst = s.appendEscaped(s.codeWithScope.open(dst), code)
	dst, scopeSize := s.appendDocument(s.codeWithScope.next(dst), scope, depth)
	if scopeSize != len(scope) {
		return dst, min(scopeSize, badLength)
	}
	return s.codeWithScope.close(dst), size
}

// readLength returns the int32 that src starts with, or badLength if src is too short.
func readLength(src []byte) int {
	if len(src) < 4 {
		return badLength
	}
	return int(int32(binary.LittleEndian.Uint32(src)))
}

func readContainer(src []byte, depth int) (elements []byte, size int) {
	size = readLength(src)
	if size < 5 || size > len(src) || src[size-1] != 0 {
		return nil, badLength
	}
	if depth == 0 {
		return nil, tooDeep
	}
	return src[4 : size-1], size
}

func readString(src []byte) (text []byte, size int) {
	length := readLength(src)
	if length < 1 || length > len(src)-4 || src[3+length] != 0 {
		return nil, badLength
	}
	return src[4 : 3+length], 4 + length
}

// readRegex returns the options in the order that Extended JSON asks for.
func readRegex(src []byte) (pattern, options []byte, size int) {
	pattern, rest, _ := bytes.Cut(src, []byte{0})
	options, rest, terminated := bytes.Cut(rest, []byte{0})
	if !terminated {
		return nil, nil, badLength
	}
	if !slices.IsSorted(options) {
		letters := bytes.Runes(options)
		slices.Sort(letters)
		options = []byte(string(letters))
	}
	return pattern, options, len(src) - len(rest)
}
