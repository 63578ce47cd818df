package store_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/store"
)

func open(t *testing.T, limits ...server.JetStreamAccountLimits) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), connect(t, limits...))
	require.NoError(t, err)
	return s
}

func requireHeartbeatShows(t *testing.T, s *store.Store) {
	t.Helper()
	member := store.Member{Service: store.Reader, ID: "one", Declines: []string{strings.Repeat("x", 1000)}}
	require.NoError(t, s.Members.Post(t.Context(), member.Key(), member))
	require.NoError(t, s.Reports.Post(t.Context(), member.Key(), []store.Report{{Problem: strings.Repeat("x", 1000)}}))
	live, _, err := s.LiveMembers(t.Context())
	require.NoError(t, err)
	require.Equal(t, []store.Member{member}, live)
}

// Otherwise no one would take over from a dead batcher, whose trimming is what makes room.
func TestHeartbeatsGoOnWhenTheDiskStoreIsFull(t *testing.T) {
	s := open(t, server.JetStreamAccountLimits{MaxMemory: -1, MaxStore: 500, MaxStreams: -1, MaxConsumers: -1})
	var err error
	for i := 0; err == nil && i < 100; i++ {
		err = s.Connections.Put(t.Context(), strconv.Itoa(i), listener.Connection{URI: strings.Repeat("x", 100)})
	}
	require.True(t, fault.Is(err, fault.Full), "got %v", err)
	requireHeartbeatShows(t, s)
}

func TestHeartbeatsNeedNoMemoryStorage(t *testing.T) {
	requireHeartbeatShows(t, open(t, server.JetStreamAccountLimits{MaxMemory: 0, MaxStore: -1, MaxStreams: -1, MaxConsumers: -1}))
}

func TestNoOneIsAliveOnceNATSHasForgottenTheHeartbeats(t *testing.T) {
	s := open(t)
	requireHeartbeatShows(t, s)
	require.NoError(t, s.Conn.DeleteStreams(t.Context(), "KV_MONGOCDC_MEMBERS", "KV_MONGOCDC_STATUS"))
	live, now, err := s.LiveMembers(t.Context())
	require.NoError(t, err)
	require.Empty(t, live)
	require.NotZero(t, now)
	reports, err := s.Reports.Map(t.Context())
	require.NoError(t, err)
	require.Empty(t, reports)
}
