package extjson

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"math/bits"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// hexDigits returns the eight lower-case hex digits of n, the first in the lowest byte.
func hexDigits(n uint32) uint64 {
	w := uint64(n)
	w = (w | w<<16) & 0x0000ffff0000ffff
	w = (w | w<<8) & 0x00ff00ff00ff00ff
	w = (w | w<<4) & (0x0f * eachByte)
	letters := (w + 6*eachByte) >> 4 & eachByte
	return bits.ReverseBytes64(w + '0'*eachByte + letters*('a'-'0'-10))
}

func appendObjectID(dst, id []byte) []byte {
	for i := 0; i < objectIDSize; i += 4 {
		dst = binary.LittleEndian.AppendUint64(dst, hexDigits(binary.BigEndian.Uint32(id[i:])))
	}
	return dst
}

func (s *syntax) appendBinary(dst []byte, subtype byte, data []byte) []byte {
	// The old subtype repeats its length. MongoDB also stores values that do not, and those are written whole.
	if subtype == bson.TypeBinaryBinaryOld && len(data) >= 4 && readLength(data) == len(data)-4 {
		data = data[4:]
	}
	dst = s.binary.open(dst)
	if s.style == plain && subtype == bson.TypeBinaryUUID && len(data) == 16 {
		return s.binary.close(appendUUID(dst, data))
	}
	dst = base64.StdEncoding.AppendEncode(dst, data)
	if s.style != plain {
		digits := "0123456789abcdef"
		if s.style.java() {
			digits = "0123456789ABCDEF"
		}
		dst = append(s.binary.next(dst), digits[subtype>>4], digits[subtype&0xf])
	}
	return s.binary.close(dst)
}

func appendUUID(dst, id []byte) []byte {
	dst = hex.AppendEncode(dst, id[:4])
	for _, group := range [...][]byte{id[4:6], id[6:8], id[8:10], id[10:]} {
		dst = hex.AppendEncode(append(dst, '-'), group)
	}
	return dst
}
