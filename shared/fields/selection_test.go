package fields_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/fields"
)

func selection(t testing.TB, entries string) fields.Selection {
	t.Helper()
	s, faults := fields.ParseSelection(strings.Fields(entries))
	require.Empty(t, faults)
	return s
}

func TestKeeps(t *testing.T) {
	all := strings.Fields("before after updateDescription updatedFields removedFields source op ts_ms ts_us transaction schema")
	for entries, want := range map[string]string{
		"":                                 "after",
		"-after.card":                      "after",
		"*":                                "before after updateDescription updatedFields removedFields source op ts_ms transaction",
		"payload -source -Before":          "after updateDescription updatedFields removedFields op ts_ms transaction",
		"Payload.AFTER.a TS_US schema":     "after ts_us schema",
		"updatedFields":                    "updateDescription updatedFields",
		"source.db after.*":                "after source",
		"source.db -source.db op":          "op",
		"updateDescription -updatedFields": "updateDescription removedFields",
	} {
		s := selection(t, entries)
		var kept []string
		for _, field := range all {
			if s.Keeps(field) {
				kept = append(kept, field)
			}
		}
		require.Equal(t, want, strings.Join(kept, " "), entries)
	}
}

func TestProjection(t *testing.T) {
	const in = `{"_id":1,"a":{"x":1,"y":2},"b":[{"x":3,"y":4},5,[{"x":6}]],"c":7}`
	for _, tc := range []struct{ entries, field, want string }{
		{"after.a.x after.c", "after", `{"a":{"x":1},"c":7}`},
		{"after.b.x after.c.x", "after", `{"b":[{"x":3},[{"x":6}]]}`},
		{"after.b[*].y", "after", `{"b":[{"y":4},[{}]]}`},
		{"after.a after.a.x -after.a.y", "after", `{"a":{"x":1}}`},
		{"after after.c", "after", in},
		{"after.C", "after", `{}`},
		{"-after.b[1] -after.a -after.b.x", "after", `{"_id":1,"b":[{"y":4},null,[{}]],"c":7}`},
		{"* -after.b -before.a", "before", `{"_id":1,"c":7}`},
		{"* -before.a", "after", in},
		{"after.c before", "before", in},
	} {
		got, err := new(fields.Editor).Document(doc(t, in), selection(t, tc.entries).Projection(tc.field))
		require.NoError(t, err)
		requireDoc(t, tc.want, got)
	}
}

func TestParseSelectionNamesCauseAndFix(t *testing.T) {
	for entry, want := range map[string]string{
		"aftr.name":           `"aftr.name" is not a field of the event: did you mean after.name?`,
		"-customer.card":      `"-customer.card" is not a field of the event: for a field of the document, write after.customer.card`,
		"fullDocument.status": `"fullDocument.status" is not a field of the event: write after.status`,
		"source.colection":    `"source.colection" is not a field of the event: did you mean source.collection?`,
		"transaction.amount":  `"transaction.amount" is not a field of the event: transaction has id, total_order, data_collection_order`,
		"op.x":                `"op.x" goes inside op, which has no fields: write op`,
		"after..x":            `"after..x" has an empty name in it: remove the extra dot`,
		"-after.*.x":          `"-after.*.x" has a wildcard in a field's name: name each field; a path goes through arrays by itself`,
		"-*":                  `"-*" excludes everything: list the fields to keep instead`,
		" ":                   `" " names no field: remove it, or name a field such as after`,
	} {
		_, faults := fields.ParseSelection([]string{"op", entry})
		require.Len(t, faults, 1, entry)
		require.Equal(t, 1, faults[0].Index)
		require.Equal(t, want, faults[0].Message+": "+faults[0].Fix)
	}
}

func FuzzSelection(f *testing.F) {
	f.Add("payload.after.items[*].sku,-after.card.number,updatedFields.items.0")
	c := order(f)
	f.Fuzz(func(t *testing.T, entries string) {
		s, _ := fields.ParseSelection(strings.Split(entries, ","))
		got, err := new(fields.Editor).Document(c.After, s.Projection("after"))
		require.NoError(t, err)
		require.NoError(t, got.Validate())
	})
}
