package courier

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/failures"
	"github.com/mongocdc/mongocdc/shared/page"
)

// clerks is the number of requests that are worked on at once.
const clerks = 8

func (c *courier) subscribe() (*nats.Subscription, error) {
	requests, err := c.Store.Conn.NATS.QueueSubscribeSync(page.ErrorSubject(c.Spec.Name), "courier")
	if err != nil {
		return nil, bus.Explain(err)
	}
	return requests, nil
}

// answer serves requests. One that fails for a reason that may pass gets no reply, because a subscriber takes a reply
// as leave to acknowledge its page.
func (c *courier) answer(ctx context.Context, requests *nats.Subscription) error {
	for {
		request, err := requests.NextMsgWithContext(ctx)
		if errors.Is(err, nats.ErrSlowConsumer) {
			continue // those that were dropped are sent again
		} else if err != nil {
			return bus.Explain(err)
		}
		reply, err := c.carryOut(ctx, request.Data)
		if failures.IsRefusal(err) {
			c.Log.Warn("refused a report", "reason", err)
			reply = page.Reply{Error: err.Error()}
		} else if err != nil {
			return err
		}
		data, err := page.Marshal(reply)
		if err != nil {
			return err
		}
		_ = request.Respond(data) // whoever misses the reply asks again
	}
}

func (c *courier) carryOut(ctx context.Context, request []byte) (page.Reply, error) {
	report, err := failures.ParseReport(request)
	if err != nil {
		return page.Reply{}, err
	}
	reply, err := c.errors.Answer(ctx, report)
	if err != nil {
		return reply, err
	}
	c.reported.Raise()
	return reply, c.sweeper.Hold(ctx)
}
