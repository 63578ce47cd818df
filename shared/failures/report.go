package failures

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/envelope"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/page"
	"github.com/mongocdc/mongocdc/shared/store"
)

const reportShape = `send {"subscriber": "…", "event": {…as received…}, "message": "…", "code": "…"}`

// ParseReport reads and checks a request on page.ErrorSubject. Its errors are of the type fault.Refusal.
func ParseReport(data []byte) (page.Report, error) {
	var request struct {
		page.Report
		Code json.RawMessage `json:"code"` // an HTTP status or an errno is often a number
	}
	if err := json.Unmarshal(data, &request); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return page.Report{}, fault.Refuse("%s cannot be a JSON %.40s; %s", cmp.Or(strings.TrimPrefix(wrong.Field, "Report."), "a report"), wrong.Value, reportShape)
		}
		return page.Report{}, fault.Refuse("the report is not JSON (%v); %s", err, reportShape)
	}
	r := request.Report
	r.Code = parse(request.Code).String()
	switch event := r.Event; {
	case !subscriberPattern.MatchString(r.Subscriber):
		return r, fault.Refuse("subscriber must be a name of letters, digits, - and _; %s", reportShape)
	case r.Confirm != "" && event == nil:
		return r, nil
	case event == nil || event.Seq == 0 || event.NS == "":
		return r, fault.Refuse("event must have at least its seq and ns; %s", reportShape)
	case r.Confirm != "":
		return r, fault.Refusal("a request has either event or confirm, not both")
	case strings.TrimSpace(r.Message) == "":
		return r, fault.Refuse("message must say what went wrong; %s", reportShape)
	case event.RetryOf != "" && event.RetryOf != idOf(r.Subscriber, event.Seq):
		return r, fault.Refuse("event.retryOf is not an error of %s with this seq; %s", r.Subscriber, reportShape)
	}
	for _, part := range []struct {
		name        string
		size, limit int
	}{
		{"message", len(r.Message), page.MaxMessage},
		{"code", len(r.Code), page.MaxCode},
		{"event.op", len(r.Event.Op), page.MaxCode},
		{"event.ns", len(r.Event.NS), envelope.MaxTraceKey},
		{"event.traceKey", len(r.Event.TraceKey), envelope.MaxTraceKey},
		{"event.dataURI", len(r.Event.DataURI), envelope.MaxDataURI},
	} {
		if part.size > part.limit {
			return r, fault.Refuse("%s is too long: it has %d bytes, and may have %d", part.name, part.size, part.limit)
		}
	}
	return r, nil
}

// Answer carries out a request from ParseReport. A report that is repeated opens no second error.
func (s *Store) Answer(ctx context.Context, r page.Report) (page.Reply, error) {
	switch {
	case r.Instance != "" && r.Instance != s.listener.Instance:
		return page.Reply{}, fault.Refusal("the event is from an earlier listener of this name, which has been deleted")
	case s.listener.Spec.Output == listener.OutputEvents:
		return page.Reply{}, fault.Refusal("errors are kept for pages only, and this listener has output: events")
	case r.Confirm != "":
		apply, err := s.Confirm(ctx, r.Confirm, r.Attempt)
		return page.Reply{ID: r.Confirm, Apply: &apply}, err
	case r.Event.RetryOf != "":
		return page.Reply{ID: r.Event.RetryOf}, s.failAgain(ctx, r)
	}
	reply := page.Reply{ID: idOf(r.Subscriber, r.Event.Seq)}
	for {
		if _, err := s.load(ctx, reply.ID); !errors.Is(err, store.ErrNotFound) {
			return reply, err
		}
		e, err := s.newEntry(ctx, r)
		if err == nil {
			err = s.save(ctx, e)
		}
		if !errors.Is(err, bus.ErrFenced) {
			return reply, err
		}
	}
}

func (s *Store) newEntry(ctx context.Context, r page.Report) (*entry, error) {
	e := &entry{Error: Error{
		ID: idOf(r.Subscriber, r.Event.Seq), State: Open, Subscriber: r.Subscriber,
		Message: r.Message, Code: r.Code, Opened: time.Now().UTC(), Event: *r.Event,
	}}
	if err := s.place(ctx, e); err != nil {
		return nil, err
	}
	if s.listener.Spec.SkipRetries {
		e.Record, e.RecordRef, e.NoRetry = nil, nil, noRetryData
	}
	for _, part := range e.Parts() {
		if ref := *part.Ref; ref != nil && ref.Bucket != s.listener.Pipe().Records() {
			return nil, fault.Refuse("the event refers to a bucket that is not this listener's; %s", reportShape)
		}
	}
	if err := s.fill(ctx, &e.Event); errors.As(err, new(fault.Refusal)) {
		e.KeyRef, e.DocumentKeyRef, e.RecordRef = nil, nil, nil // the error is still worth keeping
	} else if err != nil {
		return nil, err
	}
	if e.Record == nil || e.Key == nil {
		e.bar("its record was not in the report, and was not found in the pages")
	}
	e.Identity = appendKey(nil, parse(e.Key))
	return e, s.setAside(ctx, e)
}

// place finds an error's page, and takes the event from there: a subscriber's JSON library may have rounded its numbers.
func (s *Store) place(ctx context.Context, e *entry) error {
	found, err := s.find(ctx, e.Subscriber, e.Seq)
	if err != nil {
		return err
	}
	e.Page, e.Position = found.number, found.position
	if !found.holds(e.Seq) {
		return nil
	}
	var published page.Event
	if err := json.Unmarshal([]byte(found.events[e.Seq-found.firstSeq].Raw), &published); err != nil {
		return err
	}
	if published.NS == e.NS && (e.Key == nil || published.Key == nil || sameKey(published.Key, e.Key)) {
		e.Event = published
	}
	return nil
}

// failAgain records that a retry failed.
func (s *Store) failAgain(ctx context.Context, r page.Report) error {
	sameSubject := false
	e, err := s.change(ctx, r.Event.RetryOf, func(e *entry) error {
		sameSubject = e.State == Retrying && e.Code == r.Code
		e.State, e.Message, e.Code = Open, r.Message, r.Code
		return nil
	})
	if errors.Is(err, store.ErrNotFound) {
		return nil // resolved long ago
	} else if err != nil || sameSubject || e.State == Resolved {
		return err
	}
	// A new code is a new subject. If this is cut short, the subscriber gets no reply, and reports again.
	if err := s.open.Purge(ctx, jetstream.WithPurgeSubject(s.open.anySubject(e.ID)), jetstream.WithPurgeSequence(e.revision)); err != nil {
		return bus.Explain(err)
	}
	return nil
}
