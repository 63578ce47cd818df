package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/test/chaos/audit"
	"github.com/mongocdc/mongocdc/test/testbed"
)

const (
	auditor        = "auditor"
	requestTimeout = 5 * time.Second
	fetchBatch     = 500
)

// journal is what one subscriber has received, less redeliveries.
type journal struct {
	name  string
	mu    sync.Mutex
	pages []audit.Page
	// ends counts the changes that are the last write to a collection.
	changes, ends int
}

func (j *journal) add(page audit.Page) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.pages = append(j.pages, page)
	for _, event := range page.Events {
		if event.Op != "r" {
			j.changes++
		}
		if event.Key == lastKey && event.Op == "c" {
			j.ends++
		}
	}
}

func (j *journal) read() []audit.Page {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clip(j.pages)
}

func (j *journal) received() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.changes
}

// received is the number of changes that all subscribers have had.
func (w *world) received() int {
	least := math.MaxInt
	for _, j := range w.journals {
		least = min(least, j.received())
	}
	return least
}

func (j *journal) ended() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.ends
}

// receive serves a webhook, and returns its URL. It knows a redelivery by its id.
func (w *world) receive(l *listener, j *journal) string {
	var turn sync.Mutex
	seen := map[string]bool{}
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			reply.WriteHeader(http.StatusRequestTimeout)
			return
		}
		l.flow()
		turn.Lock()
		defer turn.Unlock()
		if id := request.Header.Get("Webhook-Id"); !seen[id] {
			var page audit.Page
			testbed.Check(w.t, json.Unmarshal(body, &page))
			j.add(page)
			seen[id] = true
		}
	}))
	w.t.Cleanup(server.Close)
	return server.URL
}

func (l *listener) stream() string { return "MONGOCDC_PAGES_" + l.name }

// addConsumer makes a subscriber that has many messages in flight, as one of `output: events` would.
func (w *world) addConsumer(l *listener) {
	_, err := w.js.CreateConsumer(w.t.Context(), l.stream(), jetstream.ConsumerConfig{
		Durable: auditor, AckPolicy: jetstream.AckAllPolicy, AckWait: 2 * time.Second, MaxAckPending: 2 * fetchBatch,
	})
	testbed.Check(w.t, err)
}

// subscribe takes each message of a listener's stream once. It knows a redelivery by its place in the stream, so a page
// that was published twice reaches the journal twice.
func (w *world) subscribe(l *listener, j *journal, read func(jetstream.Msg, uint64) audit.Page) {
	consumer, err := w.js.Consumer(w.t.Context(), l.stream(), auditor)
	testbed.Check(w.t, err)
	size := min(fetchBatch, consumer.CachedInfo().Config.MaxAckPending)
	w.background(func() {
		for next := uint64(1); w.t.Context().Err() == nil; {
			batch, err := consumer.Fetch(size, jetstream.FetchMaxWait(250*time.Millisecond))
			if err != nil {
				pause(w.t.Context(), commandPause)
				continue
			}
			var taken jetstream.Msg
			for message := range batch.Messages() {
				l.flow()
				meta, err := message.Metadata()
				testbed.Check(w.t, err)
				if meta.Sequence.Stream == next {
					j.add(read(message, next))
					next++
				}
				if meta.Sequence.Stream < next {
					taken = message
				}
			}
			if taken != nil {
				_ = taken.Ack() // if it is lost, the message comes again
			} else {
				w.requireKept(l, next)
			}
		}
	})
}

func (w *world) requireKept(l *listener, position uint64) {
	ctx, cancel := context.WithTimeout(w.t.Context(), requestTimeout)
	defer cancel()
	if stream, err := w.js.Stream(ctx, l.stream()); err == nil && stream.CachedInfo().State.FirstSeq > position {
		w.t.Fatalf("message %d of %s was removed before it was acknowledged", position, l.stream())
	}
}

func (w *world) readPage(message jetstream.Msg, _ uint64) (page audit.Page) {
	var refs testbed.Page
	testbed.Check(w.t, errors.Join(json.Unmarshal(message.Data(), &page), json.Unmarshal(message.Data(), &refs)))
	for i, event := range refs.Events {
		if event.RecordRef != nil {
			testbed.Check(w.t, json.Unmarshal(w.fetch(*event.RecordRef), &page.Events[i].Record))
		}
	}
	return page
}

// readEvent takes a message of `output: events` for a page of its own.
func (w *world) readEvent(message jetstream.Msg, position uint64) audit.Page {
	page, headers, payload := audit.Page{Number: position}, message.Headers(), message.Data()
	if strings.HasPrefix(message.Subject(), "mongocdc.notices.") {
		testbed.Check(w.t, json.Unmarshal(payload, &page.Notice))
		return page
	}
	if text := headers.Get("Mongocdc-Ref"); text != "" {
		var ref testbed.Ref
		testbed.Check(w.t, json.Unmarshal([]byte(text), &ref))
		payload = w.fetch(ref)
	}
	var event audit.Event
	var seqErr, keyErr error
	_, event.NS, _ = strings.Cut(message.Subject(), ".")
	event.Seq, seqErr = strconv.ParseUint(headers.Get("Mongocdc-Seq"), 10, 64)
	event.Key, keyErr = strconv.Atoi(headers.Get("Mongocdc-Key"))
	// The payload is the record, and has the op.
	testbed.Check(w.t, errors.Join(seqErr, keyErr, json.Unmarshal(payload, &event), json.Unmarshal(payload, &event.Record)))
	page.Events = []audit.Event{event}
	return page
}

func (w *world) fetch(ref testbed.Ref) (record []byte) {
	testbed.Retry(w.t, "the record "+ref.Name, func() error {
		ctx, cancel := context.WithTimeout(w.t.Context(), requestTimeout)
		defer cancel()
		store, err := w.js.ObjectStore(ctx, ref.Bucket)
		if err == nil {
			record, err = store.GetBytes(ctx, ref.Name)
		}
		return err
	})
	return record
}
