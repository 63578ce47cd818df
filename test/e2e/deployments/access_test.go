package deployments_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

// asReader is the database for a user who has the role read on it, and on any others given, and nothing else.
func asReader(mongo *testbed.Mongo, db *testbed.Database, others ...*testbed.Database) *testbed.Database {
	var roles []testbed.Role
	for _, readable := range append(others, db) {
		roles = append(roles, testbed.Role{Role: "read", DB: readable.Name()})
	}
	return db.AsUser(mongo.CreateUser("reader_"+db.Name(), roles...))
}

// asReaderOf is the database for a user who may only find and watch the given collections.
func asReaderOf(mongo *testbed.Mongo, db *testbed.Database, collections ...string) *testbed.Database {
	var privileges bson.A
	for _, collection := range collections {
		privileges = append(privileges, bson.M{
			"resource": bson.M{"db": db.Name(), "collection": collection}, "actions": bson.A{"find", "changeStream"},
		})
	}
	mongo.Admin(bson.D{{Key: "createRole", Value: db.Name()}, {Key: "privileges", Value: privileges}, {Key: "roles", Value: bson.A{}}})
	return db.AsUser(mongo.CreateUser("narrow_"+db.Name(), testbed.Role{Role: db.Name(), DB: "admin"}))
}

func TestTLSAndCredentialsOnBothSides(t *testing.T) {
	t.Parallel()
	server := testbed.StartMongo(t, testbed.MongoOptions{Auth: true, TLS: true})
	broker := testbed.StartNATS(t, testbed.NATSOptions{Auth: true, TLS: true})
	run := func(t *testing.T) *testbed.Deployment { return testbed.RunServices(t, testbed.Options{NATS: broker}) }
	services := testbed.Run(t, testbed.Options{NATS: broker})

	t.Run("read on one database is enough", func(t *testing.T) {
		d, db := run(t), asReader(server, server.NewDatabase())
		checkFeatures(t, d, db)
		require.Nil(t, d.WaitState("mixed", "streaming").OplogHeadroomSeconds)

		pages := d.Listen(db, "whole")
		audit := db.StartWriter("orders", "customers").Audit(pages)
		audit.CatchUp()
		audit.Finish()
	})

	t.Run("read on two databases keeps one order", func(t *testing.T) {
		other := server.NewDatabase()
		db := asReader(server, server.NewDatabase(), other)
		pages := run(t).Listen(db, "two", "collections: orders, "+other.NS("customers"))
		db.Insert("orders", bson.M{"_id": 1})
		other.Insert("customers", bson.M{"_id": 2})
		db.Insert("orders", bson.M{"_id": 3})
		other.Update("customers", 2, testbed.Set("n", 4))
		require.Equal(t, []string{"c 1", "c 2", "c 3", "u 2 4"}, testbed.Summary(pages.Drain(db, "orders"), "after.n"))
	})

	t.Run("privileges on single collections are enough", func(t *testing.T) {
		d, db := run(t), asReaderOf(server, server.NewDatabase(), "single", "orders", "customers")
		checkSnapshot(t, d, db, "single")

		pages := d.Listen(db, "pair", "collections: orders, customers")
		audit := db.StartWriter("orders", "customers").Audit(pages)
		audit.TotalOrder = true
		audit.CatchUp()
		audit.Finish()
	})

	t.Run("privileges on single collections are enough for filters", func(t *testing.T) {
		d, db := run(t), asReaderOf(server, server.NewDatabase(), "single_where", "single_pipeline")
		checkWhere(t, d, db, "single_where")
		checkPipeline(t, d, db, "single_pipeline")
	})

	t.Run("a missing privilege is named", func(t *testing.T) {
		db := asReaderOf(server, server.NewDatabase(), "orders")
		result := run(t).TryApply(db.ListenerFile("refused", "collections: orders, salaries"))
		require.NotZero(t, result.ExitCode)
		require.Contains(t, result.Output(), db.NS("salaries"))
		require.Contains(t, result.Output(), "changeStream")
	})

	t.Run("a revoked role fails the listener, and loses nothing", func(t *testing.T) {
		d, db := run(t), asReader(server, server.NewDatabase())
		pages := d.Listen(db, "revoked", "collections: orders")
		d.WaitState("revoked", "streaming")
		roles := bson.E{Key: "roles", Value: []testbed.Role{{Role: "read", DB: db.Name()}}}
		server.Admin(bson.D{{Key: "revokeRolesFromUser", Value: "reader_" + db.Name()}, roles})
		require.Contains(t, d.WaitState("revoked", "failed").Reason, "role read")

		db.Insert("orders", bson.M{"_id": 1})
		server.Admin(bson.D{{Key: "grantRolesToUser", Value: "reader_" + db.Name()}, roles})
		d.MustCLI("resume", "revoked")
		require.Equal(t, []string{"c 1"}, testbed.Summary(pages.Drain(db, "orders")))
	})

	t.Run("wrong credentials and certificates are explained", func(t *testing.T) {
		d, db := run(t), server.NewDatabase()
		const wrong = "not-the-password"
		stranger := testbed.NewCertificates(t).CAFile
		file := db.ListenerFile("refused", "properties: {mongodb.server.selection.timeout.ms: 2000}")
		for explanation, result := range map[string]testbed.Result{
			"refused the user name or password": d.TryApply(db.AsUser(url.UserPassword("root", wrong)).ListenerFile("refused")),
			"wants a user name and password":    d.TryApply(db.AsUser(nil).ListenerFile("refused")),
			"unknown authority":                 d.TryApply(strings.Replace(file, url.QueryEscape(server.Certificates.CAFile), stranger, 1)),
			"refused the credentials":           d.CLI("status", "--nats", "nats://mongocdc:"+wrong+"@"+broker.Servers[0].Address),
			"--nats-ca":                         d.CLI("status", "--nats-ca", stranger),
		} {
			require.NotZero(t, result.ExitCode, explanation)
			require.Contains(t, result.Output(), explanation)
			require.NotContains(t, result.Output(), wrong)
		}
	})

	password, _ := broker.User.Password()
	require.NotContains(t, services.Main.Output(), password)
}
