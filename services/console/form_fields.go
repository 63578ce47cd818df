package console

import (
	"slices"
	"strings"
)

type fieldKind string

const (
	textField       fieldKind = "text"
	codeField       fieldKind = "code"  // one line, in a fixed-width font
	linesField      fieldKind = "lines" // several lines of prose
	queryField      fieldKind = "query" // several lines of code
	listField       fieldKind = "list"
	choiceField     fieldKind = "choice"
	switchField     fieldKind = "switch"
	rowsField       fieldKind = "rows"
	connectionField fieldKind = "connection"
)

// formField is one key of the listener file, as the form asks for it.
type formField struct {
	Key, Label string
	Kind       fieldKind
	// Placeholder is the default, or else an example.
	Placeholder string
	Hint        string
	// Options are a choice's. The first is the default, and has no value.
	Options []option
	Rows    rowsFormat
	Half    bool
}

type option struct{ Value, Label string }

type rowsFormat struct {
	Noun, NameLabel, ValueLabel string
	// ValueKey is what the file calls the second column.
	ValueKey      string
	OptionalValue bool
}

type formSection struct {
	Title    string
	Advanced bool
	Fields   []formField
}

var formSections = []formSection{
	{Title: "Listener", Fields: []formField{
		{Key: "name", Label: "Name", Kind: textField, Placeholder: "orders", Hint: "Lower-case letters, digits, - and _. It names the NATS subject."},
		{Key: "description", Label: "Description", Kind: linesField},
	}},
	{Title: "What to capture", Fields: []formField{
		{Key: "connection", Label: "Connection", Kind: connectionField},
		{Key: "collections", Label: "Collections", Kind: listField, Placeholder: "all in the connection's database",
			Hint: "With commas between them. Write `database.collection` for one in another database."},
		{Key: "pipeline", Label: "Aggregation pipeline", Kind: queryField, Placeholder: `[{$match: {"fullDocument.status": "paid"}}]`,
			Hint: "Change stream stages, as typed in mongosh or Compass. They apply to snapshots too."},
		{Key: "properties", Label: "Additional properties", Kind: rowsField, Rows: rowsFormat{Noun: "property", NameLabel: "Key", ValueLabel: "Value", ValueKey: "value"},
			Hint: "Debezium's properties, by their own names. For `snapshot.mode`, `when_needed` first sends the documents that exist, and `no_data` only new changes."},
	}},
	{Title: "What to send", Fields: []formField{
		{Key: "fields", Label: "Fields to include", Kind: listField, Placeholder: "after",
			Hint: "Paths go inside: `after.address.city` includes, and `-after.card` leaves out."},
		{Key: "maxWaitTime", Label: "Max wait time", Kind: textField, Half: true, Placeholder: "300", Hint: "Seconds for a page to fill, or as in `5s`."},
		{Key: "pageSize", Label: "Page size", Kind: textField, Half: true, Placeholder: "250", Hint: "The most events in a page."},
		{Key: "dataURITemplate", Label: "Data URI template", Kind: codeField, Placeholder: "https://admin.example.com/orders/{{record._id}}",
			Hint: "A link back to the record, shown with each of its errors."},
		{Key: "traceKeyTemplate", Label: "Trace key template", Kind: codeField, Placeholder: `{{join "_" record.region record.number}}`,
			Hint: "What identifies a record. Without a template, it is the `_id`."},
		{Key: "skipRetries", Label: "Do not store retry data", Kind: switchField, Hint: "Errors keep no copy of the record, and cannot be retried."},
	}},
	{Title: "Advanced", Advanced: true, Fields: []formField{
		{Key: "where", Label: "Where", Kind: queryField, Placeholder: `{status: "paid"}`,
			Hint: "A find filter that keeps a copy right: deletes always pass, and a document that stops matching arrives as a delete."},
		{Key: "subscribers", Label: "Subscribers", Kind: rowsField, Hint: "Durable consumers. A page is kept until each has acknowledged it.",
			Rows: rowsFormat{Noun: "subscriber", NameLabel: "Name", ValueLabel: "Ack wait (30s)", ValueKey: "ackWait", OptionalValue: true}},
		{Key: "format", Label: "Format", Kind: choiceField, Half: true, Options: []option{
			{"", "Default for the output"}, {"relaxed", "Relaxed Extended JSON"}, {"canonical", "Canonical Extended JSON"}, {"plain", "Plain JSON"}, {"debezium", "Debezium's JSON strings"},
		}},
		{Key: "order", Label: "Order", Kind: choiceField, Half: true, Options: []option{{"", "Within each collection"}, {"listener", "Across all collections"}}},
		{Key: "output", Label: "Output", Kind: choiceField, Half: true, Options: []option{{"", "Pages"}, {"events", "One message for each change"}}},
		{Key: "startAt", Label: "Start at", Kind: textField, Half: true, Placeholder: "when saved", Hint: "A time with its zone, or a resume token."},
		{Key: "schemas", Label: "Add Debezium's schema to each message", Kind: switchField},
		{Key: "webhook.url", Label: "Webhook URL", Kind: codeField, Placeholder: "https://example.com/hook", Hint: "Each page is also posted here, in order."},
		{Key: "webhook.secret", Label: "Webhook secret", Kind: codeField, Placeholder: "whsec_…", Hint: "Signs each request. Once saved, it is never shown again."},
		{Key: "webhook.headers", Label: "Webhook headers", Kind: rowsField, Rows: rowsFormat{Noun: "header", NameLabel: "Name", ValueLabel: "Value", ValueKey: "value"}},
		{Key: "retention.age", Label: "Keep acknowledged pages for", Kind: textField, Half: true, Placeholder: "7d"},
		{Key: "retention.bytes", Label: "Room for pages", Kind: textField, Half: true, Placeholder: "10GB"},
		{Key: "retention.whenFull", Label: "When that room is full", Kind: choiceField, Options: []option{
			{"", "Wait for the subscribers"}, {"drop-oldest", "Drop the oldest pages, acknowledged or not"},
		}},
	}},
}

var formFields = func() (all []formField) {
	for _, section := range formSections {
		all = append(all, section.Fields...)
	}
	return all
}()

// fieldAt finds the field that a problem's key belongs to, and returns the rest of that key too.
func fieldAt(key string) (field, rest string) {
	if strings.HasPrefix(key, "connections.") {
		return "connection", ""
	}
	i := slices.IndexFunc(formFields, func(f formField) bool {
		return strings.HasPrefix(key+".", f.Key+".") || strings.HasPrefix(f.Key, key+".")
	})
	if i < 0 {
		return "", key
	} else if formFields[i].Kind == rowsField && len(key) > len(formFields[i].Key) {
		rest = key[len(formFields[i].Key)+1:]
	}
	return formFields[i].Key, rest
}
