package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/subscriber"
	"github.com/mongocdc/mongocdc/test/testbed"
)

const warehouse = "subscribers: [{name: warehouse}]"

func measureDelivery(r *rig) {
	t := newTable("Delivery, in events/s", "way", "rate", "beside", "rate", "ratio")
	add := func(way, beside string, all []samples) {
		t.add(way, all[0].rateCell(), beside, all[1].rateCell(), ratio(all[0].rate(), all[1].rate()))
	}
	for _, way := range []struct {
		name string
		read func(product, *backlog) sample
	}{
		{"a webhook", product.readByWebhook},
		{"the subscriber package", product.readByPackage},
	} {
		r.measure(way.name, func(r *rig) {
			b, p := r.prepare(insertsWorkload), r.startServices(r.startNATS(), testbed.Courier)
			add(way.name, "pages alone", repeat(func() sample { return way.read(p, b) }, func() sample { return p.read(b) }))
		})
	}
	r.measure("output: events", func(r *rig) {
		b, p := r.prepare(eventsWorkload), r.startServices(r.startNATS())
		ours := repeat(func() sample { return p.read(b) })[0]
		add("`output: events`", "one acknowledged publish at a time", []samples{ours, repeat(func() sample { return p.publishSingly(ours[0]) })[0]})
	})
	t.print()
	r.measure("errors", measureErrors)
}

// tally times the arrival of a backlog's events.
type tally struct {
	events, untimed atomic.Int64
	first, last     atomic.Int64
}

func (t *tally) add(events int) {
	now := time.Now().UnixNano()
	if t.first.CompareAndSwap(0, now) {
		t.untimed.Store(int64(events))
	}
	t.last.Store(now)
	t.events.Add(int64(events))
}

func (t *tally) sample() sample {
	return sample{rate: float64(t.events.Load()-t.untimed.Load()) / time.Duration(t.last.Load()-t.first.Load()).Seconds()}
}

// await returns once all of the backlog has arrived, and deletes the listener.
func (p product) await(t *tally, b *backlog, listener string) sample {
	testbed.Eventually(p, "every event", func() bool { return t.events.Load() == int64(b.events) })
	p.MustCLI("delete", listener, "--yes")
	return t.sample()
}

func (p product) readByWebhook(b *backlog) sample {
	var t tally
	var body bytes.Buffer // requests come one at a time
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body.Reset()
		if _, err := io.Copy(&body, request.Body); err == nil {
			t.add(bytes.Count(body.Bytes(), []byte(`{"seq":`)))
		}
	}))
	defer receiver.Close()
	name := newListenerName()
	p.Apply(b.with(fmt.Sprintf("webhook: {url: %q, secret: whsec_%s}", receiver.URL, "YmVuY2htYXJrIHNlY3JldCBvZiAzMiBieXRlcyAuLi4=")).listenerFile(name))
	return p.await(&t, b, name)
}

func (p product) readByPackage(b *backlog) sample {
	var t tally
	name := newListenerName()
	p.Apply(b.with(warehouse).listenerFile(name))
	ctx, cancel := context.WithCancel(p.Context())
	defer cancel()
	go func() {
		p.check(p.warehouse(name).Pages(ctx, func(_ context.Context, page subscriber.Page) error {
			if t.add(len(page.Events)); t.events.Load() == int64(b.events) {
				cancel()
			}
			return nil
		}))
	}()
	return p.await(&t, b, name)
}

func (p product) warehouse(listener string) subscriber.Subscriber {
	return subscriber.Subscriber{Conn: p.js.Conn(), Listener: listener, Name: "warehouse"}
}

// publishSingly publishes messages of the size of those in a sample, and waits for each acknowledgement.
func (p product) publishSingly(like sample) sample {
	const stream, count = "SINGLY", 10_000
	_, err := p.js.CreateStream(p.Context(), jetstream.StreamConfig{Name: stream})
	p.check(err)
	payload := make([]byte, like.bytes/like.events)
	took := timed(func() {
		for range count {
			_, err := p.js.Publish(p.Context(), stream, payload)
			p.check(err)
		}
	})
	p.check(p.js.DeleteStream(p.Context(), stream))
	return sample{rate: count / took.Seconds()}
}
