package inbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/shared/page"
)

// replyTimeout is how long a courier has to answer, before the request is made again.
const replyTimeout = 10 * time.Second

// Report opens an error for an event of a page that has not been acknowledged. It waits for as long as no courier is
// running. A long message or code is cut.
func (b Inbox) Report(ctx context.Context, instance string, event page.Event, code, message string) error {
	if strings.TrimSpace(message) == "" {
		message = "(no message)"
	}
	_, err := b.ask(ctx, page.Report{Instance: instance, Event: &event, Code: cut(code, page.MaxCode), Message: cut(message, page.MaxMessage)})
	return err
}

func cut(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

func (b Inbox) ask(ctx context.Context, request page.Report) (reply page.Reply, err error) {
	conn := b.JetStream.Conn()
	request.Subscriber = b.Name
	data, err := page.Marshal(request)
	if err == nil && int64(len(data)) > conn.MaxPayload() {
		// The courier finds the event in its page.
		request.Event = &page.Event{Seq: request.Event.Seq, NS: request.Event.NS, RetryOf: request.Event.RetryOf}
		data, err = page.Marshal(request)
	}
	if err != nil {
		return reply, err
	}
	err = b.persist(ctx, "a mongocdc courier", func() error {
		ctx, cancel := context.WithTimeout(ctx, replyTimeout)
		defer cancel()
		answer, err := conn.RequestWithContext(ctx, page.ErrorSubject(b.Listener), data)
		if err != nil {
			_, gone := b.consumer(ctx, page.Stream(b.Listener))
			return errors.Join(err, gone)
		}
		return json.Unmarshal(answer.Data, &reply)
	})
	if err == nil && reply.Error != "" {
		err = fmt.Errorf("the courier refused a request: %s", reply.Error)
	}
	return reply, err
}

// Open reads a page, and fetches what its events refer to.
func (b Inbox) Open(ctx context.Context, data []byte) (p page.Page, err error) {
	if err := json.Unmarshal(data, &p); err != nil {
		return p, fmt.Errorf("read a page of %s: %w", b.Listener, err)
	}
	for i := 0; i < len(p.Events) && err == nil; i++ {
		err = b.persist(ctx, "a large record", func() error { return Fill(ctx, b.JetStream, &p.Events[i]) })
	}
	return p, err
}

// Fill replaces an event's references with what they refer to.
func Fill(ctx context.Context, js jetstream.JetStream, event *page.Event) error {
	for _, part := range event.Parts() {
		ref := *part.Ref
		if ref == nil {
			continue
		}
		value, err := fetch(ctx, js, *ref)
		if err != nil {
			return fmt.Errorf("fetch %s from %s: %w", ref.Name, ref.Bucket, err)
		}
		*part.Value, *part.Ref = value, nil
	}
	return nil
}
