package simulation

import (
	"slices"
	"sort"

	"github.com/mongocdc/mongocdc/shared/bus"
)

// stream models a JetStream stream of frames. Headers stay structs, to save the time of JSON.
type stream[Header any] struct {
	entries []entry[Header]
	// last outlives the entries.
	last uint64
}

type entry[Header any] struct {
	bus.Span
	topic   bus.Topic
	header  Header
	records []byte
}

// append stores a frame, in more than one message if it is long.
func (s *stream[Header]) append(topic bus.Topic, header Header, records []byte) bus.Span {
	const partSize = 300
	span := bus.Span{First: s.last + 1, Last: s.last + 1 + uint64(len(records)/partSize)}
	s.entries, s.last = append(s.entries, entry[Header]{span, topic, header, records}), span.Last
	return span
}

// next is the first frame on a topic after a sequence. Like a consumer, it passes over holes in silence.
func (s *stream[Header]) next(topic bus.Topic, after uint64) (entry[Header], bool) {
	for _, e := range s.entries[sort.Search(len(s.entries), func(i int) bool { return s.entries[i].First > after }):] {
		if topic == bus.AllTopics || e.topic == topic {
			return e, true
		}
	}
	return entry[Header]{}, false
}

func (s *stream[Header]) hasAfter(seq uint64) bool {
	return len(s.entries) > 0 && s.entries[len(s.entries)-1].First > seq
}

// newest is the last frame on a topic, or else the zero entry.
func (s *stream[Header]) newest(topic bus.Topic) entry[Header] {
	for i := len(s.entries) - 1; i >= 0; i-- {
		if s.entries[i].topic == topic {
			return s.entries[i]
		}
	}
	return entry[Header]{}
}

// trim removes the frames that lose a message when a topic is purged before a sequence.
func (s *stream[Header]) trim(topic bus.Topic, before uint64) {
	s.entries = slices.DeleteFunc(s.entries, func(e entry[Header]) bool { return e.topic == topic && e.First < before })
}
