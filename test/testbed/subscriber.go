package testbed

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
)

// Subscriber reads a listener's pages with a plain NATS client, and fails the test at a gap or a repeat in their
// numbers. It reads only when asked. Use either its page methods or its event and notice methods.
type Subscriber struct {
	t        T
	listener string
	feed     *Feed
	numbers  numbering
	// events and notices have arrived, but have not been asked for yet.
	events  []Event
	notices []Notice
}

// Subscribe reads a listener's pages from the first. It acknowledges nothing, so it lets no page be removed.
func (n *NATS) Subscribe(listener string) *Subscriber {
	n.t.Helper()
	feed := n.Feed("MONGOCDC_PAGES_"+listener, "mongocdc.pages."+listener)
	return &Subscriber{t: n.t, listener: listener, feed: feed}
}

// SubscribeAs reads as one of the listener's `subscribers`, from where that one left off, and acknowledges each page
// as it is read.
func (n *NATS) SubscribeAs(listener, subscriber string) *Subscriber {
	n.t.Helper()
	s := n.Subscribe(listener).Midstream()
	s.feed.durable = subscriber
	return s
}

// Midstream accepts any numbers on the first page, for a listener whose oldest pages may be gone.
func (s *Subscriber) Midstream() *Subscriber {
	s.numbers.anyPage, s.numbers.anySeq = true, true
	return s
}

// NextPage waits for the next page.
func (s *Subscriber) NextPage() Page {
	s.t.Helper()
	page, err := s.PageWithin(Patience)
	if err != nil {
		s.t.Fatalf("timed out waiting for page %d of %s, with %d events and %d notices unread: %v",
			s.numbers.page+1, s.listener, len(s.events), len(s.notices), err)
	}
	return page
}

// PageWithin returns the next page, or an error if none comes in time.
func (s *Subscriber) PageWithin(wait time.Duration) (Page, error) {
	s.t.Helper()
	message, err := s.feed.Next(wait)
	if err != nil {
		return Page{}, err
	}
	metadata, err := message.Metadata()
	Check(s.t, err)
	page := Page{Raw: message.Data(), Stored: metadata.Timestamp}
	if err := json.Unmarshal(page.Raw, &page); err != nil {
		s.t.Fatalf("%s published an invalid page: %v\n%.2000s", s.listener, err, page.Raw)
	}
	if page.Listener != s.listener {
		s.t.Fatalf("a page of %s names the listener %q", s.listener, page.Listener)
	}
	if err := s.numbers.check(page); err != nil {
		s.t.Fatalf("listener %s: %v", s.listener, err)
	}
	for i := range page.Events {
		event := &page.Events[i]
		s.resolve(event.KeyRef, &event.Key)
		s.resolve(event.RecordRef, &event.Record)
	}
	if page.Notice != nil {
		page.Notice.AfterSeq = s.numbers.seq
	}
	_ = s.feed.acknowledge(message) // If this is lost, the page comes again and the feed acknowledges it.
	return page, nil
}

func (s *Subscriber) resolve(ref *Ref, value *json.RawMessage) {
	s.t.Helper()
	if ref == nil {
		return
	}
	Retry(s.t, "object "+ref.Name, func() error {
		ctx, cancel := context.WithTimeout(s.t.Context(), Patience/4)
		defer cancel()
		store, err := s.feed.js.ObjectStore(ctx, ref.Bucket)
		if err == nil {
			*value, err = store.GetBytes(ctx, ref.Name)
		}
		return err
	})
	if len(*value) != ref.Bytes {
		s.t.Fatalf("object %s has %d bytes, but its reference says %d", ref.Name, len(*value), ref.Bytes)
	}
}

func (s *Subscriber) readPage() {
	s.t.Helper()
	page := s.NextPage()
	s.events = append(s.events, page.Events...)
	if page.Notice != nil {
		s.notices = append(s.notices, *page.Notice)
	}
}

// Events waits for the next n events. Notices among them are kept for [Subscriber.Notice].
func (s *Subscriber) Events(n int) []Event {
	s.t.Helper()
	for len(s.events) < n {
		s.readPage()
	}
	events := s.events[:n:n]
	s.events = s.events[n:]
	return events
}

// Event waits for the next event.
func (s *Subscriber) Event() Event {
	s.t.Helper()
	return s.Events(1)[0]
}

// Notice waits for the next notice of a type. Events before it are kept for [Subscriber.Events].
func (s *Subscriber) Notice(kind string) Notice {
	s.t.Helper()
	for {
		if i := slices.IndexFunc(s.notices, func(n Notice) bool { return n.Type == kind }); i >= 0 {
			notice := s.notices[i]
			s.notices = slices.Delete(s.notices, i, i+1)
			return notice
		}
		s.readPage()
	}
}

// UnreadNotices returns the notices that have arrived without being asked for.
func (s *Subscriber) UnreadNotices() []Notice { return slices.Clone(s.notices) }

// Drain inserts a sentinel document into a collection, and returns the unread events before it. Those include all
// earlier changes to that collection. Give the sentinel whatever fields it needs to pass the listener's filters.
func (s *Subscriber) Drain(db *Database, collection string, fields ...bson.E) []Event {
	s.t.Helper()
	id := "sentinel-" + rand.Text()
	db.Insert(collection, append(bson.D{{Key: "_id", Value: id}}, fields...))
	var events []Event
	for event := s.Event(); !bytes.Contains(event.Key, []byte(id)); event = s.Event() {
		events = append(events, event)
	}
	return events
}

// ExpectNoMore fails the test if [Subscriber.Drain] finds any event.
func (s *Subscriber) ExpectNoMore(db *Database, collection string, fields ...bson.E) {
	s.t.Helper()
	if events := s.Drain(db, collection, fields...); len(events) > 0 {
		s.t.Fatalf("listener %s published %d more events than expected, first %.2000s", s.listener, len(events), events[0])
	}
}
