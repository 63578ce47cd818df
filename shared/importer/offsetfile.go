package importer

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
)

// A stored offset is one entry of an offset store.
type stored struct {
	source source  // zero if the file gives no key
	offset *offset // nil if the entry was deleted
}

// A source is the key of an offset.
type source struct {
	connector string
	// Prefix is the connector's topic.prefix.
	Prefix string `json:"server_id"`
	// ReplicaSet is set by older connectors, which kept an offset for each shard.
	ReplicaSet string `json:"rs"`
}

var errUnknownOffsets = errors.New("this is not an offsets file that can be read; give the answer of GET /connectors/NAME/offsets, " +
	"the offset's own JSON, a dump of the offsets topic with its keys, or offsets.dat")

// readOffsets returns the entries of an offsets file, oldest first.
func readOffsets(data []byte) ([]stored, error) {
	if bytes.HasPrefix(data, javaMagic) {
		return readOffsetStore(data)
	}
	data, err := plainText(data)
	if err != nil {
		return nil, err
	}
	if syntaxErr := json.Unmarshal(data, new(json.RawMessage)); syntaxErr != nil {
		entries, err := readTopicDump(data)
		if err != nil && bytes.Contains(data, []byte(`"partition"`)) {
			err = notJSON("the file", data, syntaxErr)
		}
		return entries, err
	}
	type restEntry struct {
		Partition source
		Offset    *offset
	}
	var answer struct {
		restEntry
		Offsets []restEntry
	}
	if json.Unmarshal(data, &answer) != nil {
		return nil, errUnknownOffsets
	}
	if answer.Offset != nil {
		answer.Offsets = append(answer.Offsets, answer.restEntry)
	}
	if answer.Offsets == nil {
		entry := readEntry(nil, data)
		if entry.offset == nil || entry.offset.Token == "" && entry.offset.Seconds == "" {
			return nil, errUnknownOffsets
		}
		return []stored{entry}, nil
	}
	var entries []stored
	for _, entry := range answer.Offsets {
		entries = append(entries, stored{entry.Partition, entry.Offset})
	}
	return entries, nil
}

// readEntry decodes a key and a value as Kafka Connect's JSON converter wrote them. A store is shared by all kinds of
// connectors, so whatever does not fit is left zero, to be passed over.
func readEntry(key, value []byte) (entry stored) {
	_ = json.Unmarshal(payload(key), &[]any{&entry.source.connector, &entry.source})
	if json.Unmarshal(payload(value), &entry.offset) != nil && len(value) > 0 {
		entry.offset = &offset{damaged: true}
	}
	return entry
}

// payload takes off the wrapper that a converter with schemas adds.
func payload(data []byte) []byte {
	var wrapper struct{ Payload json.RawMessage }
	if json.Unmarshal(data, &wrapper) != nil || wrapper.Payload == nil {
		return data
	}
	return wrapper.Payload
}

// readTopicDump reads what a console consumer prints: on each line a key and a value, with any separator between
// them, and perhaps a time or a partition ahead.
func readTopicDump(data []byte) (entries []stored, err error) {
	for line := range bytes.Lines(data) {
		start := bytes.IndexAny(line, "[{")
		if start < 0 {
			continue
		}
		var key json.RawMessage
		if json.NewDecoder(bytes.NewReader(line[start:])).Decode(&key) != nil {
			continue // the consumer's own log
		}
		value := bytes.TrimSpace(line[start+len(key):])
		if i := bytes.IndexByte(value, '{'); i >= 0 {
			value = value[i:]
		} else {
			value = nil
		}
		if entry := readEntry(key, value); entry.source != (source{}) {
			entries = append(entries, entry)
		}
	}
	if entries == nil {
		return nil, fmt.Errorf("%w (a console consumer prints keys with --property print.key=true)", errUnknownOffsets)
	}
	return entries, nil
}

// These are the fixed stretches of a HashMap<byte[], byte[]> in Java's serialisation format.
var (
	javaMagic = []byte("\xac\xed\x00\x05")
	// mapClass describes HashMap and its two fields.
	mapClass = []byte("sr\x00\x11java.util.HashMap\x05\x07\xda\xc1\xc3\x16\x60\xd1\x03\x00\x02F\x00\x0aloadFactorI\x00\x09thresholdxp")
	// The first array describes its class, and the others refer back to that.
	firstArray = []byte("ur\x00\x02[B\xac\xf3\x17\xf8\x06\x08\x54\xe0\x02\x00\x00xp")
	laterArray = []byte("uq\x00\x7e\x00\x02")
)

const (
	// mapSizes is the length of the load factor, the threshold, and a block with the capacity and the count.
	mapSizes = 4 + 4 + 2 + 4 + 4
	javaNull = "p"
	javaEnd  = "x"
)

// readOffsetStore reads the file of Kafka's FileOffsetBackingStore. It knows that one shape, and no other Java object.
func readOffsetStore(data []byte) (entries []stored, err error) {
	damaged := errors.New("this offsets.dat is cut short or is not from FileOffsetBackingStore; stop the connector, and copy the file again")
	rest, ok := bytes.CutPrefix(data[len(javaMagic):], mapClass)
	if !ok || len(rest) < mapSizes {
		return nil, damaged
	}
	for rest = rest[mapSizes:]; string(rest) != javaEnd; {
		var pair [2][]byte
		for i := range pair {
			if pair[i], rest, ok = cutJavaArray(rest); !ok {
				return nil, damaged
			}
		}
		if entry := readEntry(pair[0], pair[1]); entry.source != (source{}) {
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

func cutJavaArray(data []byte) (array, rest []byte, ok bool) {
	if rest, ok = bytes.CutPrefix(data, []byte(javaNull)); ok {
		return nil, rest, true
	}
	if rest, ok = bytes.CutPrefix(data, firstArray); !ok {
		rest, ok = bytes.CutPrefix(data, laterArray)
	}
	if !ok || len(rest) < 4 {
		return nil, nil, false
	}
	length, rest := binary.BigEndian.Uint32(rest), rest[4:]
	if uint64(length) > uint64(len(rest)) {
		return nil, nil, false
	}
	return rest[:length], rest[length:], true
}
