package simulation

import (
	"errors"
	"time"

	"github.com/mongocdc/mongocdc/services/batcher"
	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/store"
)

const (
	pagesTopic bus.Topic = "pages"
	// maxPage closes some pages before their count does.
	maxPage = 700
)

// batch is the batcher: it publishes what its pager closes, each page fenced on the one before.
func batch(t *task) {
	last, published := t.pages.last, t.pages.newest(pagesTopic).header
	if t.step(); published.Before(t.batched) {
		published = t.batched
	}
	pager := &batcher.Pager{Listener: "orders", Instance: "sim", PageSize: t.settings.Spec.PageSize, MaxBytes: maxPage, Closed: published}
	newest := bus.Span{Last: published.Frame - 1}
	hasInput := func() bool { return t.events.hasAfter(newest.Last) }
	for {
		if _, open := pager.Since(); !open {
			t.await(hasInput)
		} else if !t.awaitOrTimeOut(hasInput) {
			pager.Close()
		}
		if e, ok := t.events.next(bus.AllTopics, newest.Last); ok {
			newest = e.Span
			t.takeEvents(pager, e, published)
		}
		for _, message := range pager.Ready {
			last, published = t.publishPage(message, last), message.After
		}
		pager.Ready = nil
		if closed, keepFrom := pager.Closed, min(pager.Closed.Frame, newest.First); t.oneIn(3) {
			t.background(func() {
				t.saveBatched(closed)
				t.events.trim(bus.Frames, keepFrom)
			})
		}
	}
}

func (t *task) takeEvents(pager *batcher.Pager, e entry[struct{}], published store.Batched) {
	header, records, err := frame.Open[frame.Events](e.records)
	must(err)
	if header.Settings > t.era.Generation {
		t.superseded()
	}
	if err = pager.Take(e.Span, time.Time{}, records); errors.Is(err, bus.ErrHole) && published.Before(t.batched) {
		t.giveUp("a rival has trimmed its input")
	}
	must(err)
}

func (t *task) publishPage(message batcher.Message, after uint64) (last uint64) {
	t.process.write(func() {
		if t.pages.last == after || t.broken == fencePages {
			last = t.pages.append(pagesTopic, message.After, nil).Last
			t.trace("page %s", message.JSON)
			t.subscriber.take(message.JSON)
		}
	})
	if last == 0 {
		t.seen.add("batcher fenced")
		t.giveUp("another batcher wrote first")
	}
	return last
}

func (w *world) saveBatched(at store.Batched) {
	if w.batched.Before(at) {
		w.batched = at
	}
}
