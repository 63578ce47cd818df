package control

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/page"
	"github.com/mongocdc/mongocdc/shared/store"
)

// Sighting is an event or a notice. Under `output: events`, an event's NS is its subject, and its Record the payload.
type Sighting struct {
	Event  *page.Event
	Notice *page.Notice
}

// Tail shows a listener's last few events, and then each event and notice as it is built, without waiting for its
// page to close. It acknowledges nothing and holds nothing up, so it may miss events if it is too slow.
func (c *Control) Tail(ctx context.Context, name string, last int, show func(Sighting) error) error {
	l, err := c.Listener(ctx, name)
	if err != nil {
		return err
	}
	events, err := c.Store.Conn.Log(ctx, l.Pipe(), bus.Events)
	if err != nil {
		return err
	}
	state, err := events.State(ctx)
	if err != nil {
		return err
	}
	t := tail{name: name, last: last, show: show, liveAfter: state.LastSeq}
	from := state.LastSeq + 1
	if last > 0 && state.Msgs > 0 {
		from = state.FirstSeq // events in a page that is still open are only here
		if t.recent, err = c.published(ctx, l, last); err != nil {
			return err
		}
	}
	input := events.Follow(ctx, from)
	defer input.Stop()
	for entry := range input.Entries {
		if err := t.take(entry); err != nil {
			return err
		}
	}
	return input.Err()
}

type tail struct {
	name string
	last int
	show func(Sighting) error
	// recent gathers the last events up to the sequence liveAfter of EVENTS.
	recent    []page.Event
	liveAfter uint64
}

func (t *tail) take(entry bus.Entry) error {
	_, records, err := frame.Open[frame.Events](entry.Data)
	items := frame.ReadItems(records)
	for item := (frame.Item{}); err == nil && items.Next(&item); {
		var sighting Sighting
		switch sighting, err = sight(t.name, item.Clone()); {
		case err != nil || sighting == Sighting{}:
		case entry.Last > t.liveAfter:
			err = t.flush()
			err = errors.Join(err, t.show(sighting))
		case sighting.Event != nil && (len(t.recent) == 0 || sighting.Event.Seq > t.recent[len(t.recent)-1].Seq):
			t.recent = append(t.recent[max(len(t.recent)-t.last, 0):], *sighting.Event)
		}
	}
	if err == nil && entry.Last >= t.liveAfter {
		err = t.flush()
	}
	return errors.Join(err, items.Err())
}

func (t *tail) flush() error {
	recent := t.recent[max(len(t.recent)-t.last, 0):]
	t.recent = nil
	for i := range recent {
		if err := t.show(Sighting{Event: &recent[i]}); err != nil {
			return err
		}
	}
	return nil
}

// sight reads an item. Heartbeats and transaction markers are no sightings.
func sight(listener string, item frame.Item) (s Sighting, err error) {
	switch {
	case item.Kind == frame.PageEvent:
		err = json.Unmarshal(item.JSON, &s.Event)
	case item.Kind == frame.PageNotice || string(item.Subject) == page.NoticeSubject(listener):
		err = json.Unmarshal(item.JSON, &s.Notice)
	case item.Seq != 0:
		s.Event = &page.Event{Seq: item.Seq, NS: string(item.Subject), Key: item.Key, Record: item.JSON}
		if item.Ref != nil {
			err = json.Unmarshal(item.Ref, &s.Event.RecordRef)
		}
	}
	return s, err
}

// published is at least the last n events in a listener's pages, if its last n messages hold that many.
func (c *Control) published(ctx context.Context, l store.Listener, n int) (events []page.Event, err error) {
	pages, err := c.Store.Conn.Stream(ctx, page.Stream(l.Spec.Name))
	if err != nil {
		return nil, err
	}
	state := pages.CachedInfo().State
	for back := uint64(0); back < min(state.Msgs, uint64(n)) && len(events) < n; back++ {
		message, err := pages.GetMsg(ctx, state.LastSeq-back)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			break
		} else if err != nil {
			return nil, bus.Explain(err)
		}
		var p page.Page
		if seq, _ := strconv.ParseUint(message.Header.Get(page.HeaderSeq), 10, 64); seq != 0 {
			p.Events = []page.Event{{Seq: seq, NS: message.Subject, Key: nonEmpty(message.Header.Get(page.HeaderKey)), Record: nonEmpty(message.Data)}}
		} else if message.Subject == page.Subject(l.Spec.Name) {
			_ = json.Unmarshal(message.Data, &p) // what is no page shows nothing
		}
		events = append(p.Events, events...)
	}
	return events, nil
}

func nonEmpty[T string | []byte](json T) []byte {
	if len(json) == 0 {
		return nil
	}
	return []byte(json)
}
