package manual

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/testbed"
)

var instance = regexp.MustCompile(`"instance":"\w+"`)

// The lines run as they are written, but for the ports.
func TestQuickStart(t *testing.T) {
	t.Parallel()
	readme := readPage(t, "README.md")
	steps := strings.Split(strings.TrimSpace(readme.blocks["sh"][1]), "\n")
	require.Len(t, steps, 4)
	install, export, run, tail := steps[0], steps[1], steps[2], steps[3]

	server := testbed.SharedMongo(t)
	export = strings.Replace(export, "//localhost/", "//"+server.Servers[0].Address+"/", 1)
	require.NotEqual(t, steps[1], export)
	var shown testbed.Page
	require.NoError(t, json.Unmarshal([]byte(readme.blocks["json"][0]), &shown))
	shop := server.Database("shop")

	bin, natsAddress, httpAddress := t.TempDir(), testbed.FreeAddress(t), testbed.FreeAddress(t)
	testbed.Binary(t) // compiles what the install links, however long that takes
	checkout := terminal{t, testbed.Root(t), []string{"GOBIN=" + bin}}
	checkout.run(install)
	shell := newTerminal(t, bin, "MONGOCDC_NATS="+natsAddress, "MONGOCDC_NATS_LISTEN="+natsAddress, "MONGOCDC_HTTP="+httpAddress)
	shell.write("listeners.yaml", readme.blocks["yaml"][0])
	running := shell.start(export + "\nexec " + run)
	testbed.Eventually(t, "the console", func() bool { return strings.Contains(running.Output(), "the console is up") })
	console, err := http.Get("http://" + httpAddress)
	require.NoError(t, err)
	require.NoError(t, console.Body.Close())
	require.Equal(t, http.StatusOK, console.StatusCode)

	conn, err := nats.Connect(natsAddress)
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	require.NoError(t, err)
	warehouse, err := js.Consumer(t.Context(), "MONGOCDC_PAGES_orders", "warehouse")
	require.NoError(t, err)
	nextPage := func() string {
		message, err := warehouse.Next(jetstream.FetchMaxWait(testbed.Patience))
		require.NoError(t, err)
		require.NoError(t, message.Ack())
		return string(message.Data())
	}
	require.Contains(t, nextPage(), "snapshot_started")
	require.Contains(t, nextPage(), "snapshot_finished")
	shop.Insert("orders", testbed.Document(shown.Events[0].Field("after")))
	require.JSONEq(t, readme.blocks["json"][0], instance.ReplaceAllString(nextPage(), `"instance":"`+shown.Instance+`"`))

	tailing := shell.start("exec " + tail)
	testbed.Eventually(t, "tail to show a change", func() bool {
		shop.Insert("orders", testbed.Document(`{"status": "tailed"}`))
		return strings.Contains(tailing.Output(), "tailed")
	})
	require.Zero(t, running.Stop())
}
