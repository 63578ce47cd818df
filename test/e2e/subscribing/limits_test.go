package subscribing_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/testbed"
)

// These tests hold the manual to what it says happens when someone else removes messages.

func TestPurgingPagesAfterACrashRepeatsEventsAtMostUnderTheSameSeq(t *testing.T) {
	t.Parallel()
	s := shopOn(t, testbed.RunServices(t, testbed.Options{}, testbed.Reader, testbed.EnvelopeBuilder, testbed.Batcher), warehouse)
	s.insert(1, 2, 3)
	s.published(3)
	s.Replicas(testbed.Batcher)[0].Kill()
	pages, err := s.js.Stream(t.Context(), pagesStream)
	require.NoError(t, err)
	require.NoError(t, pages.Purge(t.Context()))
	s.Start(testbed.Batcher)
	s.insert(4)

	after := s.NATS.Subscribe("orders").Midstream()
	for seq := uint64(0); seq < 4; {
		event := after.Event()
		seq = event.Seq
		require.Equal(t, fmt.Sprint(seq), string(event.Key))
	}
}

func TestAMessageRemovedFromAnInternalStreamFailsTheListener(t *testing.T) {
	t.Parallel()
	s := shopOn(t, testbed.RunServices(t, testbed.Options{}, testbed.Reader, testbed.EnvelopeBuilder, testbed.Batcher), warehouse)
	pages := s.NATS.Subscribe("orders")
	s.insert(1)
	name := "MONGOCDC_EVENTS_orders_" + pages.NextPage().Instance
	events, err := s.js.Stream(t.Context(), name)
	require.NoError(t, err)
	s.Replicas(testbed.Batcher)[0].Stop()
	write := func(id int) (last uint64) {
		s.insert(id)
		s.WaitStatus("orders", "number the event", func(status testbed.Status) bool {
			var counted struct{ Events int }
			return json.Unmarshal(status.Raw, &counted) == nil && counted.Events == id
		})
		return s.stream(name).State.LastSeq
	}
	removed := write(2)
	write(3)
	require.NoError(t, events.DeleteMsg(t.Context(), removed))

	s.Start(testbed.Batcher)
	require.Contains(t, s.WaitState("orders", "failed").Reason, name)
}
