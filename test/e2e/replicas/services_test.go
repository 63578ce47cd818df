package replicas_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

// hook is a webhook that notes how far it has come. A page may come again, but none may be passed over.
type hook struct {
	t    *testing.T
	mu   sync.Mutex
	last uint64
}

func (h *hook) ServeHTTP(_ http.ResponseWriter, request *http.Request) {
	var page testbed.Page
	if json.NewDecoder(request.Body).Decode(&page) != nil {
		return // its courier was killed half-way
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	assert.LessOrEqual(h.t, page.Page, h.last+1, "the webhook missed a page")
	h.last = max(h.last, page.Page)
}

// catchUp waits for all the pages that are in the listener's stream now.
func (h *hook) catchUp(d *testbed.Deployment, listener string) {
	h.t.Helper()
	stream, err := d.NATS.Connect().Stream(h.t.Context(), "MONGOCDC_PAGES_"+listener)
	require.NoError(h.t, err)
	testbed.Eventually(h.t, "the webhook to catch up", func() bool {
		h.mu.Lock()
		defer h.mu.Unlock()
		return h.last >= stream.CachedInfo().State.Msgs
	})
}

func TestBuildersBatchersAndCouriersHandOver(t *testing.T) {
	t.Parallel()
	webhook := &hook{t: t}
	server := httptest.NewServer(webhook)
	t.Cleanup(server.Close)
	db := testbed.SharedMongo(t).NewDatabase()
	d := testbed.RunServices(t, testbed.Options{}, testbed.Reader)
	kinds := []string{testbed.EnvelopeBuilder, testbed.Batcher, testbed.Courier}
	alive := map[string][]*testbed.Service{}
	for _, kind := range kinds {
		alive[kind] = []*testbed.Service{d.Start(kind), d.Start(kind), d.Start(kind)}
	}
	pages := d.Listen(db, "shop", "pageSize: 7", "maxWaitTime: 200ms", "webhook: {url: "+server.URL+"}")
	audit := db.StartWriter("orders", "customers").Audit(pages)

	// strike does something to the replica of each service that has the listener, and waits for events to flow again.
	strike := func(blow func(*testbed.Service)) (struck []*testbed.Service) {
		for _, kind := range kinds {
			struck = append(struck, waitOwner(t, d, "shop", alive[kind]...))
		}
		for _, owner := range struck {
			blow(owner)
			alive[owner.Kind] = without(alive[owner.Kind], owner)
		}
		audit.CatchUp()
		webhook.catchUp(d, "shop")
		return struck
	}
	audit.CatchUp()
	strike(func(replica *testbed.Service) { require.Zero(t, replica.Stop()) })
	for _, replica := range strike((*testbed.Service).Freeze) {
		replica.Thaw() // with a position, and perhaps a half-filled page, that are out of date
		alive[replica.Kind] = append(alive[replica.Kind], replica)
	}
	audit.CatchUp()
	strike((*testbed.Service).Kill)
	audit.Finish()
	webhook.catchUp(d, "shop")
}

func TestSnapshottersShareASnapshotAndHandOver(t *testing.T) {
	t.Parallel()
	// A server of its own, whose queries can be slowed down for as long as the test likes.
	db := testbed.StartMongo(t, testbed.MongoOptions{}).NewDatabase()
	const each = 200
	documents := make([]any, each)
	for i := range documents {
		documents[i] = bson.M{"_id": i}
	}
	for _, collection := range six {
		db.Insert(collection, documents...)
	}
	hurry := db.FailCommand(testbed.Failure{Commands: []string{"find"}, Delay: 500 * time.Millisecond})
	d := testbed.RunServices(t, testbed.Options{}, testbed.Reader, testbed.EnvelopeBuilder, testbed.Batcher)
	stopped, killed, frozen, last := d.Start(testbed.Snapshotter), d.Start(testbed.Snapshotter), d.Start(testbed.Snapshotter), d.Start(testbed.Snapshotter)
	pages := d.Listen(db, "shop", "properties: {snapshot.mode: initial, snapshot.fetch.size: 4}")
	waitFor := func(count int) {
		d.WaitStatus("shop", "have "+strconv.Itoa(count)+" snapshotters", func(status testbed.Status) bool {
			return len(working(t, status, testbed.Snapshotter)) == count
		})
	}

	waitFor(4)
	rows := pages.Events(24)
	require.Zero(t, stopped.Stop())
	killed.Kill()
	frozen.Freeze()
	require.Equal(t, last, waitOwner(t, d, "shop", last))
	rows = append(rows, pages.Events(24)...)
	frozen.Thaw()
	waitFor(2)
	hurry()

	finished := pages.Notice("snapshot_finished")
	require.True(t, finished.Complete)
	next := map[string]int{}
	for _, row := range append(rows, pages.Drain(db, "orders")...) {
		require.Equal(t, strconv.Itoa(next[row.NS]), string(row.Key), "row %d, of %s", row.Seq, row.NS)
		next[row.NS]++
	}
	for _, collection := range six {
		require.Equal(t, each, next[db.NS(collection)], collection)
	}
}
