package batcher

import (
	"strconv"
	"time"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/store"
)

const (
	pageEnd     = `]}`
	noticeStart = `],"notice":`
)

// Message is ready to be published: a closed page, or one item under `output: events`.
type Message struct {
	// Item has only JSON in a page.
	frame.Item
	// After is how far the batcher has come once this is published, and FirstSeq the first event not before it.
	After    store.Batched
	FirstSeq uint64
}

// Pager joins finished JSON into pages. It does no I/O, and time is one of its inputs.
type Pager struct {
	Listener, Instance string
	PageSize, MaxBytes int
	// Closed is the position after the last message in Ready, or where to start. It passes frames without items, too.
	Closed store.Batched
	// Ready is for the caller to take.
	Ready []Message
	// Spare are the buffers of published pages, which the caller may hand back.
	Spare [][]byte

	// read is the position after the last item taken.
	read store.Batched
	// page is the open page, if it has events. since is when the first of them was stored.
	page   []byte
	events int
	since  time.Time
}

// Take reads the next frame of EVENTS.
func (p *Pager) Take(span bus.Span, stored time.Time, records []byte) error {
	if p.events == 0 {
		p.read = p.Closed
	}
	if span.First != p.read.Frame {
		return bus.ErrHole
	}
	items := frame.ReadItems(records)
	var item frame.Item
	for index := 0; items.Next(&item); index++ {
		if index == p.read.Skip {
			p.add(item, stored)
		}
	}
	if err := items.Err(); err != nil {
		return err
	}
	if p.read.Frame, p.read.Skip = span.Last+1, 0; p.events == 0 {
		p.Closed = p.read
	}
	return nil
}

func (p *Pager) add(item frame.Item, stored time.Time) {
	switch item.Kind {
	case frame.PageEvent:
		if len(p.page)+len(",")+len(item.JSON)+len(pageEnd) > p.MaxBytes {
			p.Close()
		}
		if p.events == 0 {
			p.open()
			p.since = stored
		} else {
			p.page = append(p.page, ',')
		}
		p.page = append(p.page, item.JSON...)
		p.read.Skip++
		p.read.Events++
		if p.events++; p.events >= p.PageSize {
			p.Close()
		}
	case frame.PageNotice:
		if len(p.page)+len(noticeStart)+len(item.JSON)+len("}") > p.MaxBytes {
			p.Close()
		}
		if p.events == 0 {
			p.open()
		}
		p.read.Skip++
		p.emitPage(append(append(append(p.page, noticeStart...), item.JSON...), '}'))
	default:
		p.Close() // `output` was edited
		p.read.Skip++
		p.read.Events = max(p.read.Events, item.Seq)
		p.emit(item.Clone())
	}
}

func (p *Pager) open() {
	if n := len(p.Spare); n > 0 {
		p.page, p.Spare = p.Spare[n-1][:0], p.Spare[:n-1]
	}
	// Names and instances hold nothing that JSON would escape.
	p.page = append(append(append(p.page, `{"listener":"`...), p.Listener...), `","instance":"`...)
	p.page = append(append(p.page, p.Instance...), `","page":`...)
	p.page = append(strconv.AppendUint(p.page, p.read.Pages+1, 10), `,"events":[`...)
}

// Since is when the open page's first event was stored. It is not ok if no page is open.
func (p *Pager) Since() (since time.Time, ok bool) { return p.since, p.events > 0 }

// Close ends the open page, if there is one.
func (p *Pager) Close() {
	if p.events > 0 {
		p.emitPage(append(p.page, pageEnd...))
	}
}

func (p *Pager) emitPage(page []byte) {
	p.read.Pages++
	p.emit(frame.Item{JSON: page})
	p.page, p.events = nil, 0
}

func (p *Pager) emit(item frame.Item) {
	p.Ready = append(p.Ready, Message{Item: item, After: p.read, FirstSeq: p.Closed.Events + 1})
	p.Closed = p.read
}
