package bus_test

import (
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/bus/bustest"
	"github.com/mongocdc/mongocdc/shared/page"
)

func TestASubscriberOfSomeSubjectsHoldsOnlyThose(t *testing.T) {
	conn, listener := bustest.Start(t), bustest.Pipe.Listener
	for name, filter := range map[string]string{"all": "", "notices": page.NoticeSubject(listener), "pages": page.Subject(listener)} {
		_, err := conn.JetStream.CreateConsumer(t.Context(), page.Stream(listener), jetstream.ConsumerConfig{Durable: name, FilterSubject: filter})
		require.NoError(t, err)
	}
	for range 3 {
		_, err := conn.JetStream.Publish(t.Context(), page.Subject(listener), nil)
		require.NoError(t, err)
	}
	subscribers, err := conn.Subscribers(t.Context(), listener)
	require.NoError(t, err)
	acknowledged := map[string]uint64{}
	for _, s := range subscribers {
		acknowledged[s.Name] = s.Acknowledged
	}
	require.Equal(t, map[string]uint64{"all": 0, "notices": 3, "pages": 0}, acknowledged)
}
