package deployments_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestReplicaSetSurvivesStepDownAndKilledPrimary(t *testing.T) {
	t.Parallel()
	mongo := testbed.StartMongo(t, testbed.MongoOptions{Topology: testbed.ThreeMembers})
	db := mongo.NewDatabase()
	pages := testbed.Run(t, testbed.Options{}).Listen(db, "shop")
	audit := db.StartWriter("orders", "customers").Audit(pages)
	audit.CatchUp()

	mongo.StepDown()
	audit.CatchUp()

	mongo.KillPrimary()
	audit.CatchUp()
	audit.Finish()
}

func TestOutagesOfMongoDB(t *testing.T) {
	t.Parallel()
	mongo := testbed.StartMongo(t, testbed.MongoOptions{})
	d := testbed.Run(t, testbed.Options{})

	t.Run("a stream that is never answered is opened again", func(t *testing.T) {
		db := mongo.NewDatabase()
		pages := d.Listen(db, "unanswered", "properties: {mongodb.socket.timeout.ms: 1000}")
		pages.ExpectNoMore(db, "orders")
		// The stream's connection stays open, and the driver's own checks of the server go on passing.
		// The fail point stays, since turning it off would wait for the command that it holds.
		mongo.Admin(bson.D{
			{Key: "configureFailPoint", Value: "failCommand"}, {Key: "mode", Value: bson.M{"times": 1}},
			{Key: "data", Value: bson.M{
				"failCommands": bson.A{"getMore"}, "appName": db.Name(), "blockConnection": true, "blockTimeMS": time.Hour.Milliseconds(),
			}},
		})
		audit := db.StartWriter("orders").Audit(pages)
		audit.CatchUp()
		audit.CatchUp()
		audit.Finish()
	})

	t.Run("changes without a majority show as lag, and come when it returns", func(t *testing.T) {
		db := mongo.NewDatabase()
		pages := d.Listen(db, "minority")
		pages.ExpectNoMore(db, "orders")
		holdCommitPoint := func(mode string) {
			mongo.Admin(bson.D{{Key: "configureFailPoint", Value: "disableSnapshotting"}, {Key: "mode", Value: mode}})
		}
		holdCommitPoint("alwaysOn")
		_, err := db.Collection("orders", options.Collection().SetWriteConcern(writeconcern.W1())).InsertOne(t.Context(), bson.M{"_id": 1})
		require.NoError(t, err)
		d.WaitStatus("minority", "lag", func(status testbed.Status) bool { return *status.LagSeconds >= 3 })
		_, err = pages.PageWithin(100 * time.Millisecond)
		require.Error(t, err, "a change that could be rolled back was published")

		holdCommitPoint("off")
		require.Equal(t, []string{"c 1"}, testbed.Summary(pages.Drain(db, "orders")))
		require.Empty(t, pages.UnreadNotices())
	})

	t.Run("a long outage shows in the status, and the stream comes back", func(t *testing.T) {
		db := mongo.NewDatabase()
		pages := d.Listen(db, "outage", "properties: {mongodb.server.selection.timeout.ms: 1000}")
		audit := db.StartWriter("orders").Audit(pages)
		audit.CatchUp()
		mongo.Servers[0].Kill()
		d.WaitStatus("outage", "wait for MongoDB", func(status testbed.Status) bool {
			return status.State == "waiting" && strings.Contains(status.Reason, "cannot reach MongoDB at "+mongo.Servers[0].Address)
		})
		mongo.Servers[0].Restart()
		audit.CatchUp()
		d.WaitState("outage", "streaming")
		audit.Finish()
	})
}
