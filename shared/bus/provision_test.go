package bus_test

import (
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/bus/bustest"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/page"
)

func streams(t *testing.T, conn *bus.Conn) (all []jetstream.StreamConfig) {
	listed := conn.JetStream.ListStreams(t.Context())
	for info := range listed.Info() {
		all = append(all, info.Config)
	}
	require.NoError(t, listed.Err())
	return all
}

func TestTheServerIsNeverAllowedToRemoveAnything(t *testing.T) {
	t.Parallel()
	all := streams(t, bustest.Start(t))
	require.NotEmpty(t, all)
	for _, config := range all {
		require.Equal(t, jetstream.DiscardNew, config.Discard, config.Name)
		require.Equal(t, jetstream.LimitsPolicy, config.Retention, config.Name)
		require.Equal(t, jetstream.FileStorage, config.Storage, config.Name)
		require.Zero(t, config.MaxAge, config.Name)
	}
}

func TestProvisioningAndDismantlingCanBeRepeated(t *testing.T) {
	t.Parallel()
	conn := bustest.Start(t)
	log := bustest.Log(t, conn, bus.Changes)
	add(t, log, bus.Frames, small)
	require.NoError(t, conn.Provision(t.Context(), bustest.Pipe, 0))
	messages, _ := state(t, log)
	require.EqualValues(t, 1, messages)

	for range 2 {
		require.NoError(t, conn.Dismantle(t.Context(), bustest.Pipe))
	}
	require.Empty(t, streams(t, conn))
	_, err := conn.Log(t.Context(), bustest.Pipe, bus.Changes)
	require.True(t, fault.Is(err, fault.Lasting))
	require.ErrorContains(t, err, "delete the listener and apply it again")
}

func TestAFrozenReplicaCannotTouchALaterListenerOfTheSameName(t *testing.T) {
	t.Parallel()
	conn := bustest.Start(t)
	frozen, later := bustest.Log(t, conn, bus.Changes), bus.Pipe{Listener: bustest.Pipe.Listener, Instance: "later"}
	require.Error(t, conn.Provision(t.Context(), later, 0), "the pages of the first are still there")
	require.NoError(t, conn.Dismantle(t.Context(), bustest.Pipe))
	require.NoError(t, conn.Provision(t.Context(), later, 1000))

	_, err := frozen.Append(t.Context(), bus.Frames, bus.Fence{}, noise(t, small))
	require.Error(t, err)
	_, err = conn.Publish(t.Context(), bus.AfterStream(0), nats.NewMsg(page.Subject(later.Listener)))
	require.ErrorIs(t, err, bus.ErrFenced)
}

func TestSubjectsOfAnotherStreamAreRefused(t *testing.T) {
	t.Parallel()
	conn := bustest.Start(t)
	require.NoError(t, conn.AddSubjects(t.Context(), "orders", []string{"shop.>"}))
	require.NoError(t, conn.CheckSubjects(t.Context(), "orders", []string{"shop.>", "free.>"}))
	require.ErrorContains(t, conn.CheckSubjects(t.Context(), "users", []string{"shop.>"}), page.Stream("orders"))
}

func TestRecordsGoWithTheirPages(t *testing.T) {
	t.Parallel()
	conn := bustest.Start(t)
	records, err := conn.Records(t.Context(), bustest.Pipe)
	require.NoError(t, err)
	var refs []page.Ref
	for _, seq := range []uint64{9, 10, 10, 11} {
		ref, err := records.Put(t.Context(), seq, []byte(`{"a":1}`))
		require.NoError(t, err)
		refs = append(refs, ref)
	}
	kept, err := records.Sweep(t.Context(), func() (uint64, error) { return 10, nil }, 10)
	require.NoError(t, err)
	require.EqualValues(t, 2*refs[0].Bytes, kept, "that of an event without a page yet is not counted")

	objects, err := conn.JetStream.ObjectStore(t.Context(), refs[0].Bucket)
	require.NoError(t, err)
	_, err = objects.GetString(t.Context(), refs[0].Name)
	require.ErrorIs(t, err, jetstream.ErrObjectNotFound)
	for _, ref := range refs[1:] {
		text, err := objects.GetString(t.Context(), ref.Name)
		require.NoError(t, err)
		require.Equal(t, `{"a":1}`, text)
	}
}

func TestAMalformedURLIsExplainedWithoutItsPassword(t *testing.T) {
	_, err := bus.Connect(bus.Options{URL: "nats://me:hunter2@127.0.0.1:port"})
	require.ErrorContains(t, err, "is not a NATS URL")
	require.NotContains(t, err.Error(), "hunter2")
}
