package testbed_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// connect uses a database's URI, as a listener would.
func connect(t *testing.T, db *testbed.Database) *mongo.Collection {
	client, err := mongo.Connect(options.Client().ApplyURI(db.URI()))
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Disconnect(t.Context()) })
	return client.Database(db.Name()).Collection("orders")
}

func requireCode(t *testing.T, code int, err error) {
	t.Helper()
	var refusal mongo.ServerError
	require.ErrorAs(t, err, &refusal)
	require.Contains(t, refusal.ErrorCodes(), code, err)
}

func TestFailCommandSparesOtherClients(t *testing.T) {
	t.Parallel()
	server := testbed.SharedMongo(t)
	failing, spared := server.NewDatabase(), server.NewDatabase()
	failing.Insert("orders", bson.M{"_id": 1})
	spared.Insert("orders", bson.M{"_id": 1})

	stop := failing.FailCommand(testbed.Failure{Commands: []string{"find"}, ErrorCode: 2})
	requireCode(t, 2, connect(t, failing).FindOne(t.Context(), bson.M{}).Err())
	require.NoError(t, connect(t, spared).FindOne(t.Context(), bson.M{}).Err())
	stop()
	require.NoError(t, connect(t, failing).FindOne(t.Context(), bson.M{}).Err())
}

func TestRollOplogLosesHistory(t *testing.T) {
	t.Parallel()
	server := testbed.StartMongo(t, testbed.MongoOptions{SmallOplog: true})
	db := server.NewDatabase()
	orders := connect(t, db)
	stream, err := orders.Watch(t.Context(), mongo.Pipeline{})
	require.NoError(t, err)
	db.Insert("orders", bson.M{"_id": 1})
	require.True(t, stream.Next(t.Context()))
	require.NoError(t, stream.Close(t.Context()))

	server.RollOplog()

	_, err = orders.Watch(t.Context(), mongo.Pipeline{}, options.ChangeStream().SetResumeAfter(stream.ResumeToken()))
	requireCode(t, 286, err)
}

func TestFailoverWithTLSAndAReadOnlyUser(t *testing.T) {
	t.Parallel()
	server := testbed.StartMongo(t, testbed.MongoOptions{Topology: testbed.ThreeMembers, Auth: true, TLS: true})
	db := server.NewDatabase()
	db.Insert("orders", bson.M{"_id": 1})
	orders := connect(t, db.AsUser(server.CreateUser("reader", testbed.Role{Role: "read", DB: db.Name()})))
	_, err := orders.InsertOne(t.Context(), bson.M{})
	requireCode(t, 13, err)

	first := server.Primary()
	server.StepDown()
	require.NotEqual(t, first.Address, server.Primary().Address)
	dead := server.KillPrimary()
	require.NotEqual(t, dead.Address, server.Primary().Address)
	require.NoError(t, orders.FindOne(t.Context(), bson.M{"_id": 1}).Err())
}

func TestShardedClusterHasTwoShards(t *testing.T) {
	t.Parallel()
	server := testbed.StartMongo(t, testbed.MongoOptions{Topology: testbed.Sharded})
	shards, err := server.Admin(bson.D{{Key: "listShards", Value: 1}}).Lookup("shards").Array().Values()
	require.NoError(t, err)
	require.Len(t, shards, 2)
}
