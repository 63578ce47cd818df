package listener

import (
	"slices"
	"time"
)

// WebhookSubscriber is a name that no subscriber of a listener with a webhook has.
const WebhookSubscriber = "webhook"

// webhookAckWait is how long a dead courier holds up its page. A live one extends it for as long as it takes.
const webhookAckWait = 5 * time.Second

// AllSubscribers are the named subscribers, and the courier if there is a webhook.
func (l Listener) AllSubscribers() []Subscriber {
	if l.Webhook == nil {
		return l.Subscribers
	}
	return append(slices.Clip(l.Subscribers), Subscriber{Name: WebhookSubscriber, AckWait: webhookAckWait})
}
