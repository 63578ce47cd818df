package frame

import (
	"encoding/binary"
	"slices"
)

// Kind says how the batcher publishes an item.
type Kind byte

// The kinds of item.
const (
	// PageEvent is the JSON of one event in a page.
	PageEvent Kind = 'e'
	// PageNotice is the JSON of a notice, which closes its page.
	PageNotice Kind = 'n'
	// Message is published by itself, under `output: events`.
	Message Kind = 'm'
)

// Item is a record in EVENTS: finished JSON. Its slices alias the frame.
type Item struct {
	Kind Kind
	JSON []byte
	// The rest is for a Message. Seq is zero, and Key empty, in one that is not a change.
	Subject []byte
	Seq     uint64
	Key     []byte
	// Ref stands in for JSON, and KeyRef for Key, when that is in the Object Store.
	Ref, KeyRef []byte
}

// Clone returns an item that outlives its frame.
func (it Item) Clone() Item {
	fields := [...]*[]byte{&it.JSON, &it.Subject, &it.Key, &it.Ref, &it.KeyRef}
	all := slices.Concat(it.JSON, it.Subject, it.Key, it.Ref, it.KeyRef)
	for _, field := range fields {
		if n := len(*field); n > 0 {
			*field, all = all[:n:n], all[n:]
		}
	}
	return it
}

const itemPrefix = 1 + lengthSize

// BeginItem starts an item whose JSON the caller then appends in place. It ends with EndItem, given the length
// that dst has now.
func BeginItem(dst []byte, kind Kind) []byte { return append(dst, byte(kind), 0, 0, 0, 0) }

// EndItem ends the item that began at start. It takes all but the kind and the JSON from rest.
func EndItem(dst []byte, start int, rest Item) []byte {
	binary.LittleEndian.PutUint32(dst[start+1:], uint32(len(dst)-start-itemPrefix))
	if Kind(dst[start]) != Message {
		return dst
	}
	dst = binary.AppendUvarint(appendField(dst, rest.Subject), rest.Seq)
	return appendField(appendField(appendField(dst, rest.Key), rest.Ref), rest.KeyRef)
}

// ItemReader reads the records of an EVENTS frame.
type ItemReader struct{ decoder }

// ReadItems starts at the first of a frame's records.
func ReadItems(records []byte) ItemReader { return ItemReader{decoder{rest: records}} }

// Next fills in item. At the end it returns false; see Err.
func (r *ItemReader) Next(item *Item) bool {
	if len(r.rest) == 0 {
		return false
	}
	prefix := r.take(itemPrefix)
	if prefix == nil {
		return false
	}
	*item = Item{Kind: Kind(prefix[0]), JSON: r.take(uint64(binary.LittleEndian.Uint32(prefix[1:])))}
	if item.Kind == Message {
		item.Subject, item.Seq, item.Key, item.Ref, item.KeyRef = r.field(), r.number(), r.field(), r.field(), r.field()
	}
	return !r.damaged
}
