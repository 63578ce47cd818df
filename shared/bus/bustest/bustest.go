// Package bustest gives a test a real NATS server of its own.
package bustest

import (
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/bus"
)

// Pipe names the streams that Start makes.
var Pipe = bus.Pipe{Listener: "orders", Instance: "test"}

// Start runs a server with NATS's default limits until the test ends, and connects to it.
func Start(t testing.TB) *bus.Conn {
	t.Helper()
	nats, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, JetStream: true, StoreDir: t.TempDir()})
	require.NoError(t, err)
	nats.Start()
	t.Cleanup(func() {
		nats.Shutdown()
		nats.WaitForShutdown()
	})
	require.True(t, nats.ReadyForConnections(Patience))
	conn, err := bus.Connect(bus.Options{URL: nats.ClientURL()})
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	require.NoError(t, conn.Provision(t.Context(), Pipe, 0))
	return conn
}

// Log opens one of Pipe's streams.
func Log(t testing.TB, conn *bus.Conn, stage bus.Stage) *bus.Log {
	t.Helper()
	log, err := conn.Log(t.Context(), Pipe, stage)
	require.NoError(t, err)
	return log
}
