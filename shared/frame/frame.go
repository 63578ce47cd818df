// Package frame is the binary format of the messages between services.
//
// A frame is a version byte, any number of records, a JSON header, and the header's length as four little-endian
// bytes. The header comes last because it says how far the records reach, which is known only when the frame is sent.
// Each type of header has the name of the stream that it is used in.
package frame

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/mongocdc/mongocdc/shared/fault"
)

// Version is the format that this release writes.
const Version = 1

// ErrDamaged is returned for bytes that are no frame.
var ErrDamaged = fault.Mark(fault.Lasting, errors.New("a stored frame is damaged"))

const lengthSize = 4

// maxIdleBuffer is the largest buffer that is kept for reuse, so that one huge event does not pin its memory.
const maxIdleBuffer = 8 << 20

// Reuse empties a buffer for the next frame.
func Reuse(buffer []byte) []byte {
	if cap(buffer) > maxIdleBuffer {
		return nil
	}
	return buffer[:0]
}

// Begin starts a frame, reusing buffer.
func Begin(buffer []byte) []byte { return append(Reuse(buffer), Version) }

// HasRecords reports whether anything was appended since Begin.
func HasRecords(begun []byte) bool { return len(begun) > 1 }

// Seal ends a frame with its header.
func Seal[Header any](begun []byte, header Header) ([]byte, error) {
	text, err := json.Marshal(header)
	if err != nil {
		return nil, fmt.Errorf("write frame header: %w", err)
	}
	return binary.LittleEndian.AppendUint32(append(begun, text...), uint32(len(text))), nil
}

// Open splits a frame into its header and its records, which alias data.
func Open[Header any](data []byte) (header Header, records []byte, err error) {
	if len(data) > 0 && data[0] > Version {
		return header, nil, fault.Mark(fault.Lasting, fmt.Errorf(
			"a stored frame has format %d, and this mongocdc reads up to %d; upgrade mongocdc", data[0], Version))
	}
	end := len(data) - lengthSize
	if end < 1 || data[0] != Version {
		return header, nil, ErrDamaged
	}
	start := int64(end) - int64(binary.LittleEndian.Uint32(data[end:]))
	if start < 1 || json.Unmarshal(data[start:end], &header) != nil {
		return header, nil, ErrDamaged
	}
	return header, data[1:start], nil
}
