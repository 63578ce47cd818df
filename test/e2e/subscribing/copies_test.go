package subscribing_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/failures"
	"github.com/mongocdc/mongocdc/shared/store"
	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestOnlyTheCopiesThatNoErrorNeedsAreRemoved(t *testing.T) {
	t.Parallel()
	s := openShop(t, testbed.Options{}, warehouse)
	text := strings.Repeat("x", 50_000)
	s.db.Insert("orders", bson.M{"_id": 1, "text": text}, bson.M{"_id": 2, "text": text}, bson.M{"_id": 3, "text": text})
	ids := s.fail(3)
	s.must("edit", ids[0], "--file", testbed.WriteFile(t, "record.json", `{"after": null}`))
	s.must("resolve", ids[1])

	conn, err := bus.Connect(bus.Options{URL: s.NATS.URL()})
	require.NoError(t, err)
	defer conn.Close()
	tables, err := store.Open(t.Context(), conn)
	require.NoError(t, err)
	orders, err := tables.Listeners.Get(t.Context(), "orders")
	require.NoError(t, err)
	errors, err := failures.For(t.Context(), conn, orders.Value)
	require.NoError(t, err)
	copies, err := s.js.ObjectStore(t.Context(), "MONGOCDC_RECORDS_orders_"+s.NATS.Subscribe("orders").NextPage().Instance+"_errors")
	require.NoError(t, err)
	keptAfter := func(wait time.Duration) int {
		require.NoError(t, errors.Collect(t.Context(), time.Now().Add(wait)))
		objects, err := copies.List(t.Context())
		require.NoError(t, err)
		return len(objects)
	}

	require.Equal(t, 3, keptAfter(0), "a new copy may be waiting for its error")
	require.Equal(t, 2, keptAfter(24*time.Hour))
	for _, id := range ids[1:] {
		require.True(t, strings.Contains(string(s.show(id).Record), text))
	}
}
