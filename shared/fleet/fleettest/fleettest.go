// Package fleettest runs one service by itself, on a real NATS server and without MongoDB.
package fleettest

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/bus/bustest"
	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/fleet"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/store"
)

// Rig is a live listener with bustest's streams. The test stands in for the services on either side.
type Rig struct {
	*testing.T
	Store    *store.Store
	Listener store.Listener
	Cursor   cursor.Cursor
	service  fleet.Service
}

// New stores a listener as `apply` would, with its cursor at start.
func New(t *testing.T, service fleet.Service, spec listener.Listener, start cursor.Token) *Rig {
	t.Helper()
	ctx := t.Context()
	s, err := store.Open(ctx, bustest.Start(t))
	require.NoError(t, err)
	spec.Name, spec.Connection = bustest.Pipe.Listener, "shop"
	config, err := listener.Compile(spec, "shop")
	require.NoError(t, err)
	l := store.Listener{Spec: config.Listener, Database: "shop", Instance: bustest.Pipe.Instance, Phase: store.Live, Generation: 1}
	r := &Rig{T: t, Store: s, Listener: l, service: service}
	r.Cursor.Align(l.Generation, nil)
	r.Cursor.Place(start, cursor.Cluster{}, "", nil)
	require.NoError(t, s.Connections.Put(ctx, spec.Connection, listener.Connection{Name: spec.Connection}))
	require.NoError(t, s.Cursors.Put(ctx, l.Key(), r.Cursor))
	require.NoError(t, s.Batches.Put(ctx, l.Key(), store.Batched{Frame: 1}))
	require.NoError(t, s.Listeners.Put(ctx, spec.Name, l))

	// Every replica takes the listener for its own, as one that was given up for dead does.
	r.service.Deal = func(fleet.View) map[string]fleet.Share { return map[string]fleet.Share{l.Key(): {Lead: true}} }
	return r
}

// Replica is a running replica of the service.
type Replica struct {
	rig  *Rig
	node *fleet.Node
	// Stop waits for the replica to end.
	Stop func()
}

// Start runs one more replica, until it is stopped or the test ends.
func (r *Rig) Start() Replica {
	ctx, cancel := context.WithCancel(r.Context())
	node, running := fleet.NewNode(r.Store.Conn, fleet.NewID(), r.service), new(sync.WaitGroup)
	running.Go(func() { node.Run(ctx) })
	r.Cleanup(running.Wait)
	return Replica{r, node, func() {
		cancel()
		running.Wait()
	}}
}

// Await returns the replica's first report that meets a condition.
func (r Replica) Await(condition func(store.Report) bool) (report store.Report) {
	r.rig.Helper()
	require.Eventually(r.rig, func() bool {
		for _, report = range r.node.Reports()[r.rig.service.Name] {
			return condition(report)
		}
		return false
	}, bustest.Patience, time.Millisecond)
	return report
}

// Working is a condition for Await.
func Working(report store.Report) bool { return report.Working }

// Troubled is a condition for Await.
func Troubled(report store.Report) bool { return report.Problem != "" }
