package shop

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
)

func TestOrdersAreSeededAndAbout900Bytes(t *testing.T) {
	orders := NewOrders(1).Take(200)
	require.Equal(t, orders, NewOrders(1).Take(200))
	require.NotEqual(t, orders, NewOrders(2).Take(200))

	size := 0
	for _, order := range orders {
		document, err := bson.Marshal(order)
		require.NoError(t, err)
		size += len(document)
	}
	require.InDelta(t, 900, size/len(orders), 30)
}
