//go:build conformance

package debezium_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/debezium"
	"github.com/mongocdc/mongocdc/test/testbed"
	"github.com/mongocdc/mongocdc/test/testbed/shop"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func TestGoesOnFromItsOffset(t *testing.T) {
	mongo := testbed.SharedMongo(t)
	db := mongo.NewDatabase()
	peer := debezium.Start(t, debezium.Options{
		Mongo:      mongo,
		Properties: map[string]string{"database.include.list": db.Name(), "snapshot.mode": "no_data"},
	})
	peer.WaitStreaming()
	db.Insert("orders", bson.M{"_id": 1})
	record := peer.Records(1)[0]
	require.Equal(t, "debezium."+db.NS("orders"), record.Topic)
	require.Equal(t, `{"id":"1"}`, string(record.Key))
	require.Equal(t, `"mongodb"`, string(record.Headers["__debezium.context.connectorName"]))

	require.Zero(t, peer.Stop())
	db.Delete("orders", 1)
	peer.Restart()

	records := peer.Records(2)
	require.Contains(t, string(records[0].Value), `"op":"d"`)
	require.Equal(t, "null", string(records[1].Value))
}

func TestSinksCountASnapshot(t *testing.T) {
	const orders = 5000
	mongo := testbed.SharedMongo(t)
	db := mongo.NewDatabase()
	db.Insert("orders", shop.NewOrders(1).Take(orders)...)
	nats := testbed.StartNATS(t, testbed.NATSOptions{})

	for _, sink := range []debezium.Sink{debezium.Discard, debezium.JetStream} {
		peer := debezium.Start(t, debezium.Options{
			Mongo: mongo, Sink: sink, NATS: nats, Properties: map[string]string{"database.include.list": db.Name()},
		})
		require.Equal(t, orders, peer.WaitProgress(orders).Records)
		require.Zero(t, peer.Stop())
	}

	stream, err := nats.Connect().Stream(t.Context(), debezium.Stream("debezium"))
	require.NoError(t, err)
	require.EqualValues(t, orders, stream.CachedInfo().State.Msgs)
}
