package change_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/change"
)

func TestSubscribersSeeFourOperations(t *testing.T) {
	for op, letter := range map[change.Op]byte{
		change.Snapshot: 'r', change.Backfill: 'r', change.Insert: 'c', change.Update: 'u', change.Replace: 'u', change.Delete: 'd', change.Leave: 'd',
	} {
		require.Equal(t, letter, op.Letter(), "%c", op)
		require.Equal(t, letter == 'r', op.IsRow(), "%c", op)
	}
}

func TestASkippedChangeKeepsItsPlaceAndKeyButNoDocument(t *testing.T) {
	document := bson.Raw{5, 0, 0, 0, 0}
	c := change.Change{Op: change.Update, NS: "shop.a", Token: []byte("82"), Key: document, After: document, Before: document, Delta: document}
	c.Skip("too large")
	require.Equal(t, change.Change{Op: change.Skip, NS: "shop.a", Token: []byte("82"), Key: document, Reason: "too large"}, c)
}
