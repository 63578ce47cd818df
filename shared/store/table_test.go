package store_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/store"
)

// connect starts a NATS server, whose one account has the given limits if there are any.
func connect(t *testing.T, limits ...server.JetStreamAccountLimits) *bus.Conn {
	t.Helper()
	nats, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, JetStream: true, StoreDir: t.TempDir()})
	require.NoError(t, err)
	nats.Start()
	t.Cleanup(func() { nats.Shutdown(); nats.WaitForShutdown() })
	require.True(t, nats.ReadyForConnections(time.Minute))
	for _, limit := range limits {
		require.NoError(t, nats.GlobalAccount().UpdateJetStreamLimits(map[string]server.JetStreamAccountLimits{"": limit}))
	}
	conn, err := bus.Connect(bus.Options{URL: nats.ClientURL()})
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func numbers(t *testing.T) (store.Table[int], store.Bucket) {
	t.Helper()
	kv, err := store.OpenBucket(t.Context(), connect(t), "NUMBERS", 0)
	require.NoError(t, err)
	return store.NewTable[int](kv, "n."), kv
}

func increment(n *int) error { *n++; return nil }

func TestSwapNeedsThePresentRevision(t *testing.T) {
	table, _ := numbers(t)
	swap := func(value int, revision uint64) (uint64, error) { return table.Swap(t.Context(), "a", value, revision) }
	first, err := swap(1, 0)
	require.NoError(t, err)
	_, err = swap(2, 0)
	require.ErrorIs(t, err, store.ErrConflict)
	second, err := swap(3, first)
	require.NoError(t, err)
	_, err = swap(4, first)
	require.ErrorIs(t, err, store.ErrConflict)
	entry, err := table.Get(t.Context(), "a")
	require.NoError(t, err)
	require.Equal(t, 3, entry.Value)

	require.NoError(t, table.Delete(t.Context(), "a"))
	_, err = swap(5, second)
	require.ErrorIs(t, err, store.ErrConflict, "a late writer must not bring a deleted key back")
	_, err = table.Change(t.Context(), "a", increment)
	require.ErrorIs(t, err, store.ErrNotFound)
	_, err = swap(6, 0)
	require.NoError(t, err)
}

func TestRivalChangesAllCount(t *testing.T) {
	table, _ := numbers(t)
	const rivals, each = 6, 20
	var running sync.WaitGroup
	for range rivals {
		running.Go(func() { assert.NoError(t, table.Put(t.Context(), "a", 0)) })
	}
	running.Wait()
	for range rivals {
		running.Go(func() {
			for range each {
				_, err := table.Change(t.Context(), "a", increment)
				assert.NoError(t, err)
			}
		})
	}
	running.Wait()
	entry, err := table.Get(t.Context(), "a")
	require.NoError(t, err)
	require.Equal(t, rivals*each, entry.Value)
}

func TestAnEditThatDeclinesWritesNothing(t *testing.T) {
	table, _ := numbers(t)
	revision, err := table.Swap(t.Context(), "a", 1, 0)
	require.NoError(t, err)
	value, err := table.Change(t.Context(), "a", func(*int) error { return store.ErrUnchanged })
	require.NoError(t, err)
	require.Equal(t, 1, value)
	_, err = table.Change(t.Context(), "a", func(n *int) error { *n = 2; return assert.AnError })
	require.ErrorIs(t, err, assert.AnError)
	entry, err := table.Get(t.Context(), "a")
	require.NoError(t, err)
	require.Equal(t, revision, entry.Revision)
}

func TestANewerFormatIsRefusedAndLeftUntouched(t *testing.T) {
	table, kv := numbers(t)
	for _, newer := range []string{`{"version":2,"value":7}`, `{"value":{"now":"an object"},"version":2}`} {
		revision, err := kv.PutString(t.Context(), "n.a", newer)
		require.NoError(t, err)
		_, getting := table.Get(t.Context(), "a")
		_, listing := table.List(t.Context())
		_, changing := table.Change(t.Context(), "a", increment)
		for _, err := range []error{getting, listing, changing, table.Put(t.Context(), "a", 1)} {
			require.ErrorIs(t, err, store.ErrNewerFormat)
			require.EqualError(t, err, "cannot read n.a in NUMBERS: it has format 2, and this mongocdc reads up to 1; upgrade mongocdc")
			require.True(t, fault.Is(err, fault.Lasting))
		}
		entry, err := kv.Get(t.Context(), "n.a")
		require.NoError(t, err)
		require.Equal(t, revision, entry.Revision())
	}
}

func TestAForeignValueIsRefusedButCanBeReplaced(t *testing.T) {
	table, kv := numbers(t)
	for _, foreign := range []string{"", "not JSON", `{"value":7}`} {
		_, err := kv.PutString(t.Context(), "n.a", foreign)
		require.NoError(t, err)
		_, err = table.Get(t.Context(), "a")
		require.ErrorContains(t, err, "cannot read n.a in NUMBERS")
		require.NoError(t, table.Put(t.Context(), "a", 1))
	}
}

func TestListHasTheTablesOwnLiveKeysInOrder(t *testing.T) {
	table, kv := numbers(t)
	for i, key := range []string{"c", "a", "b", "a"} {
		require.NoError(t, table.Put(t.Context(), key, i))
	}
	require.NoError(t, table.Delete(t.Context(), "b"))
	require.NoError(t, store.NewTable[string](kv, "other.").Put(t.Context(), "d", "text"))
	entries, err := table.List(t.Context())
	require.NoError(t, err)
	require.Len(t, entries, 2)
	require.Equal(t, []string{"a", "c"}, []string{entries[0].Key, entries[1].Key})
	require.Equal(t, []int{3, 0}, []int{entries[0].Value, entries[1].Value})
}

func TestWatchGivesPresentValuesAndThenChanges(t *testing.T) {
	table, _ := numbers(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	require.NoError(t, table.Put(ctx, "a", 1))
	var seen []string
	err := table.Watch(ctx, func(u store.Update[int]) error {
		if seen = append(seen, u.Key); u.Deleted {
			return assert.AnError
		}
		return nil
	}, func() error {
		seen = append(seen, "loaded")
		return errors.Join(table.Put(ctx, "b", 2), table.Delete(ctx, "a"))
	})
	require.ErrorIs(t, err, assert.AnError)
	require.Equal(t, []string{"a", "loaded", "b", "a"}, seen)
}

func TestListMissesNoKeyThatIsBeingRewritten(t *testing.T) {
	kv, err := store.OpenBucket(t.Context(), connect(t), "HEARTBEATS", time.Hour)
	require.NoError(t, err)
	table, keys := store.NewTable[int](kv, ""), []string{"a", "b", "c", "d", "e"}
	for _, key := range keys {
		require.NoError(t, table.Put(t.Context(), key, 0))
	}
	for round := range 300 {
		var writers sync.WaitGroup
		for _, key := range keys {
			writers.Go(func() { assert.NoError(t, table.Put(t.Context(), key, round)) })
		}
		entries, err := table.List(t.Context())
		writers.Wait()
		require.NoError(t, err)
		require.Len(t, entries, len(keys))
	}
}
