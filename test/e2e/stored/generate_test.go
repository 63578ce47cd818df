//go:build fixture

package stored

import (
	"archive/zip"
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/testbed"
)

var name = flag.String("name", "", "the new archive's name, without .zip")

// Pages age in a second, so that an archive is as aged on its first day as in any later year.
const listeners = `
connections:
  - {name: shop, uri: "${MONGODB_URI}"}
listeners:
  - name: orders
    collections: orders
    where: {note: {$exists: true}}
    traceKeyTemplate: 'order_{{_id}}'
    maxWaitTime: 0s
    subscribers: [warehouse]
    retention: {age: 1s}
  - name: products
    collections: products
    properties: {snapshot.mode: initial, snapshot.fetch.size: 2}
    maxWaitTime: 0s
    retention: {age: 1s}
`

// TestGenerate stops the services from the last to the first, and leaves work waiting for each.
func TestGenerate(t *testing.T) {
	require.NotEmpty(t, *name, "pass -name")
	db := startShop(t, 0)
	nats := testbed.StartNATSWith(t, testbed.WriteFile(t, "nats.conf", "jetstream {}\nmax_payload: 8MB"), nil)
	d := testbed.RunServices(t, testbed.Options{NATS: nats, Env: []string{"MONGODB_URI=" + db.URI()}})
	js := nats.Connect()

	const unauthorized = 13
	db.FailCommand(testbed.Failure{Commands: []string{"replSetGetConfig"}, ErrorCode: unauthorized})
	d.Apply(listeners)
	reader, builder, batcher := d.Start(testbed.Reader), d.Start(testbed.EnvelopeBuilder), d.Start(testbed.Batcher)
	courier := d.Start(testbed.Courier)

	t.Log("order 1 is acknowledged, with an open error, and order 2 waits in a page")
	db.Insert("orders", order(1))
	report := fmt.Sprintf(`{"subscriber": "warehouse", "event": %s, "message": "unknown SKU", "code": "422"}`,
		nats.Subscribe("orders").Event().Raw)
	testbed.Ask(t, js.Conn(), "orders", report)
	nats.SubscribeAs("orders", "warehouse").Event()
	db.Insert("orders", order(2))
	lastSeq := func(prefix string) uint64 { return stream(t, js, prefix).CachedInfo().State.LastSeq }
	testbed.Eventually(t, "page 2", func() bool { return lastSeq("MONGOCDC_PAGES_orders") == 2 })
	courier.Stop()

	t.Log("the snapshot has rows in pages, in EVENTS and in ROWS")
	db.FailCommand(testbed.Failure{Commands: []string{"find"}, Delay: 500 * time.Millisecond})
	snapshotter := d.Start(testbed.Snapshotter)
	nats.Subscribe("products").Events(4)
	awaitMore := func(prefix string) {
		before := lastSeq(prefix)
		testbed.Eventually(t, prefix+" to grow", func() bool { return lastSeq(prefix) >= before+2 })
	}
	frames := func(prefix string) *testbed.Feed { return nats.Feed(stream(t, js, prefix).CachedInfo().Config.Name) }
	batcher.Stop()
	awaitMore("MONGOCDC_EVENTS_products")

	t.Log("order 3 waits in EVENTS, and orders 4 and 5 in CHANGES")
	db.Insert("orders", order(3))
	awaitFrame(t, frames("MONGOCDC_EVENTS_orders"), isCompressed)
	builder.Stop()
	awaitMore("MONGOCDC_ROWS_products")
	snapshotter.Stop()
	changes := frames("MONGOCDC_CHANGES_orders")
	db.Insert("orders", order(4))
	awaitFrame(t, changes, isCompressed)
	db.Insert("orders", order(5))
	awaitFrame(t, changes, func(frame jetstream.Msg) bool { return bytes.Contains(frame.Data(), []byte("order 5.")) })
	reader.Stop()
	require.Contains(t, d.MustCLI("cursor", "show", "products").Stdout, "snapshot due")

	process := nats.Servers[0]
	process.Stop()
	file, err := os.OpenFile(filepath.Join("testdata", *name+".zip"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	require.NoError(t, err)
	archive := zip.NewWriter(file)
	require.NoError(t, archive.AddFS(os.DirFS(process.Args[slices.Index(process.Args, "--store_dir")+1])))
	require.NoError(t, archive.Close())
	require.NoError(t, file.Close())
}

func awaitFrame(t *testing.T, frames *testbed.Feed, wanted func(jetstream.Msg) bool) {
	for {
		frame, err := frames.Next(testbed.Patience)
		require.NoError(t, err)
		if wanted(frame) {
			return
		}
	}
}

func isCompressed(frame jetstream.Msg) bool { return frame.Headers().Get("Mongocdc-Packed") != "" }
