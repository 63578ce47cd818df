package spine_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

// fileFor is a listener file with one listener, orders, on a URI.
func fileFor(uri string, properties ...string) string {
	return fmt.Sprintf("connections: [{name: shop, uri: %q}]\nlisteners: [{name: orders, maxWaitTime: 0s, properties: {%s}}]\n",
		uri, strings.Join(properties, ", "))
}

// refused applies a file that must be refused with each of the texts, and must change nothing. It returns the message.
func (s *shop) refused(file string, texts ...string) string {
	s.t.Helper()
	before := s.MustCLI("get").Stdout
	result := s.TryApply(file)
	require.NotZero(s.t, result.ExitCode, result.Output())
	for _, text := range texts {
		require.Contains(s.t, result.Stderr, text)
	}
	require.Equal(s.t, before, s.MustCLI("get").Stdout)
	return result.Output()
}

func TestAnInvalidFileChangesNothing(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	pages := s.listen("orders")
	require.NoError(t, s.db.CreateView(t.Context(), "recent", "orders", bson.A{}))
	valid := fmt.Sprintf(`connections:
  - {name: shop, uri: %q}
listeners:
  - {name: orders, collections: users}
  - {name: added}
`, s.db.URI())

	message := s.refused(valid + `  - name: Wrong Name
  - name: mistakes
    pageSzie: 10
    maxWaitTime: 5
    retention: {bytes: lots}
`)
	for _, mistake := range []string{`line 6\b.*lower-case`, `line 8\b.*pageSize`, `line 9\b.*5s`, `line 10\b.*GB`} {
		require.Regexp(t, mistake, message)
	}

	t.Log("a mistake that only MongoDB shows")
	s.refused(valid+"  - {name: view, collections: recent}\n", "line 6", "is a view")

	require.Len(t, s.streams("MONGOCDC_PAGES"), 1)
	pages.ExpectNoMore(s.db, "orders")
}

func TestAServerThatCannotBeUsedIsExplained(t *testing.T) {
	t.Parallel()
	const impatient = "serverSelectionTimeoutMS=500"
	s := oneProcess(t)

	t.Log("nothing listens")
	closed := testbed.FreeAddress(t)
	s.refused(fileFor("mongodb://"+closed+"/shop?"+impatient), "cannot reach", closed, "connection refused", "check that it is running")

	t.Log("a standalone server")
	standalone := testbed.StartMongo(t, testbed.MongoOptions{Topology: testbed.Standalone})
	s.refused(fileFor(standalone.URI("shop")), "standalone", "--replSet")
	s.refused(fileFor(standalone.URI("shop")+"?replicaSet=rs0&"+impatient), "standalone", "--replSet")

	t.Log("another replica set")
	s.refused(fileFor(strings.Replace(s.db.URI(), "=rs0", "=other", 1)+"&"+impatient), `change replicaSet in the uri to "rs0"`)
}

func TestAReplicaSetBehindAForwardedPortNeedsADirectConnection(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	mongo := testbed.StartMongo(t, testbed.MongoOptions{})
	db, address := mongo.NewDatabase(), mongo.Servers[0].Address
	forwarded, advertised := testbed.StartProxy(t, address), testbed.StartProxy(t, address)
	var stored struct{ Config bson.M }
	require.NoError(t, bson.Unmarshal(mongo.Admin(bson.D{{Key: "replSetGetConfig", Value: 1}}), &stored))
	stored.Config["members"] = bson.A{bson.M{"_id": 0, "host": advertised.Address}}
	mongo.Admin(bson.D{{Key: "replSetReconfig", Value: stored.Config}, {Key: "force", Value: true}})
	advertised.Cut()

	s.refused(fileFor("mongodb://"+forwarded.Address+"/shop?serverSelectionTimeoutMS=500"), advertised.Address, "directConnection=true")

	s.Listen(db.Via(forwarded), "orders")
	s.WaitState("orders", "streaming")
}

func TestAPasswordIsTakenAsTypedAndNeverShown(t *testing.T) {
	t.Parallel()
	const password, changed, recognisable = "Zq7p@:/#%+ w", "Zq7 changed", "Zq7"
	mongo := testbed.StartMongo(t, testbed.MongoOptions{Auth: true})
	s := newShop(t, testbed.Run(t, testbed.Options{Args: []string{"--log-level", "debug"}}), mongo)
	mongo.CreateUser("cdc", testbed.Role{Role: "read", DB: s.db.Name()})
	setPassword := func(password string) {
		mongo.Admin(bson.D{{Key: "updateUser", Value: "cdc"}, {Key: "pwd", Value: password}})
	}
	uri := func(password string) string { return s.db.AsUser(url.UserPassword("cdc", password)).URI() }
	setPassword(password)

	shown := s.refused(fileFor(uri("Zq7 wrong")), "refused the user name or password")
	shown += s.refused(fileFor(s.db.AsUser(nil).URI()), "wants a user name and password")
	shown += s.refused(fileFor(strings.Replace(uri("here"), "here", password, 1)), "%40")

	shown += s.Apply(fileFor(uri(password))).Output()
	pages := s.NATS.Subscribe("orders")
	s.insert("orders", 1)
	expect(t, pages, "c orders 1")

	t.Log("a new password, given as a property, keeps the cursor")
	s.crash(func() {
		setPassword(changed)
		s.insert("orders", 2)
	})
	shown += string(s.awaitReason("failed", "refused the user name or password").Raw)
	setPassword(password)
	shown += s.Apply(fileFor(s.db.AsUser(nil).URI(), "mongodb.user: cdc", fmt.Sprintf("mongodb.password: %q", password))).Output()
	expect(t, pages, "c orders 2")

	for _, command := range [][]string{{"get"}, {"get", "--json"}, {"status", "orders"}, {"cursor", "show", "orders", "--json"}} {
		shown += s.MustCLI(command...).Output()
	}
	require.NotContains(t, shown+s.Main.Output(), recognisable)
}
