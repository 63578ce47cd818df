package fleet_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/embedded"
	"github.com/mongocdc/mongocdc/shared/fleet"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/store"
)

// yard runs nodes whose work is only to be counted. On the node "slow", a task that is told to stop lingers until
// the test ends.
type yard struct {
	t     *testing.T
	store *store.Store
	nodes sync.WaitGroup

	mu    sync.Mutex
	tasks map[string]int // by node, of those that have not been told to stop
}

func newYard(t *testing.T, listeners int) *yard {
	t.Helper()
	server, err := embedded.Start(embedded.Options{Data: t.TempDir(), Listen: "127.0.0.1:0"})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Stop()) })
	conn, err := bus.Connect(bus.Options{URL: server.URL()})
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	y := &yard{t: t, tasks: map[string]int{}}
	t.Cleanup(y.nodes.Wait)
	y.store, err = store.Open(t.Context(), conn)
	require.NoError(t, err)

	file, err := listener.Parse([]byte("{connections: [{name: shop, uri: 'mongodb://127.0.0.1/shop'}], listeners: [{name: any, connection: shop}]}"))
	require.NoError(t, err)
	require.NoError(t, y.store.Connections.Put(t.Context(), "shop", file.Connections[0]))
	for i := range listeners {
		l := store.Listener{Spec: file.Listeners[0], Database: "shop", Instance: "x", Phase: store.Live}
		l.Spec.Name = fmt.Sprint("listener", i)
		require.NoError(t, y.store.Cursors.Put(t.Context(), l.Key(), cursor.Cursor{}))
		require.NoError(t, y.store.Listeners.Put(t.Context(), l.Spec.Name, l))
	}
	return y
}

func (y *yard) start(id string) (stop func()) {
	count := func(change int) {
		y.mu.Lock()
		defer y.mu.Unlock()
		y.tasks[id] += change
	}
	work := func(ctx context.Context, task *fleet.Task) error {
		task.Working()
		count(1)
		<-ctx.Done()
		count(-1)
		if id == "slow" {
			<-y.t.Context().Done()
		}
		return ctx.Err()
	}
	ctx, stop := context.WithCancel(y.t.Context())
	y.nodes.Go(func() {
		fleet.NewNode(y.store.Conn, id, fleet.Service{Name: store.Batcher, Deal: fleet.DealListeners, Work: work}).Run(ctx)
	})
	return stop
}

func (y *yard) eventually(what string, condition func() bool) {
	y.t.Helper()
	require.Eventually(y.t, condition, time.Minute, 10*time.Millisecond, what)
}

func (y *yard) waitFor(id string, tasks int) {
	y.t.Helper()
	y.eventually(fmt.Sprintf("%s has %d tasks", id, tasks), func() bool {
		y.mu.Lock()
		defer y.mu.Unlock()
		return y.tasks[id] == tasks
	})
}

func TestAStoppingReplicaSaysSoBeforeItsTasksHaveEnded(t *testing.T) {
	t.Parallel()
	y := newYard(t, 4)
	y.start("quick")
	y.waitFor("quick", 4)
	stop := y.start("slow")
	y.waitFor("quick", 2)
	y.waitFor("slow", 2)

	stop()
	y.waitFor("quick", 4)
	_, err := y.store.Members.Get(t.Context(), store.Member{Service: store.Batcher, ID: "slow"}.Key())
	require.ErrorIs(t, err, store.ErrNotFound, "it was only timed out")
}

func TestReplicasFindEachOtherAgainWhenTheirBucketGoes(t *testing.T) {
	t.Parallel()
	y := newYard(t, 4)
	y.start("first")
	y.waitFor("first", 4)
	require.NoError(t, y.store.Conn.DeleteStreams(t.Context(), "KV_MONGOCDC_MEMBERS"))
	y.eventually("a new heartbeat", func() bool {
		live, _, err := y.store.LiveMembers(t.Context())
		return err == nil && len(live) == 1
	})
	y.start("second")
	y.waitFor("second", 2)
	y.waitFor("first", 2)
}

func TestIdleListenersCauseNoWritesButTheHeartbeat(t *testing.T) {
	t.Parallel()
	const listeners = 20
	y := newYard(t, listeners)
	y.start("only")
	key := store.Member{Service: store.Batcher, ID: "only"}.Key()
	var reported store.Entry[[]store.Report]
	y.eventually("every listener is reported working", func() bool {
		reported, _ = y.store.Reports.Get(t.Context(), key)
		working := 0
		for _, report := range reported.Value {
			if report.Working {
				working++
			}
		}
		return working == listeners
	})
	y.eventually("more heartbeats", func() bool {
		member, err := y.store.Members.Get(t.Context(), key)
		return err == nil && member.Written.Sub(reported.Written) > 2*store.HeartbeatInterval
	})
	latest, err := y.store.Reports.Get(t.Context(), key)
	require.NoError(t, err)
	require.Equal(t, reported.Revision, latest.Revision)
}
