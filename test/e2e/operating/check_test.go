package operating

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

type finding struct{ Listener, Severity, Topic, Message, Fix string }

type findings []finding

// check also holds the exit code to the findings, and each trouble to having a fix.
func check(t *testing.T, d *testbed.Deployment, listener ...string) (all findings) {
	t.Helper()
	result := d.CLI(append([]string{"check", "--json"}, listener...)...)
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &all), result.Output())
	failed := slices.ContainsFunc(all, func(f finding) bool { return f.Severity == "error" })
	require.Equal(t, failed, result.ExitCode == 1, result.Output())
	for _, f := range all {
		require.True(t, f.Severity == "ok" || f.Fix != "", "no fix for %+v", f)
	}
	return all
}

func (all findings) one(t *testing.T, severity, topic string) finding {
	t.Helper()
	i := slices.IndexFunc(all, func(f finding) bool { return f.Severity == severity && f.Topic == topic })
	require.NotEqual(t, -1, i, "no %s about %s in %+v", severity, topic, all)
	return all[i]
}

func TestCheckNamesWhatToFix(t *testing.T) {
	t.Parallel()
	db := testbed.SharedMongo(t).NewDatabase()
	db.Insert("orders", bson.M{"_id": 1})
	d := testbed.RunServices(t, testbed.Options{})
	d.Apply(db.ListenerFile("orders", "collections: orders, later", "fields: [before, after]",
		"properties: {capture.mode: change_streams_update_full_with_pre_image}"))

	found := check(t, d)
	require.Contains(t, found.one(t, "note", "nats").Fix, "max_payload")
	require.Contains(t, found.one(t, "warning", "state").Fix, "mongocdc reader")
	require.Contains(t, found.one(t, "warning", "pre-images").Fix, `collMod: "orders"`)
	require.Contains(t, found.one(t, "note", "collections").Message, db.NS("later"))
	require.Contains(t, found.one(t, "note", "pages").Message, "no durable subscriber")
	require.Contains(t, found.one(t, "ok", "connection").Message, "replica set")
	found.one(t, "ok", "privileges")
	found.one(t, "ok", "oplog")
	require.Contains(t, d.MustCLI("check", "orders").Stdout, "fix: run `db.getSiblingDB(")
	require.Contains(t, d.CLI("check", "order").Stderr, "did you mean orders?")

	testbed.Check(t, db.RunCommand(t.Context(), bson.D{
		{Key: "collMod", Value: "orders"}, {Key: "changeStreamPreAndPostImages", Value: bson.M{"enabled": true}},
	}).Err())
	check(t, d, "orders").one(t, "ok", "pre-images")
}

func TestCheckSaysWhenItLacksAVariable(t *testing.T) {
	t.Parallel()
	db := testbed.SharedMongo(t).NewDatabase()
	d := testbed.RunServices(t, testbed.Options{Env: []string{"MONGO_SHOP=" + db.URI()}})
	d.Apply(strings.Replace(db.ListenerFile("orders"), db.URI(), "${MONGO_SHOP}", 1))
	check(t, d).one(t, "ok", "connection")

	elsewhere := testbed.RunServices(t, testbed.Options{NATS: d.NATS})
	require.Contains(t, check(t, elsewhere).one(t, "warning", "connection").Message, "MONGO_SHOP is not set here")
}

func TestCheckFollowsAListenerIntoTrouble(t *testing.T) {
	t.Parallel()
	mongo := testbed.StartMongo(t, testbed.MongoOptions{Auth: true, SmallOplog: true})
	user := mongo.CreateUser("listener", testbed.Role{Role: "read", DB: "shop"})
	password, _ := user.Password()
	d := testbed.RunServices(t, testbed.Options{})
	d.Apply(mongo.Database("shop").AsUser(user).ListenerFile("orders"))
	changeRoles := func(command string, role testbed.Role) {
		mongo.Admin(bson.D{{Key: command, Value: "listener"}, {Key: "roles", Value: bson.A{role}}})
	}

	require.Contains(t, check(t, d).one(t, "note", "oplog").Fix, "clusterMonitor")
	changeRoles("grantRolesToUser", testbed.Role{Role: "clusterMonitor", DB: "admin"})
	require.False(t, slices.ContainsFunc(check(t, d), func(f finding) bool { return strings.Contains(f.Fix, "clusterMonitor") }))

	mongo.RollOplog()
	require.Contains(t, check(t, d).one(t, "error", "oplog").Fix, "mongocdc cursor reset orders")
	d.MustCLI("cursor", "reset", "orders", "--yes")
	require.Contains(t, check(t, d).one(t, "warning", "oplog").Fix, "replSetResizeOplog")

	changeRoles("revokeRolesFromUser", testbed.Role{Role: "read", DB: "shop"})
	require.Contains(t, check(t, d).one(t, "error", "privileges").Fix, "role read")

	mongo.Admin(bson.D{{Key: "dropUser", Value: "listener"}})
	require.Contains(t, check(t, d).one(t, "error", "connection").Message, "refused the user name or password")
	require.NotContains(t, d.CLI("check").Output(), password)
}

func TestStatusWatchOutlastsARestart(t *testing.T) {
	t.Parallel()
	d := testbed.Run(t, testbed.Options{})
	d.Apply(testbed.SharedMongo(t).NewDatabase().ListenerFile("orders"))
	watch := testbed.Start(t, d.Command("status", "orders", "--watch", "--json"))
	shows := func(state string) {
		testbed.Eventually(t, "the watch to show "+state, func() bool { return strings.Contains(watch.Output(), `"state":"`+state+`"`) })
	}
	shows("streaming")
	d.Main.Stop()
	testbed.Eventually(t, "the watch to miss NATS", func() bool { return strings.Contains(watch.Output(), "waiting for NATS") })
	d.Main.Restart()
	d.MustCLI("pause", "orders")
	shows("paused")
	require.Zero(t, watch.Stop())
}
