package spine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestAListenerWaitsForMongoDBAndGoesOn(t *testing.T) {
	t.Parallel()
	mongo := testbed.StartMongo(t, testbed.MongoOptions{})
	s := newShop(t, testbed.Run(t, testbed.Options{}), mongo)
	pages := s.listen("orders", "properties: {mongodb.server.selection.timeout.ms: 300}")
	s.insert("orders", 1)
	expect(t, pages, "c orders 1")

	mongo.Servers[0].Kill()
	s.awaitReason("waiting", "cannot reach MongoDB at "+mongo.Servers[0].Address)
	mongo.Servers[0].Restart()
	mongo.Primary()

	s.insert("orders", 2)
	expect(t, pages, "c orders 2")
	pages.ExpectNoMore(s.db, "orders")
	require.Empty(t, s.WaitState("orders", "streaming").Reason)
}

func TestServicesWaitForNATSAndGoOn(t *testing.T) {
	t.Parallel()
	s := separateServices(t)
	nats := s.NATS.Servers[0]
	pages := s.listen("orders")
	s.insert("orders", 1)
	expect(t, pages, "c orders 1")

	nats.Kill()
	s.insert("orders", 2)
	s.Replicas(testbed.Batcher)[0].Restart() // a service may also start before its server
	nats.Restart()

	expect(t, pages, "c orders 2")
	pages.ExpectNoMore(s.db, "orders")
	s.WaitState("orders", "streaming")
}

func TestAListenerNamesTheServiceThatItLacks(t *testing.T) {
	t.Parallel()
	s := newShop(t, testbed.RunServices(t, testbed.Options{}), testbed.SharedMongo(t))
	pages := s.listen("orders")
	s.insert("orders", 1) // the starting point was fixed by apply, with no reader running

	for _, service := range []string{testbed.Reader, testbed.EnvelopeBuilder, testbed.Batcher} {
		s.awaitReason("waiting", "start `mongocdc "+service+"`")
		s.Start(service)
	}

	expect(t, pages, "c orders 1")
}
