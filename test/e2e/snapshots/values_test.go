package snapshots

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOddValuesAreTheSameInARowAndInAChange(t *testing.T) {
	s := newShop(t)
	const odd = `{"_id": {"$numberLong": "9007199254740993"},
		"x": {"$numberDouble": "NaN"}, "y": [{"$numberDouble": "Infinity"}], "z": {"w": {"$numberDouble": "-Infinity"}},
		"decimal": {"$numberDecimal": "NaN"}, "date": {"$date": {"$numberLong": "-9223372036854775808"}}, "min": {"$minKey": 1}}`
	s.add("orders", odd)
	// With a filter, MongoDB gets each document back to evaluate.
	pages := s.Listen(s.db, "main", mode("initial"), `where: {x: {$exists: true}}`, `pipeline: [{$unset: fullDocument.notes}]`)
	plain := s.Listen(s.db, "plain", mode("initial"))
	row, plainRow := pages.Event(), plain.Event()
	s.add("others", odd)

	for _, event := range append(pages.Events(1), row, plainRow, plain.Event()) {
		require.JSONEq(t, odd, event.Field("after"))
		require.Equal(t, "9007199254740993", event.TraceKey)
	}
}
