package courier

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/pace"
	"github.com/mongocdc/mongocdc/shared/page"
	"github.com/mongocdc/mongocdc/shared/subscriber/inbox"
)

// webhook is the subscriber that POSTs pages. Its consumer has one page in flight, which keeps the order even while
// two couriers serve the listener.
type webhook struct {
	*courier
	inbox    inbox.Inbox
	endpoint *endpoint
}

// deliver runs until ctx ends. A webhook that cannot be used leaves the listener's other subscribers their courier.
func (c *courier) deliver(ctx context.Context) error {
	endpoint, err := newEndpoint(*c.Spec.Webhook)
	if err != nil {
		c.Trouble(fault.Mark(fault.Lasting, err))
		return nil
	}
	defer endpoint.transport.CloseIdleConnections()
	box := inbox.Inbox{JetStream: c.Store.Conn.JetStream, Listener: c.Spec.Name, Name: listener.WebhookSubscriber, Log: c.Log}
	return box.Run(ctx, webhook{c, box, endpoint}.send)
}

// send POSTs a page until the receiver has taken it, or refused it for good.
func (w webhook) send(ctx context.Context, delivery inbox.Delivery) error {
	body, err := w.body(ctx, delivery.Data)
	if err != nil {
		return err
	}
	id := fmt.Sprintf("page_%s_%d", w.Instance, delivery.Position)
	if delivery.Retry {
		id = fmt.Sprintf("retry_%s_%d", w.Instance, delivery.Position)
	}
	wait := pace.Backoff{Min: 250 * time.Millisecond, Max: 30 * time.Second}
	for troubled := false; ; troubled = true {
		r, err := w.endpoint.post(ctx, id, body)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err == nil {
			err = r.trouble(w.Spec.SkipRetries)
		}
		if err == nil {
			if troubled {
				w.Working()
			}
			return w.report(ctx, body, r)
		}
		w.Trouble(errors.New("the webhook " + w.endpoint.hide(err.Error()) + "; the page is sent again until it is taken"))
		if err := pace.Sleep(ctx, max(wait.Next(), r.retryAfter)); err != nil {
			return err
		}
	}
}

// body is the page with its large records in place, since a receiver cannot read NATS.
func (w webhook) body(ctx context.Context, data []byte) ([]byte, error) {
	if !bytes.Contains(data, []byte(`Ref":{"bucket"`)) {
		return data, nil
	}
	whole, err := w.inbox.Open(ctx, data)
	if err != nil {
		return nil, err
	}
	return page.Marshal(whole)
}

// report opens an error for each event that the receiver turned down.
func (w webhook) report(ctx context.Context, body []byte, r response) error {
	rejections := r.rejections()
	if r.accepted() && len(rejections) == 0 {
		return nil
	}
	p, err := w.inbox.Open(ctx, body)
	if err != nil {
		return err
	}
	whole := rejection{strconv.Itoa(r.status), "the webhook answered " + r.summary(w.endpoint.hide)}
	for _, event := range p.Events {
		rejected, listed := rejections[event.Seq]
		if delete(rejections, event.Seq); !r.accepted() {
			rejected = whole
		} else if !listed {
			continue
		}
		if err := w.inbox.Report(ctx, p.Instance, event, w.endpoint.hide(rejected.code), w.endpoint.hide(rejected.message)); err != nil {
			return err
		}
	}
	if len(rejections) > 0 {
		w.Log.Warn("the webhook listed errors whose seq is not in the page", "page", p.Page)
	}
	if p.Notice != nil && !r.accepted() {
		w.Log.Warn("the webhook refused a page with a notice, which is not sent again", "page", p.Page, "notice", p.Notice.Type)
	}
	return nil
}
