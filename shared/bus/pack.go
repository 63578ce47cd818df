package bus

import (
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go"

	"github.com/mongocdc/mongocdc/shared/frame"
)

const (
	// packedHeader is on the messages of a frame that is compressed. Documents shrink to about a quarter, and that
	// costs less than moving and syncing the rest would.
	packedHeader = "Mongocdc-Packed"
	packedWith   = "s2"
	// minPacked leaves alone the small frames of a quiet listener, for which time matters and bytes do not.
	minPacked = 8 << 10
)

var packBuffers = sync.Pool{New: func() any { return new([]byte) }}

// pack returns a frame as it is to be stored, which is valid until done is called.
func pack(data []byte) (stored []byte, packed bool, done func()) {
	if len(data) < minPacked {
		return data, false, func() {}
	}
	buffer := packBuffers.Get().(*[]byte)
	*buffer = s2.Encode(slices.Grow((*buffer)[:0], s2.MaxEncodedLen(len(data))), data)
	done = func() { packBuffers.Put(buffer) }
	if len(*buffer) > len(data)/8*7 {
		return data, false, done
	}
	return *buffer, true, done
}

// unpack turns an entry's stored bytes into its frame, reusing *buffer. What is damaged becomes a frame that says so.
func (e *Entry) unpack(header nats.Header, buffer *[]byte) {
	if e.Size = len(e.Data); header.Get(packedHeader) == "" {
		return
	}
	size, err := s2.DecodedLen(e.Data)
	if err == nil {
		*buffer, err = s2.Decode(slices.Grow(frame.Reuse(*buffer), size), e.Data)
	}
	if err != nil {
		*buffer = []byte{}
	}
	e.Data = *buffer
}
