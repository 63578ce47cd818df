package listener

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mongocdc/mongocdc/shared/envelope"
	"github.com/mongocdc/mongocdc/shared/fields"
	"github.com/mongocdc/mongocdc/shared/template"
)

// output compiles what shapes and delivers the events.
func (c *compiler) output() {
	c.Envelope = envelope.Options{
		Format:        c.Format,
		Serialization: envelope.Serialization(c.text("json.serialization.mode")),
		TraceKey:      c.template("traceKeyTemplate", c.TraceKeyTemplate, template.Verbatim),
		DataURI:       c.template("dataURITemplate", c.DataURITemplate, template.URL),
		Topics: envelope.Topics{
			Prefix:          cmp.Or(c.text("topic.prefix"), c.Name),
			Transaction:     c.text("topic.transaction"),
			HeartbeatPrefix: c.text("topic.heartbeat.prefix"),
			HeartbeatName:   c.text("topic.heartbeat.name"),
		},
		Transactions: c.flag("provide.transaction.metadata"),
	}
	c.OneReader = c.Order == OrderListener || c.Envelope.Transactions
	c.fields()
	if c.Webhook != nil && slices.ContainsFunc(c.Subscribers, func(s Subscriber) bool { return s.Name == WebhookSubscriber }) {
		c.refuse("subscribers", &fault{"the name " + WebhookSubscriber + " is taken by the listener's webhook", "rename the subscriber"})
	}
	if c.Envelope.Format != envelope.Debezium {
		c.needs("format: debezium", "json.serialization.mode")
	}
	if c.Output == OutputEvents {
		c.events()
		return
	}
	c.needs("output: events", "heartbeat.interval.ms", "topic.transaction", "topic.heartbeat.prefix", "topic.heartbeat.name", "extended.headers.enabled")
	if c.Schemas {
		c.note("schemas", &fault{"has no effect without output: events", "for the schema in a page's records, add schema to fields"})
	}
}

func (c *compiler) events() {
	c.Envelope.Schemas = c.Schemas
	c.Envelope.ContextHeaders = c.flag("extended.headers.enabled")
	c.Heartbeat = c.millis("heartbeat.interval.ms")
	if c.Webhook != nil {
		c.refuse("webhook", &fault{"a webhook is sent pages, and output: events makes none", "remove one of the two, or add a second listener"})
	}
	topics, heartbeatKey := c.Envelope.Topics, "topic.heartbeat.prefix"
	if topics.HeartbeatName != "" {
		heartbeatKey = "topic.heartbeat.name"
	}
	c.checkReserved("topic.prefix", topics.Prefix)
	c.checkReserved(heartbeatKey, topics.HeartbeatSubject())
}

func (c *compiler) checkReserved(property, subject string) {
	if under(subject, "mongocdc") || strings.HasPrefix(subject, "_INBOX") {
		c.refuse(propertyKey(property), faultf("set "+property+" to another name", "the subjects under %s belong to mongocdc or to NATS", subject))
	}
}

var subjectPattern = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)

func checkSubject(text string) *fault {
	const longest = 249
	if len(text) > longest || !subjectPattern.MatchString(text) {
		return faultf("use up to 249 letters, digits, _ and -, with single dots between them", "%s cannot be part of a subject", quote(text))
	}
	return nil
}

func (c *compiler) template(key, source string, escaping template.Escaping) *template.Template {
	if source == "" {
		return nil
	}
	compiled, err := template.Compile(source, escaping)
	if err != nil {
		f := faultOf(err)
		f.fix = cmp.Or(f.fix, "write it like {{record.number}}")
		c.refuse(key, f)
	}
	return compiled
}

func (c *compiler) fields() {
	kept, errs := fields.ParseSelection(c.Fields)
	for _, err := range errs {
		c.refuse("fields", &fault{err.Message, err.Fix}, c.Fields[err.Index])
	}
	c.Envelope.Fields = kept

	mode := c.text("capture.mode")
	if kept.Keeps("after") && !c.Capture.After && !c.Capture.SkipUpdates {
		c.note("fields", faultf("choose a capture.mode with update_full, or keep updatedFields", "after is null on updates, as capture.mode is %s", mode))
	}
	if kept.Keeps("before") && !c.Capture.Before {
		c.note("fields", faultf("to have it, choose a capture.mode with_pre_image", "before is always null, as capture.mode is %s", mode))
	}
	if kept.Keeps("transaction") && !c.Envelope.Transactions {
		c.note("fields", &fault{"transaction is always null", "to have it, set provide.transaction.metadata: true"})
	}
}
