package console

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mongocdc/mongocdc/shared/listener"
)

// filledField is a field with what is typed in it, and what there is to say of that.
type filledField struct {
	formField
	Value           string
	Entries         []filledRow
	Problems, Notes listener.Problems
	Form            form
}

type filledRow struct {
	row
	Format rowsFormat
	Key    string
}

// Placeholder is a property's default.
func (r filledRow) Placeholder() string {
	if property, ok := listener.LookupProperty(r.Name); ok && r.Key == "properties" {
		return cmp.Or(property.Default, r.Format.ValueLabel)
	}
	return r.Format.ValueLabel
}

// Multiline reports whether the value has line breaks, which an input would drop.
func (r filledRow) Multiline() bool { return strings.Contains(r.Value, "\n") }

// Blank is the row that the script copies.
func (f filledField) Blank() filledRow { return filledRow{Format: f.Rows, Key: f.Key} }

type filledSection struct {
	Title string
	// Used says that something in the section is filled in.
	Advanced, Used bool
	Fields         []filledField
}

// Sections are the form's, filled in.
func (f form) Sections() []filledSection {
	sections := make([]filledSection, len(formSections))
	for i, section := range formSections {
		sections[i] = filledSection{Title: section.Title, Advanced: section.Advanced}
		for _, field := range section.Fields {
			filled := f.fill(field)
			sections[i].Fields = append(sections[i].Fields, filled)
			sections[i].Used = sections[i].Used || filled.Value != "" || filled.Entries != nil
		}
	}
	return sections
}

// General is what concerns no one field.
func (f form) General() filledField { return f.fill(formField{}) }

func (f form) fill(field formField) filledField {
	filled := filledField{formField: field, Value: f.Get(field.Key), Form: f, Problems: about(field.Key, f.problems), Notes: about(field.Key, f.notes)}
	rows := f.rows(field.Key)
	if field.Key == "properties" {
		for _, name := range slices.Backward(shownProperties) {
			if !slices.ContainsFunc(rows, func(r row) bool { return r.Name == name }) {
				rows = slices.Insert(rows, 0, row{Name: name})
			}
		}
	}
	for _, r := range rows {
		filled.Entries = append(filled.Entries, filledRow{r, field.Rows, field.Key})
	}
	return filled
}

// about picks a field's problems, and leaves in their keys only which of its rows is meant.
func about(key string, all listener.Problems) (own listener.Problems) {
	for _, p := range all {
		if field, rest := fieldAt(p.Key); field == key {
			p.Key = rest
			own = append(own, forForm(p))
		}
	}
	return own
}

// PropertyNames are suggested for the keys of additional properties.
func (form) PropertyNames() []string { return listener.HonouredProperties() }

// NewConnection is the form in the dialog beside the choice of connection.
func (form) NewConnection() connectionForm { return connectionForm{Then: "choose"} }

// FieldSuggestions are the envelope's fields, and then those of the document in the preview.
func (f form) FieldSuggestions() []string {
	return append([]string{"after", "before", "op", "source", "updateDescription", "ts_ms", "transaction"}, f.Preview.Paths...)
}
