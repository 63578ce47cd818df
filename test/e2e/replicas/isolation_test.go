package replicas_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestStuckListenersHoldUpNoOther(t *testing.T) {
	t.Parallel()
	mongo := testbed.SharedMongo(t)
	db, bulky := mongo.NewDatabase(), mongo.NewDatabase()
	d := testbed.Run(t, testbed.Options{})

	// One listener's MongoDB goes silent, one's webhook never answers, and one's subscriber never comes.
	proxy := testbed.StartProxy(t, mongo.Servers[0].Address)
	silent := d.Listen(db.Via(proxy), "silent")
	d.WaitState("silent", "streaming")
	proxy.BlackHole()

	deaf := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }))
	t.Cleanup(deaf.Close)
	d.Listen(bulky, "unanswered", "webhook: {url: "+deaf.URL+"}")
	d.Listen(bulky, "full", "pageSize: 1", "subscribers: [{name: absent}]", "retention: {bytes: 10MB}")
	const count = 40
	for i := range count {
		bulky.Insert("files", bson.M{"_id": i, "text": strings.Repeat("x", 500_000)})
	}
	require.Contains(t, d.WaitState("full", "waiting").Reason, "absent")

	// Connections are named after their database, and this one must not replace the proxied one.
	healthy := strings.NewReplacer("name: "+db.Name(), "name: direct", "connection: "+db.Name(), "connection: direct")
	d.Apply(healthy.Replace(db.ListenerFile("healthy")))
	writer := db.StartWriter("orders", "customers")
	audit := writer.Audit(d.NATS.Subscribe("healthy"))
	audit.CatchUp()
	d.MustCLI("pause", "healthy")
	d.MustCLI("resume", "healthy")
	audit.CatchUp()
	d.WaitState("healthy", "streaming")

	proxy.Heal()
	writer.Audit(silent).CatchUp()
	require.Len(t, d.NATS.SubscribeAs("full", "absent").Events(count), count)
	audit.Finish()
}
