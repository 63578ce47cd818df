package console_test

import (
	"bufio"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

const (
	ok      = http.StatusOK
	done    = http.StatusNoContent
	refused = http.StatusUnprocessableEntity
	orders  = "/api/v1/listeners/orders"
)

func order(id int, status string) bson.D {
	return bson.D{{Key: "_id", Value: id}, {Key: "region", Value: "eu"}, {Key: "status", Value: status}, {Key: "card", Value: "4242"}}
}

func TestTheAPIDoesAllThatItsDocumentSays(t *testing.T) {
	t.Parallel()
	db, d := testbed.SharedMongo(t).NewDatabase(), testbed.Run(t, testbed.Options{})
	api := newContract(connect(t, d.Main))
	require.Equal(t, "3.1.0", api.call(ok, "GET /api/openapi.json", "").get("openapi").Str)
	db.Insert("orders", order(1, "paid"), order(2, "new"))

	reach := api.call(ok, "POST /api/v1/connections/test", fmt.Sprintf(`{"name": "shop", "uri": %q}`, db.URI()))
	require.Equal(t, "orders", reach.get("collections.0").Str)
	require.JSONEq(t, "[]", api.call(ok, "GET /api/v1/connections", "").text)

	file := fmt.Sprintf(`
connections: [{name: shop, uri: %q}]
listeners:
  - name: orders
    collections: orders
    where: {status: paid}
    pipeline: '[{$unset: "fullDocument.card"}]'
    traceKeyTemplate: '{{join "_" region _id}}'
    dataURITemplate: 'https://example.com/{{_id}}'
    maxWaitTime: 0s
    subscribers: [warehouse]`, db.URI())
	mistake := api.call(refused, "POST /api/v1/apply", file+"\n    pageSize: many")
	require.Equal(t, "pageSize", mistake.get("problems.0.key").Str)
	require.EqualValues(t, 12, mistake.get("problems.0.line").Int())
	require.Equal(t, "create", api.call(ok, "POST /api/v1/plan", file).get("listeners.0.action").Str)
	preview := api.call(ok, "POST /api/v1/preview", file).get("0.event")
	require.Equal(t, "eu_1", preview.Get("traceKey").Str, "the newer document is not paid")
	api.call(http.StatusNotFound, "GET "+orders, "")

	api.call(ok, "POST /api/v1/apply", file)
	stored := api.call(ok, "GET /api/v1/file?listener=orders", "").text
	require.Equal(t, "unchanged", api.call(ok, "POST /api/v1/apply", stored).get("listeners.0.action").Str)
	require.Equal(t, preview.Raw, api.call(ok, "POST /api/v1/preview", stored).get("0.event").Raw)
	require.Equal(t, "orders", api.call(ok, "GET /api/v1/connections/shop/collections", "").get("collections.0").Str)

	pages := d.NATS.SubscribeAs("orders", "warehouse")
	db.Delete("orders", 1)
	db.Insert("orders", order(1, "paid"), order(3, "paid"), order(4, "paid"))
	events := pages.Events(4)[1:]
	require.JSONEq(t, strings.Replace(preview.Raw, `"seq":1`, `"seq":2`, 1), string(events[0].Raw), "the preview is the real event")

	require.Equal(t, "[2]", api.call(ok, "GET "+orders+"/events?traceKey=eu_1", "").get("events.#.seq").Raw)
	require.Equal(t, "[]", api.call(ok, "GET "+orders+"/events?traceKey=eu_", "").get("events").Raw)
	checkTail(t, api, events[2])
	checkErrors(t, api, d, events)

	require.Equal(t, "warehouse", api.call(ok, "GET "+orders, "").get("subscribers.0.name").Str)
	require.Equal(t, "ok", api.call(ok, "GET "+orders+"/findings", "").get(`#(topic=="connection").severity`).Str)

	api.call(ok, "POST "+orders+"/snapshots", `{"collections": ["orders"], "filter": "{_id: 3}"}`)
	require.Equal(t, "eu_3", pages.Event().TraceKey)
	pages.Notice("snapshot_finished")
	api.call(refused, "POST "+orders+"/snapshots", `{"collections": ["other"]}`)

	api.call(done, "POST "+orders+"/pause", "")
	require.Equal(t, "paused", api.call(ok, "GET /api/v1/listeners", "").get("0.state").Str)
	job := api.call(ok, "POST "+orders+"/snapshots", `{}`).get("job").Raw
	api.call(ok, "GET "+orders, "")
	api.call(http.StatusBadRequest, "DELETE "+orders+"/snapshots?jobs=1", "")
	require.EqualValues(t, 1, api.call(ok, "DELETE "+orders+"/snapshots?job="+job, "").get("cancelled").Int())
	api.call(done, "POST "+orders+"/resume", "")

	epoch := api.call(ok, "GET "+orders+"/cursor", "").get("epoch").Int()
	api.call(http.StatusBadRequest, "POST "+orders+"/cursor/reset", `{"dry": true}`)
	require.NotEmpty(t, api.call(ok, "POST "+orders+"/cursor/reset", `{"dryRun": true}`).get("consequences").Array())
	api.call(ok, "POST "+orders+"/cursor/reset", `{}`)
	require.Equal(t, epoch+1, api.call(ok, "GET "+orders+"/cursor", "").get("epoch").Int())
	pages.Notice("gap")

	api.call(refused, "DELETE /api/v1/connections/shop", "")
	api.call(done, "DELETE "+orders, "")
	api.call(done, "DELETE /api/v1/connections/shop", "")
	require.JSONEq(t, "{}", api.call(ok, "GET /api/v1/file", "").text)
	api.requireAllUsed()
}

func checkTail(t *testing.T, api *contract, last testbed.Event) {
	route := "GET " + orders + "/tail?last=1"
	require.True(t, api.operation(route, ok).Get("responses.200.content.text/event-stream").Exists())
	response := api.open(route, "")
	defer func() { _ = response.Body.Close() }()
	lines := bufio.NewScanner(response.Body)
	for _, want := range []string{"event: event", "data: " + string(last.Raw)} {
		require.True(t, lines.Scan(), lines.Err())
		require.Equal(t, want, lines.Text())
	}
}

func checkErrors(t *testing.T, api *contract, d *testbed.Deployment, events []testbed.Event) {
	var ids []string
	for _, event := range events {
		ids = append(ids, report(t, d.NATS.Connect().Conn(), event, "no such region"))
	}
	listed := func(query string) (ids []string) {
		for _, id := range api.call(ok, "GET "+orders+"/errors?"+query, "").get("errors.#.id").Array() {
			ids = append(ids, id.Str)
		}
		return ids
	}
	require.ElementsMatch(t, ids, listed(""))
	require.Equal(t, ids[1:2], listed("traceKey=eu_3"))
	require.Empty(t, listed("list=retried"))
	api.call(refused, "GET "+orders+"/errors?list=closed", "")

	first := orders + "/errors/" + ids[0]
	require.Equal(t, "https://example.com/1", api.call(ok, "GET "+first, "").get("dataURI").Str)
	api.call(refused, "PUT "+first+"/record", `[]`)
	api.call(ok, "PUT "+first+"/record", `{"after": {"region": "us"}}`)
	require.EqualValues(t, 1, api.call(ok, "POST "+orders+"/errors/retry", fmt.Sprintf(`{"ids": [%q]}`, ids[0])).get("done").Int())
	require.Equal(t, ids[:1], listed("list=retried"))
	require.Equal(t, `"us"`, takeRetry(t, d).Field("after.region"))
	testbed.Eventually(t, "the retry to resolve its error", func() bool { return len(listed("")) == 2 })
	require.Equal(t, ids[:1], listed("list=retried"))

	api.call(refused, "POST "+orders+"/errors/resolve", `{}`)
	require.EqualValues(t, 2, api.call(ok, "POST "+orders+"/errors/resolve", `{"all": true}`).get("done").Int())
	require.ElementsMatch(t, ids, listed("list=resolved"))
}

func TestARecordIsFoundInAnOpenPageAndInOldOnes(t *testing.T) {
	t.Parallel()
	db, d := testbed.SharedMongo(t).NewDatabase(), testbed.Run(t, testbed.Options{})
	c := connect(t, d.Main)
	pages := d.Listen(db, "orders", "pageSize: 10", "maxWaitTime: 1h", "traceKeyTemplate: '{{region}}'")
	var documents []any
	for id := range 75 {
		documents = append(documents, order(id, "new"))
	}
	db.Insert("orders", documents...)
	pages.Events(70)

	var found answer
	testbed.Eventually(t, "the last event to be built", func() bool {
		found = c.expect(ok, "GET "+orders+"/events?traceKey=eu", "")
		return found.get("events.0.seq").Int() == 75
	})
	seen := map[int64]bool{}
	for searches := 1; ; searches++ {
		for _, seq := range found.get("events.#.seq").Array() {
			seen[seq.Int()] = true
		}
		if !found.get("older").Exists() {
			require.Greater(t, searches, 1)
			break
		}
		found = c.expect(ok, "GET "+orders+"/events?traceKey=eu&before="+found.get("older").Raw, "")
	}
	require.Len(t, seen, 75)
}
