package listener

import (
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v4"

	"github.com/mongocdc/mongocdc/shared/envelope"
)

// This file describes every key once. Reading, writing and the JSON Schema all follow from it.

const defaultAckWait = 30 * time.Second

func (p *parser) describe() object {
	return object{keys: []key{
		{"connections", objects[Connection]{&p.file.Connections, maxListeners, (*Connection).describe, p.readConnection},
			"MongoDB replica sets and sharded clusters."},
		{"listeners", objects[Listener]{&p.file.Listeners, maxListeners, (*Listener).describe, p.readListener},
			"What to capture, and how to deliver it."},
	}}
}

func (c *Connection) describe() object {
	return object{required: []string{"name", "uri"}, keys: []key{
		{"name", nameText.of(&c.Name), "What listeners call this connection."},
		{"uri", checkedText(checkURI).of(&c.URI), "A MongoDB connection string, whose path names the default database. ${MONGO…} is filled in from the environment."},
	}}
}

func (l *Listener) describe() object {
	defaults := func() object {
		base := newListener()
		base.Fields, base.Format = outputDefaults(l.Output)
		return base.describe()
	}
	return object{required: []string{"name"}, defaults: defaults, keys: []key{
		{"name", nameText.of(&l.Name), "Names the listener's stream and subjects."},
		{"description", anyText.of(&l.Description), "A note for people."},
		{"connection", nameText.of(&l.Connection), "A connection in this file, or one applied earlier. Default: the file's only one."},
		{"collections", entries{&l.Collections}, "Collections, as name or database.name. Default: all in the connection's database."},
		{"where", query{&l.Where, "object"}, "A find filter on the document. Deletes always pass, and a document that stops matching arrives as a delete."},
		{"pipeline", query{&l.Pipeline, "array"}, "Change stream stages, with full paths such as fullDocument.status."},
		{"properties", properties{&l.Properties}, "Debezium's MongoDB connector properties."},
		{"fields", entries{&l.Fields}, "What a record keeps: envelope fields, paths inside them, -path to leave one out, or * for all. Default: after, or * with output: events."},
		{"pageSize", integer(1, maxPageSize).of(&l.PageSize), "The most events in a page. Default: 250."},
		{"maxWaitTime", duration(0, 30*time.Second).of(&l.MaxWaitTime), "How long a page waits to fill: seconds from 30 up, or any time with a unit. Default: 300."},
		{"traceKeyTemplate", anyText.of(&l.TraceKeyTemplate), "A Handlebars template that identifies the record. Default: its _id."},
		{"dataURITemplate", anyText.of(&l.DataURITemplate), "A Handlebars template for a link to the record."},
		{"skipRetries", boolean.of(&l.SkipRetries), "Errors keep no copy of the record. Default: false."},
		{"format", oneOf(envelope.Formats...).of(&l.Format), "How documents are written. Default: relaxed, or debezium with output: events."},
		{"startAt", startPoint{&l.StartAt}, "A time with its zone, or a resume token. Default: when the listener is applied."},
		{"subscribers", objects[Subscriber]{&l.Subscribers, maxSubscribers, (*Subscriber).describe, l.readSubscriber},
			"Durable consumers to make. Pages are kept until each has acknowledged them."},
		{"order", oneOf(OrderCollection, OrderListener).of(&l.Order), "Keep order within each collection, or across the whole listener. Default: collection."},
		{"output", oneOf(OutputPages, OutputEvents).of(&l.Output), "Publish pages, or one message per change as Debezium Server does. Default: pages."},
		{"schemas", boolean.of(&l.Schemas), "With output: events, add Debezium's schema block. Default: false."},
		{"webhook", optional[Webhook]{&l.Webhook, (*Webhook).describe}, "Also POST each page to a URL."},
		{"retention", l.Retention.describe(), "How long pages are kept, and how much room they may take."},
	}}
}

func (s *Subscriber) describe() object {
	defaults := (&Subscriber{AckWait: defaultAckWait}).describe
	return object{required: []string{"name"}, shorthand: true, defaults: defaults, keys: []key{
		{"name", nameText.of(&s.Name), "The durable consumer's name."},
		{"ackWait", duration(time.Millisecond, 0).of(&s.AckWait), "How long until a page that is not acknowledged is sent again. Default: 30s."},
	}}
}

func (w *Webhook) describe() object {
	return object{required: []string{"url"}, shorthand: true, keys: []key{
		{"url", checkedText(checkWebhookURL).of(&w.URL), "An http or https URL."},
		{"secret", checkedText(checkWebhookSecret).of(&w.Secret), "The Standard Webhooks signing secret: whsec_ and base64, or ${MONGO…}."},
		{"headers", headers{&w.Headers}, "Headers to send with each request. Values may hold ${MONGO…}."},
	}}
}

func (r *Retention) describe() object {
	return object{defaults: defaultRetention().describe, keys: []key{
		{"age", duration(0, needsUnit).of(&r.Age), "How long an acknowledged page is kept. Default: 7d."},
		{"bytes", byteSize.of(&r.Bytes), "The most room for pages. Default: 10GB."},
		{"whenFull", oneOf(Wait, DropOldest).of(&r.WhenFull), "What to do when pages that are not acknowledged fill that room. Default: wait."},
	}}
}

// newListener has the defaults that do not depend on another key.
func newListener() Listener {
	return Listener{PageSize: 250, MaxWaitTime: 300 * time.Second, Order: OrderCollection, Output: OutputPages, Retention: *defaultRetention()}
}

func defaultRetention() *Retention {
	return &Retention{Age: 7 * 24 * time.Hour, Bytes: 10 * humanize.GByte, WhenFull: Wait}
}

func outputDefaults(output Output) (fields []string, format envelope.Format) {
	if output == OutputEvents {
		return []string{"*"}, envelope.Debezium
	}
	return []string{"after"}, envelope.Relaxed
}

// decodeListener reads one listener's keys, and fills in the rest.
func decodeListener(r reader, n *yaml.Node) Listener {
	l := newListener()
	l.describe().read(r.at("", n), n)
	fields, format := outputDefaults(l.Output)
	if len(l.Fields) == 0 {
		l.Fields = fields
	}
	if l.Format == "" {
		l.Format = format
	}
	return l
}

func (l *Listener) readSubscriber(r reader, n *yaml.Node) (Subscriber, bool) {
	s := Subscriber{AckWait: defaultAckWait}
	s.describe().read(r, n)
	if slices.ContainsFunc(l.Subscribers, func(other Subscriber) bool { return other.Name == s.Name }) {
		r.refuse(n, faultf("rename or remove one", "there are two subscribers named %s", s.Name))
		return s, false
	}
	return s, s.Name != ""
}
