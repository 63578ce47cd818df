// Package stored holds each release to the data that earlier ones left in NATS, and keeps it off that of later ones.
//
// Each archive in testdata is a data folder, stopped in mid-work. Never rewrite one. When a stored format changes, add
// another:
//
//	go test -tags fixture -run TestGenerate ./test/e2e/stored -args -name format-2
package stored

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// What the database held when the archives were written.
const orders, products = 5, 120

// startShop starts a replica set that any archive takes for its own, whatever its port and its age.
//
// The collections have fixed UUIDs, which identify a cluster whose own id the listener's user could not read. They are
// filled before the server joins a replica set, so its oplog has nothing of them. MongoDB opens a change stream at any
// time before a new oplog's first entry.
func startShop(t *testing.T, ordersSoFar int) *testbed.Database {
	server := testbed.StartMongo(t, testbed.MongoOptions{
		Topology: testbed.Standalone, Args: []string{"--setParameter=maxAcceptableLogicalClockDriftSecs=1000000000"},
	})
	db := server.Database("shop")
	for collection, uuid := range map[string]string{"orders": "1", "products": "2"} {
		server.Admin(testbed.Document(fmt.Sprintf(`{"applyOps": [
			{"op": "c", "ns": "shop.$cmd", "o": {"create": %q}, "ui": {"$uuid": "00000000-0000-4000-8000-00000000000%s"}}
		]}`, collection, uuid)))
	}
	for id := 1; id <= ordersSoFar; id++ {
		db.Insert("orders", order(id))
	}
	var documents []any
	for id := 1; id <= products; id++ {
		documents = append(documents, bson.M{"_id": id})
	}
	db.Insert("products", documents...)

	mongod := server.Servers[0]
	mongod.Args = append(mongod.Args, "--replSet", "rs0")
	mongod.Restart()
	direct := connectDirectly(t, mongod.Address)
	require.NoError(t, direct.Database("admin").RunCommand(t.Context(), bson.M{"replSetInitiate": bson.M{
		"_id": "rs0", "members": bson.A{bson.M{"_id": 0, "host": mongod.Address}},
	}}).Err())
	server.Primary()
	return db
}

func connectDirectly(t *testing.T, address string) *mongo.Client {
	client, err := mongo.Connect(options.Client().SetHosts([]string{address}).SetDirect(true))
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Disconnect(context.Background()) })
	return client
}

// order is a document. Orders 3 and 4 are long enough for their frames to be compressed.
func order(id int) bson.D {
	repeats := 1
	if id == 3 || id == 4 {
		repeats = 2000
	}
	return bson.D{{Key: "_id", Value: id}, {Key: "note", Value: strings.Repeat(fmt.Sprintf("order %d. ", id), repeats)}}
}

// stream finds a stream by the start of its name, since internal ones end with the listener's instance.
func stream(t *testing.T, js jetstream.JetStream, prefix string) jetstream.Stream {
	var found string
	for name := range js.StreamNames(t.Context()).Name() {
		if strings.HasPrefix(name, prefix) {
			found = name
		}
	}
	s, err := js.Stream(t.Context(), found)
	require.NoError(t, err, prefix)
	return s
}
