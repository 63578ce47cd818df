package envelopebuilder_test

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/services/envelopebuilder"
	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/bus/bustest"
	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/fleet/fleettest"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/page"
)

// rig is a listener on a real NATS server, with the test as its reader and its batcher.
type rig struct {
	*fleettest.Rig
	changes, rows, events *bus.Log
	output                *bus.Follower
	// newest is the last frame taken from EVENTS, and items are those not yet looked at.
	newest bus.Span
	items  []frame.Item
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{Rig: fleettest.New(t, envelopebuilder.Service, listener.Listener{}, token(0))}
	conn := r.Store.Conn
	r.changes, r.rows, r.events = bustest.Log(t, conn, bus.Changes), bustest.Log(t, conn, bus.Rows), bustest.Log(t, conn, bus.Events)
	r.output = r.events.Follow(t.Context(), 1)
	t.Cleanup(r.output.Stop)
	return r
}

func (r *rig) publish(header frame.Changes, changes ...change.Change) bus.Span {
	data, err := frame.Seal(append(frame.Begin(nil), records(changes...)...), header)
	require.NoError(r, err)
	span, err := r.changes.Append(r.Context(), bus.Frames, bus.Fence{}, data)
	require.NoError(r, err)
	return span
}

// insert publishes a frame of inserts at the seconds after from, each with that second as its _id.
func (r *rig) insert(from uint32, texts ...string) bus.Span {
	var changes []change.Change
	for i, text := range texts {
		second := from + 1 + uint32(i)
		c := insert(second, orders)
		c.Key, c.After = marshal(r.T, bson.M{"_id": int32(second)}), marshal(r.T, bson.M{"text": text})
		changes = append(changes, c)
	}
	return r.publish(reach(r.Cursor, cursor.AllSlots, from, from+uint32(len(texts))), changes...)
}

func marshal(t *testing.T, document bson.M) bson.Raw {
	raw, err := bson.Marshal(document)
	require.NoError(t, err)
	return raw
}

func (r *rig) next() frame.Item {
	r.Helper()
	for len(r.items) == 0 {
		entry := bustest.Receive(r, r.output.Entries)
		_, records, err := frame.Open[frame.Events](entry.Data)
		require.NoError(r, err)
		r.newest, r.items = entry.Span, itemsOf(r.T, records)
	}
	item := r.items[0]
	r.items = r.items[1:]
	return item
}

// expect takes the events from one seq through another, whose keys must be the same numbers.
func (r *rig) expect(from, through uint64) {
	r.Helper()
	for seq := from; seq <= through; seq++ {
		var event struct{ Seq, Key uint64 }
		require.NoError(r, json.Unmarshal(r.next().JSON, &event))
		require.Equal(r, []uint64{seq, seq}, []uint64{event.Seq, event.Key})
	}
}

func TestRivalsAndSuccessorsBuildEachChangeOnce(t *testing.T) {
	r := newRig(t)
	r.Start()
	for round := range uint32(10) {
		replica := r.Start()
		replica.Await(fleettest.Working)
		r.insert(3*round, "a", "b")
		r.insert(3*round, "a", "b", "c")
		r.expect(uint64(3*round+1), uint64(3*round+3))
		replica.Stop()
	}
}

func TestChangesFlowPastAHoldWhoseRowsNeverComeAndThoseAreThenRefused(t *testing.T) {
	r := newRig(t)
	_, err := bus.AppendHeader(t.Context(), r.rows, bus.PlanTopic(1), bus.Fence{}, planned(1, orders))
	require.NoError(t, err)
	hold := frame.Marker(r.Cursor)
	hold.Hold = &frame.Hold{Place: frame.Place{Job: 1}, Patience: time.Millisecond}
	r.publish(hold)
	r.insert(0, "a")
	r.Start()
	require.Contains(t, string(r.next().JSON), page.SnapshotStarted)
	r.expect(1, 1)
	_, err = bus.AppendHeader(t.Context(), r.rows, bus.RangeTopic(1, 0), bus.AfterSubject(0), step)
	require.ErrorIs(t, err, bus.ErrFenced)
}

// The newest frame of EVENTS is never trimmed, so the builder must not wait for the room that it takes.
func TestOneHugeFrameOfOutputDoesNotStopTheBuilder(t *testing.T) {
	r := newRig(t)
	const count = 64
	noise := make([]byte, 650_000)
	texts := make([]string, count)
	for i := range texts {
		_, _ = rand.Read(noise)
		texts[i] = base64.StdEncoding.EncodeToString(noise)
	}
	r.insert(0, texts...)
	r.Start()
	r.expect(1, count)
	require.NoError(t, r.events.Trim(t.Context(), bus.AllTopics, r.newest.First))
	r.insert(count, "a")
	r.expect(count+1, count+1)
}

func TestStoredStateThatCannotBeTrustedFailsWithTheWayOn(t *testing.T) {
	for says, damage := range map[string]func(*rig){
		"mongocdc cursor reset orders": func(r *rig) {
			r.insert(1, "b")
			require.NoError(r, r.changes.Trim(r.Context(), bus.AllTopics, r.insert(2, "c").First))
		},
		"delete the listener and apply it again": func(r *rig) { require.NoError(r, r.events.Clear(r.Context(), bus.Frames)) },
		"upgrade mongocdc": func(r *rig) {
			_, err := r.changes.Append(r.Context(), bus.Frames, bus.Fence{}, []byte{frame.Version + 1, 0, 0, 0, 0})
			require.NoError(r, err)
		},
	} {
		t.Run(says, func(t *testing.T) {
			r := newRig(t)
			replica := r.Start()
			r.insert(0, "a")
			r.expect(1, 1)
			replica.Stop()
			damage(r)
			report := r.Start().Await(fleettest.Troubled)
			require.Contains(t, report.Problem, says)
			require.True(t, report.Failed)
		})
	}
}
