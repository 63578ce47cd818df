package batcher_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/services/batcher"
	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/bus/bustest"
	"github.com/mongocdc/mongocdc/shared/fleet/fleettest"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/page"
)

// rig is a listener on a real NATS server, with the test as its envelope-builder and its subscriber.
type rig struct {
	*fleettest.Rig
	events *bus.Log
	pages  jetstream.Stream
	// written is the last seq in EVENTS, and read the last sequence looked at in the pages stream.
	written, read uint64
}

func newRig(t *testing.T, spec listener.Listener) *rig {
	t.Parallel()
	r := &rig{Rig: fleettest.New(t, batcher.Service, spec, "")}
	r.events = bustest.Log(t, r.Store.Conn, bus.Events)
	var err error
	r.pages, err = r.Store.Conn.Stream(t.Context(), page.Stream(r.Listener.Spec.Name))
	require.NoError(t, err)
	return r
}

// write adds a frame with the next events.
func (r *rig) write(count, padding int, item func(uint64, int) frame.Item) bus.Span {
	data := frame.Begin(nil)
	for range count {
		r.written++
		data = appendItems(data, item(r.written, padding))
	}
	data, err := frame.Seal(data, frame.Events{Settings: 1})
	require.NoError(r, err)
	span, err := r.events.Append(r.Context(), bus.Frames, bus.Fence{}, data)
	require.NoError(r, err)
	return span
}

func (r *rig) next() (message *jetstream.RawStreamMsg) {
	r.Helper()
	r.read++
	require.Eventually(r, func() bool {
		var err error
		message, err = r.pages.GetMsg(r.Context(), r.read)
		return err == nil
	}, bustest.Patience, time.Millisecond, "message %d", r.read)
	return message
}

func (r *rig) expectPage(number uint64, seqs ...uint64) {
	r.Helper()
	var p page.Page
	require.NoError(r, json.Unmarshal(r.next().Data, &p))
	got := []uint64{p.Page}
	for _, e := range p.Events {
		got = append(got, e.Seq)
	}
	require.Equal(r, append([]uint64{number}, seqs...), got)
}

func TestRivalsAndSuccessorsPublishEachPageOnce(t *testing.T) {
	r := newRig(t, listener.Listener{PageSize: 2, MaxWaitTime: time.Hour})
	r.Start()
	var pages uint64
	for round := range 10 {
		replica := r.Start()
		replica.Await(fleettest.Working)
		for r.write(3+round%2*20, 1000, event); 2*(pages+1) <= r.written; pages++ {
			r.expectPage(pages+1, 2*pages+1, 2*pages+2)
		}
		replica.Stop()
	}
}

func TestMessagesArePublishedOnceWithTheirHeaders(t *testing.T) {
	r := newRig(t, listener.Listener{Output: listener.OutputEvents})
	require.NoError(t, r.Store.Conn.AddSubjects(t.Context(), r.Listener.Spec.Name, []string{"shop.>"}))
	for _, count := range []int{1, bus.MaxBatch + 10, 100, 100, 100, 3} {
		r.write(count, 100, message)
	}
	r.Start()
	r.Start()
	for seq := uint64(1); seq <= r.written; seq++ {
		got, want := r.next(), message(seq, 100)
		require.Equal(t,
			[]string{"shop.orders", string(want.JSON), fmt.Sprint(seq), string(want.Key), bustest.Pipe.Instance},
			[]string{got.Subject, string(got.Data), got.Header.Get(page.HeaderSeq), got.Header.Get(page.HeaderKey), got.Header.Get(page.HeaderInstance)})
	}
}

func TestAnOpenPageIsPublishedAfterItsWait(t *testing.T) {
	r := newRig(t, listener.Listener{MaxWaitTime: 10 * time.Millisecond})
	r.write(1, 0, event)
	r.write(1, 0, event)
	r.write(0, 0, event)
	r.Start()
	r.expectPage(1, 1, 2)
}

func TestPurgedPagesAndAStrangersMessageDoNotMoveThePosition(t *testing.T) {
	r := newRig(t, listener.Listener{PageSize: 1})
	replica := r.Start()
	r.write(1, 0, event)
	r.expectPage(1, 1)
	_, err := r.Store.Conn.JetStream.Publish(t.Context(), page.Subject(r.Listener.Spec.Name), []byte("hello"))
	require.NoError(t, err)
	r.next()
	r.write(1, 0, event)
	r.expectPage(2, 2)
	require.Eventually(t, func() bool {
		saved, err := r.Store.Batches.Get(t.Context(), r.Listener.Key())
		return err == nil && saved.Value.Pages == 2
	}, bustest.Patience, 10*time.Millisecond)
	replica.Stop()

	require.NoError(t, r.pages.Purge(t.Context()))
	r.Start()
	r.write(1, 0, event)
	r.expectPage(3, 3)
}

func TestAFullStreamWaitsForItsSubscriberAndNamesIt(t *testing.T) {
	const count = 60
	r := newRig(t, listener.Listener{PageSize: 1, Retention: listener.Retention{Bytes: 1 << 20}})
	warehouse, err := r.pages.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "warehouse", MaxAckPending: 1})
	require.NoError(t, err)
	r.write(count, 50_000, event)
	report := r.Start().Await(fleettest.Troubled)
	require.Contains(t, report.Problem, "the subscriber warehouse")
	require.False(t, report.Failed)
	for number := range count {
		message, err := warehouse.Next(jetstream.FetchMaxWait(bustest.Patience))
		require.NoError(t, err)
		require.Contains(t, string(message.Data()[:100]), fmt.Sprintf(`"page":%d,`, number+1))
		require.NoError(t, message.Ack())
	}
}

func TestDropOldestKeepsThePagesWithinTheirLimit(t *testing.T) {
	const limit, count = 1 << 20, 60
	r := newRig(t, listener.Listener{PageSize: 1, Retention: listener.Retention{Bytes: limit, WhenFull: listener.DropOldest}})
	r.write(count, 50_000, event)
	r.Start()
	r.read = count - 1
	r.expectPage(count, count)
	info, err := r.pages.Info(t.Context())
	require.NoError(t, err)
	require.Less(t, info.State.Bytes, uint64(limit+100_000))
}

func TestStoredStateThatCannotBeTrustedFailsWithTheWayOn(t *testing.T) {
	for says, damage := range map[string]func(*rig){
		"something else removed them": func(r *rig) {
			r.write(1, 0, event)
			require.NoError(r, r.events.Trim(r.Context(), bus.AllTopics, r.write(1, 0, event).First))
		},
		"upgrade mongocdc": func(r *rig) {
			newer := nats.NewMsg(page.Subject(r.Listener.Spec.Name))
			newer.Header.Set("Mongocdc-Position", "99"+strings.Repeat(" 1", 8))
			_, err := r.Store.Conn.JetStream.PublishMsg(r.Context(), newer)
			require.NoError(r, err)
		},
	} {
		t.Run(says, func(t *testing.T) {
			r := newRig(t, listener.Listener{})
			damage(r)
			report := r.Start().Await(fleettest.Troubled)
			require.Contains(t, report.Problem, says)
			require.True(t, report.Failed)
		})
	}
}
