package replicas_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestReadersComeAndGo(t *testing.T) {
	t.Parallel()
	db := shopOf(t, "shop")
	d := testbed.RunServices(t, testbed.Options{}, testbed.Reader, testbed.EnvelopeBuilder, testbed.Batcher)
	// The listener names no collection, and none exists yet, so the readers have to find them.
	pages := d.Listen(db, "shop")
	first := d.Replicas(testbed.Reader)[0]
	second := d.Start(testbed.Reader)
	audit := db.StartWriter(six...).Audit(pages)
	waitDealt(t, d, "shop", first, second)
	audit.CatchUp()
	ofTwo := waitDealt(t, d, "shop", first, second) // by now, from the whole catalog

	third := d.Start(testbed.Reader)
	ofThree := waitDealt(t, d, "shop", first, second, third)
	require.LessOrEqual(t, ofThree.movedSince(ofTwo), 3, "the new reader needs two")
	audit.CatchUp()

	require.Zero(t, third.Stop())
	require.Equal(t, ofTwo, waitDealt(t, d, "shop", first, second), "the same readers are dealt the same collections")
	audit.CatchUp()

	third = d.Start(testbed.Reader)
	ofThree = waitDealt(t, d, "shop", first, second, third)
	first.Freeze()
	waitDealt(t, d, "shop", second, third)
	audit.CatchUp()

	// It wakes with a stream that is far behind, and publishes what the others have long since.
	first.Thaw()
	require.Equal(t, ofThree, waitDealt(t, d, "shop", first, second, third))
	audit.CatchUp()

	second.Kill()
	waitDealt(t, d, "shop", first, third)
	audit.Finish()
}

func TestListenerOrderKeepsOneReaderAndOneOrder(t *testing.T) {
	t.Parallel()
	db := testbed.SharedMongo(t).NewDatabase()
	d := testbed.RunServices(t, testbed.Options{}, testbed.Reader, testbed.Reader, testbed.Reader, testbed.EnvelopeBuilder, testbed.Batcher)
	pages := d.Listen(db, "ordered", "order: listener", "collections: "+strings.Join(six, ", "))
	audit := db.StartWriter(six...).Audit(pages)
	audit.TotalOrder = true

	readers := d.Replicas(testbed.Reader)
	for _, end := range []func(*testbed.Service){func(r *testbed.Service) { r.Stop() }, (*testbed.Service).Kill} {
		audit.CatchUp()
		owner := waitOwner(t, d, "ordered", readers...)
		waitDealt(t, d, "ordered", owner)
		end(owner)
		readers = without(readers, owner)
	}
	audit.CatchUp()
	audit.Finish()
}

func TestReaderThatCannotReachMongoDBGivesUpItsShare(t *testing.T) {
	t.Parallel()
	db := shopOf(t, "store")
	proxy := testbed.StartProxy(t, testbed.SharedMongo(t).Servers[0].Address)
	d := testbed.RunServices(t, testbed.Options{Env: []string{"MONGODB_URI=" + db.URI()}}, testbed.Reader, testbed.EnvelopeBuilder, testbed.Batcher)
	remote := testbed.RunServices(t, testbed.Options{NATS: d.NATS, Env: []string{"MONGODB_URI=" + db.Via(proxy).URI()}})
	near, far := d.Replicas(testbed.Reader)[0], remote.Start(testbed.Reader)
	d.Apply(strings.Replace(db.ListenerFile("shop", "collections: "+strings.Join(six, ", "),
		"properties: {mongodb.server.selection.timeout.ms: 2000}"), db.URI(), "${MONGODB_URI}", 1))
	audit := db.StartWriter(six...).Audit(d.NATS.Subscribe("shop"))
	shared := waitDealt(t, d, "shop", near, far)
	audit.CatchUp()

	proxy.Cut()
	waitDealt(t, d, "shop", near)
	audit.CatchUp()
	require.Contains(t, far.Output(), "cannot reach MongoDB at "+proxy.Address)

	proxy.Heal()
	require.Equal(t, shared, waitDealt(t, d, "shop", near, far))
	audit.CatchUp()
	audit.Finish()
}

func TestReaderOnAnotherClusterTakesNoShare(t *testing.T) {
	t.Parallel()
	db := shopOf(t, "market")
	elsewhere := testbed.StartMongo(t, testbed.MongoOptions{}).Database(db.Name())
	d := testbed.RunServices(t, testbed.Options{Env: []string{"MONGODB_URI=" + db.URI()}}, testbed.Reader, testbed.EnvelopeBuilder, testbed.Batcher)
	astray := testbed.RunServices(t, testbed.Options{NATS: d.NATS, Env: []string{"MONGODB_URI=" + elsewhere.URI()}}).Start(testbed.Reader)
	d.Apply(strings.Replace(db.ListenerFile("shop", "collections: "+strings.Join(six, ", ")), db.URI(), "${MONGODB_URI}", 1))
	elsewhere.StartWriter(six...)
	audit := db.StartWriter(six...).Audit(d.NATS.Subscribe("shop"))
	testbed.Eventually(t, "the stray reader to say why it fails", func() bool { return strings.Contains(astray.Output(), "another cluster") })

	// Several heartbeats pass in this many rounds, at each of which it could claim to have recovered.
	for range 12 {
		audit.CatchUp()
	}
	waitDealt(t, d, "shop", d.Replicas(testbed.Reader)[0])
	require.NotContains(t, astray.Output(), "going on")
	audit.Finish()
}
