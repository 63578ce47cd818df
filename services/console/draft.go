package console

import (
	"encoding/csv"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/xhit/go-str2duration/v2"

	"github.com/mongocdc/mongocdc/shared/listener"
)

// draft is a listener as the form holds it. Its keys are those of the listener file, with dots for nesting.
// A table of rows has two, such as "properties#name" and "properties#value".
type draft struct{ url.Values }

// row is a line of one of the form's tables.
type row struct{ Name, Value string }

func (d draft) rows(key string) (rows []row) {
	names, values := d.Values[key+"#name"], d.Values[key+"#value"]
	for i := range min(len(names), len(values)) {
		rows = append(rows, row{names[i], values[i]})
	}
	return rows
}

func (d draft) addRow(key, name, value string) {
	d.Add(key+"#name", name)
	d.Add(key+"#value", value)
}

// draftOf fills the form in from a listener whose secrets are masked. Defaults are left blank.
func draftOf(l listener.Listener) (draft, error) {
	text, err := (&listener.File{Listeners: []listener.Listener{l}}).JSON()
	if err != nil {
		return draft{}, err
	}
	d, tidy := draft{url.Values{}}, gjson.GetBytes(text, "listeners.0")
	for _, f := range formFields {
		switch value := tidy.Get(f.Key); {
		case f.Kind == rowsField || !value.Exists():
		case f.Kind == listField:
			var items []string
			for _, item := range value.Array() {
				items = append(items, item.String())
			}
			d.Set(f.Key, joinList(items))
		default:
			d.Set(f.Key, value.String())
		}
	}
	// These have shorthands in the tidy spelling.
	for _, name := range slices.Sorted(maps.Keys(l.Properties)) {
		d.addRow("properties", name, l.Properties[name])
	}
	for _, s := range l.Subscribers {
		d.addRow("subscribers", s.Name, str2duration.String(s.AckWait))
	}
	if w := l.Webhook; w != nil {
		d.Set("webhook.url", w.URL)
		for _, name := range slices.Sorted(maps.Keys(w.Headers)) {
			d.addRow("webhook.headers", name, w.Headers[name])
		}
	}
	return d, nil
}

// file reads the form as a listener file, so that it gets that file's defaults and checks and no others.
func (d draft) file() (*listener.File, error) {
	type object = map[string]any
	l := object{}
	for _, f := range formFields {
		value, ok := d.value(f)
		if !ok {
			continue
		}
		if outer, inner, nested := strings.Cut(f.Key, "."); !nested {
			l[f.Key] = value
		} else if parent, ok := l[outer].(object); ok {
			parent[inner] = value
		} else {
			l[outer] = object{inner: value}
		}
	}
	text, err := json.Marshal(object{"listeners": []object{l}})
	if err != nil {
		return nil, err
	}
	return listener.Parse(text)
}

// value is a field as the file spells it, or false if it is blank.
func (d draft) value(f formField) (any, bool) {
	text := strings.ReplaceAll(d.Get(f.Key), "\r\n", "\n")
	switch f.Kind {
	case listField:
		items := splitList(text)
		return items, items != nil
	case rowsField:
		var items []map[string]string
		for _, r := range d.rows(f.Key) {
			if r.Value != "" || r.Name != "" && f.Rows.OptionalValue {
				items = append(items, map[string]string{"name": strings.TrimSpace(r.Name), f.Rows.ValueKey: strings.ReplaceAll(r.Value, "\r\n", "\n")})
			}
		}
		return items, items != nil
	default:
		return text, strings.TrimSpace(text) != ""
	}
}

// splitList reads names with commas between them. Double quotes make a comma part of a name.
func splitList(text string) (items []string) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.TrimLeadingSpace, reader.LazyQuotes, reader.FieldsPerRecord = true, true, -1
	lines, _ := reader.ReadAll() // with these settings, any text is valid
	for _, item := range slices.Concat(lines...) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func joinList(items []string) string {
	quoted := slices.Clone(items)
	for i, item := range items {
		if strings.ContainsAny(item, `,"`) {
			quoted[i] = `"` + strings.ReplaceAll(item, `"`, `""`) + `"`
		}
	}
	return strings.Join(quoted, ", ")
}
