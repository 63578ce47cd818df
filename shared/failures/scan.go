package failures

import (
	"context"
	"encoding/json"
	"errors"
	"unsafe"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/tidwall/gjson"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/page"
	"github.com/mongocdc/mongocdc/shared/store"
)

// pageBatch keeps a fetch of the largest pages within what a NATS server buffers for a client.
const pageBatch = 8

// mark says that a subscriber's errors, up to a revision, have been compared with the pages up to a position.
type mark struct {
	Revision uint64 `json:"revision"`
	Position uint64 `json:"position"`
}

// progress is how far the Sweeper has come, by subscriber.
type progress map[string]mark

func progressTable(ctx context.Context, conn *bus.Conn) (store.Table[progress], error) {
	kv, err := store.OpenBucket(ctx, conn, "MONGOCDC_STATE", 0)
	return store.NewTable[progress](kv, "errors."), err
}

func (s *Store) readProgress(ctx context.Context) (store.Entry[progress], error) {
	return store.IgnoreNotFound(s.progress.Get(ctx, s.listener.Key()))
}

// swept is the position up to which the Sweeper is done with an error.
func (p progress) swept(e *entry) uint64 {
	if m := p[e.Subscriber]; e.First <= m.Revision {
		return max(e.Position-1, m.Position)
	}
	return e.Position - 1
}

// cleared is the position up to which no page holds an obstacle that the stored error does not name.
func (p progress) cleared(e *entry) uint64 { return max(p.swept(e), e.Checked) }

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
		if err := s.fill(ctx, &large); errors.As(err, new(Refusal)) {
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

// lookahead compares errors with every page that has been published, acknowledged or not.
type lookahead struct {
	scanner
	progress progress
	// reached is the position of the last page that it knows.
	reached uint64
}

func (s *Store) lookahead(ctx context.Context, entries ...*entry) (*lookahead, error) {
	stored, err := s.readProgress(ctx)
	l := &lookahead{scanner{Store: s, watchlist: newWatchlist(), sightings: newSightings()}, stored.Value, ^uint64(0)}
	for _, e := range entries {
		if l.add(e); e.NoRetry == "" && e.State != Resolved {
			l.reached = min(l.reached, l.progress.cleared(e))
		}
	}
	return l, err
}

// advance catches up with the end of the pages.
func (l *lookahead) advance(ctx context.Context) error {
	state, err := l.state(ctx, l.pages)
	if err != nil {
		return err
	}
	missing := l.missing
	if err := l.scan(ctx, l.reached, state.LastSeq); err != nil {
		return err
	}
	if l.reached = state.LastSeq; l.missing == missing {
		return nil
	}
	stored, err := l.readProgress(ctx) // the Sweeper may have just dealt with those pages, and let them go
	l.progress = stored.Value
	return err
}

// vet bars an error, freshly read, if anything stands in the way of its retry. It reports whether it did so.
func (l *lookahead) vet(e *entry) bool {
	obstacle := l.obstacle(l.errors[e.ID], l.progress.cleared(e))
	return obstacle != "" && e.bar(obstacle)
}
