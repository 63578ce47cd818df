package control

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/tidwall/gjson"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/page"
	"github.com/mongocdc/mongocdc/shared/store"
)

// Pages have no index, so one search stops after the page that reaches either limit, and the next goes on from there.
const (
	traceTime   = 2 * time.Second
	traceEvents = 50
)

// Trace is the events of one record, newest first.
type Trace struct {
	Events []page.Event `json:"events"`
	// Pages is how many were searched. Older is set if more are kept, and is the `before` that searches them.
	Pages int    `json:"pages"`
	Older uint64 `json:"older,omitempty"`
}

// Trace finds the events with a trace key in the pages that are kept, and in the one that is still filling.
func (c *Control) Trace(ctx context.Context, name, traceKey string, before uint64) (Trace, error) {
	l, err := c.Listener(ctx, name)
	switch {
	case err != nil:
		return Trace{}, err
	case l.Spec.Output == listener.OutputEvents:
		return Trace{}, fault.Refusal("messages under `output: events` have no trace key")
	case traceKey == "":
		return Trace{}, fault.Refusal("give the trace key to look for")
	}
	t := tracer{Trace{Events: []page.Event{}}, traceKey}
	// In this order, an event that moves into a page meanwhile is seen twice rather than missed.
	if before == 0 {
		if err := t.searchUnpublished(ctx, c.Store.Conn, l); err != nil {
			return Trace{}, err
		}
	}
	if err := t.searchPages(ctx, c.Store.Conn, name, before); err != nil {
		return Trace{}, err
	}
	slices.SortFunc(t.Events, func(a, b page.Event) int { return cmp.Compare(b.Seq, a.Seq) })
	t.Events = slices.CompactFunc(t.Events, func(a, b page.Event) bool { return a.Seq == b.Seq })
	return t.Trace, nil
}

type tracer struct {
	Trace
	key string
}

func (t *tracer) consider(event gjson.Result) {
	var found page.Event
	if event.Get("traceKey").Str == t.key && json.Unmarshal([]byte(event.Raw), &found) == nil {
		t.Events = append(t.Events, found)
	}
}

func (t *tracer) searchUnpublished(ctx context.Context, conn *bus.Conn, l store.Listener) error {
	events, err := conn.Log(ctx, l.Pipe(), bus.Events)
	if err != nil {
		return err
	}
	state, err := events.State(ctx)
	if err != nil || state.Msgs == 0 {
		return err
	}
	input := events.Follow(ctx, state.FirstSeq)
	defer input.Stop()
	for entry := range input.Entries {
		_, records, err := frame.Open[frame.Events](entry.Data)
		if err != nil {
			return err
		}
		items := frame.ReadItems(records)
		for item := (frame.Item{}); items.Next(&item); {
			if item.Kind == frame.PageEvent {
				t.consider(gjson.ParseBytes(item.JSON))
			}
		}
		if items.Err() != nil || entry.Last >= state.LastSeq {
			return items.Err()
		}
	}
	return input.Err()
}

func (t *tracer) searchPages(ctx context.Context, conn *bus.Conn, name string, before uint64) error {
	pages, err := conn.Stream(ctx, page.Stream(name))
	if err != nil {
		return err
	}
	state, deadline := pages.CachedInfo().State, time.Now().Add(traceTime)
	if before == 0 || before > state.LastSeq {
		before = state.LastSeq + 1
	}
	for ; state.Msgs > 0 && before > state.FirstSeq; before-- {
		if t.Pages > 0 && (len(t.Events) >= traceEvents || time.Now().After(deadline)) {
			t.Older = before
			break
		}
		message, err := pages.GetMsg(ctx, before-1)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			break // retention has come this far
		} else if err != nil {
			return bus.Explain(err)
		}
		t.Pages++
		for _, event := range gjson.GetBytes(message.Data, "events").ForEach {
			t.consider(event)
		}
	}
	return nil
}
