package bus

import (
	"slices"
	"sync"

	"github.com/minio/minlz"
	"github.com/nats-io/nats.go"

	"github.com/mongocdc/mongocdc/shared/frame"
)

const (
	// packedHeader is on the messages of a frame that is compressed. Documents shrink to about a fifth, and that
	// costs less than moving and syncing the rest would.
	packedHeader = "Mongocdc-Packed"
	packedWith   = "minlz"
	// minPacked leaves alone the small frames of a quiet listener, for which time matters and bytes do not.
	minPacked = 8 << 10
)

var packBuffers = sync.Pool{New: func() any { return new([]byte) }}

// pack returns a frame as it is to be stored, which is valid until done is called.
func pack(data []byte) (stored []byte, packed bool, done func()) {
	if len(data) < minPacked || len(data) > minlz.MaxBlockSize {
		return data, false, func() {}
	}
	buffer := packBuffers.Get().(*[]byte)
	*buffer = slices.Grow((*buffer)[:0], minlz.MaxEncodedLen(len(data)))
	done = func() { packBuffers.Put(buffer) }
	if stored = minlz.TryEncode(*buffer, data, minlz.LevelSuperFastSIMD); stored == nil {
		return data, false, done
	}
	return stored, true, done
}

// unpack turns an entry's stored bytes into its frame, reusing *buffer. What is damaged becomes a frame that says so.
func (e *Entry) unpack(header nats.Header, buffer *[]byte) {
	if e.Size = len(e.Data); header.Get(packedHeader) == "" {
		return
	}
	size, err := minlz.DecodedLen(e.Data)
	if err == nil {
		*buffer, err = minlz.Decode(slices.Grow(frame.Reuse(*buffer), size), e.Data)
	}
	if err != nil {
		*buffer = []byte{}
	}
	e.Data = *buffer
}
