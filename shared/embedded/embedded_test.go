package embedded_test

import (
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/bus/bustest"
	"github.com/mongocdc/mongocdc/shared/embedded"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/page"
)

const anyPort = "127.0.0.1:0"

func start(t *testing.T, o embedded.Options) *embedded.Server {
	t.Helper()
	server, err := embedded.Start(o)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Stop()) })
	return server
}

func connect(t *testing.T, o bus.Options) *bus.Conn {
	t.Helper()
	conn, err := bus.Connect(o)
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func TestAFolderServesOneServerAtATimeAndKeepsItsData(t *testing.T) {
	t.Parallel()
	options := embedded.Options{Data: t.TempDir(), Listen: anyPort}
	first := start(t, options)
	conn := connect(t, bus.Options{URL: first.URL()})
	require.Equal(t, page.MaxBytes, conn.MaxPage(), "a full page fits in a message")
	require.NoError(t, conn.Provision(t.Context(), bustest.Pipe, 0))
	span, err := bus.AppendHeader(t.Context(), bustest.Log(t, conn, bus.Events), bus.Frames, bus.Fence{}, frame.Events{Settings: 7})
	require.NoError(t, err)

	_, err = embedded.Start(options)
	require.ErrorContains(t, err, "another mongocdc is using "+options.Data)

	linked, cancel := conn.WhileConnected(t.Context())
	defer cancel()
	require.NoError(t, first.Stop())
	<-linked.Done()
	conn.Close()
	conn = connect(t, bus.Options{URL: start(t, options).URL()})
	last, err := bustest.Log(t, conn, bus.Events).Last(t.Context(), bus.Frames)
	require.NoError(t, err)
	require.Equal(t, span, last.Span)
}

func TestATakenPortIsExplainedAndFreesTheFolder(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", anyPort)
	require.NoError(t, err)
	defer func() { require.NoError(t, taken.Close()) }()
	folder := t.TempDir()
	_, err = embedded.Start(embedded.Options{Data: folder, Listen: taken.Addr().String()})
	require.ErrorContains(t, err, "choose another --nats-listen")
	start(t, embedded.Options{Data: folder, Listen: anyPort})
}

func TestAnAddressThatIsOpenOrMalformedIsRefused(t *testing.T) {
	for _, c := range []struct {
		embedded.Options
		says string
	}{
		{embedded.Options{Listen: "0.0.0.0:0"}, "open to other machines"},
		{embedded.Options{Listen: ":0"}, "open to other machines"},
		{embedded.Options{Listen: "[::]:0", User: "me"}, "open to other machines"},
		{embedded.Options{Listen: "4222"}, "is not an address"},
		{embedded.Options{Listen: "localhost:nats"}, "is not an address"},
	} {
		c.Data = t.TempDir()
		_, err := embedded.Start(c.Options)
		require.ErrorContains(t, err, c.says, c.Listen)
	}
}

func TestCredentialsAreRequiredOnceSet(t *testing.T) {
	t.Parallel()
	url := start(t, embedded.Options{Data: t.TempDir(), Listen: anyPort, User: "me", Password: "right"}).URL()
	connect(t, bus.Options{URL: url, User: "me", Password: "right"})
	for _, refused := range []string{url, strings.Replace(url, "://", "://me:hunter2@", 1)} {
		_, err := bus.Connect(bus.Options{URL: refused})
		require.ErrorContains(t, err, "refused the credentials")
		require.NotContains(t, err.Error(), "hunter2")
	}
}
