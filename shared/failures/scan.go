package failures

import (
	"context"
	"encoding/json"
	"errors"
	"unsafe"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/tidwall/gjson"

	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/page"
)

// pageBatch keeps a fetch of the largest pages within what a NATS server buffers for a client.
const pageBatch = 8

// scanner looks through pages for the records on a watchlist.
type scanner struct {
	*Store
	watchlist
	*sightings
	// handled says whether the subscriber took an event without complaint. Without it, none counts as handled.
	handled func(position, seq uint64) bool
	name    []byte
}

// scan reads the pages after one position, up to another.
func (s *scanner) scan(ctx context.Context, after, through uint64) error {
	if after >= through {
		return nil
	}
	err := read(ctx, s.pages, span{from: after + 1, batch: pageBatch}, func(message jetstream.Msg, meta *jetstream.MsgMetadata) error {
		position := meta.Sequence.Stream
		if position > through {
			return errEnough
		}
		if position != after+1 {
			s.missing = position - 1
		}
		if message.Subject() != page.Subject(s.listener.Spec.Name) {
			s.missing = position
		} else if err := s.scanPage(ctx, message.Data(), position); err != nil {
			return err
		}
		if after = position; after == through {
			return errEnough
		}
		return nil
	})
	if err == nil && after < through {
		s.missing = through
	}
	return err
}

// parse does not copy its input, which must not change afterwards.
func parse(data []byte) gjson.Result {
	return gjson.Parse(unsafe.String(unsafe.SliceData(data), len(data)))
}

func (s *scanner) scanPage(ctx context.Context, data []byte, position uint64) error {
	for name, member := range parse(data).ForEach {
		switch name.Str {
		case "events":
			for _, event := range member.ForEach {
				if err := s.scanEvent(ctx, event, position); err != nil {
					return err
				}
			}
		case "notice":
			var notice page.Notice
			if json.Unmarshal([]byte(member.Raw), &notice) != nil {
				s.missing = position
			}
			s.notice(notice, position)
		}
	}
	return nil
}

func (s *scanner) scanEvent(ctx context.Context, event gjson.Result, position uint64) error {
	var seq, ns, key, keyRef, traceKey gjson.Result
	for name, member := range event.ForEach {
		switch name.Str {
		case "seq":
			seq = member
		case "ns":
			ns = member
		case "key":
			key = member
		case "keyRef":
			keyRef = member
		case "traceKey":
			traceKey = member
		}
		if seq.Exists() && ns.Exists() && traceKey.Exists() && key.Exists() {
			break // spares a pass over the record
		}
	}
	if keyRef.Exists() {
		large := page.Event{KeyRef: &page.Ref{Bucket: keyRef.Get("bucket").Str, Name: keyRef.Get("name").Str}}
		if err := s.fill(ctx, &large); errors.As(err, new(fault.Refusal)) {
			s.missing = position
		} else if err != nil {
			return err
		}
		key = parse(large.Key)
	}
	look := func(name []byte) {
		s.name = name
		if _, watched := s.names[string(name)]; watched {
			s.event(string(name), seq.Uint(), s.handled != nil && s.handled(position, seq.Uint()))
		}
	}
	look(appendKey(appendKeyName(s.name[:0], ns.Str), key))
	look(appendTraceName(s.name[:0], ns.Str, traceKey.Str))
	return nil
}
