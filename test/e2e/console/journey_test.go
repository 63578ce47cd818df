//go:build browser

package console_test

import (
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

const markup = "<i>as text</i>"

func TestBrowserFromAnEmptyConsoleToARepairedError(t *testing.T) {
	t.Parallel()
	db, d := testbed.SharedMongo(t).NewDatabase(), testbed.Run(t, testbed.Options{})
	db.Insert("orders", order(1, "paid"))
	b := openBrowser(t, connect(t, d.Main).base)

	b.press("a", "Add a connection")
	b.fill("#connection-name", "shop")
	b.fill("#connection-uri", "localhost")
	b.press("button", "Test")
	b.see("#connection-uri-says", "mongodb://")
	b.fill("#connection-uri", db.URI())
	b.press("button", "Test")
	b.see("#connection-result", "answers")
	b.press("button", "Save")

	b.fill("#f-name", "orders")
	b.press("#collection-suggestions .chip", "orders")
	b.fill(`[list="values-snapshot.mode"]`, "when_needed")
	b.fill("#f-fields", "after, -after.card")
	b.fill("#f-maxWaitTime", "5")
	b.see("#says-maxWaitTime", "5s")
	b.press("button", "Review and save")
	b.see("#f-maxWaitTime:focus[aria-invalid]", "")
	b.fill("#f-maxWaitTime", "0s")
	b.fill("#f-dataURITemplate", "https://example.com/{{_id}}")
	b.fill("#f-traceKeyTemplate", `{{join "_" region _id}}`)
	b.see("#preview", "eu_1")
	b.see("#preview a", "https://example.com/1")
	require.False(t, b.holds(matching("#preview", "4242")+".length > 0"), "the card is left out")
	b.press("summary", "Advanced")
	b.press("button", "Add a subscriber")
	b.keys("warehouse")
	b.press("button", "Review and save")
	b.see("#review", "snapshotted first")
	b.see("#review pre", "snapshot.mode: when_needed")
	b.press("#review button", "Save")

	b.see("#listener-heading .badge", "streaming")
	b.see("#listener-body td", db.NS("orders"))
	b.see("#findings", "passed")
	b.press(".tabs a", "Events")
	b.see("#tail", "eu_1")
	db.Insert("orders", bson.M{"_id": 2, "region": "mars", "note": markup}, order(3, "new"), order(4, "new"))
	b.see("#tail", markup)

	events, conn := d.NATS.SubscribeAs("orders", "warehouse").Events(4), d.NATS.Connect().Conn()
	report(t, conn, events[1], "no such region "+markup)
	b.see(".tabs .tally", "1")
	b.fill("[type=search]", "mars_2"+kb.Enter)
	b.see("h2", "1 event")
	b.press(".callout a", markup)
	b.see(`#error-facts a[href="https://example.com/2"]`, "")
	b.fill("#record", `{"after": `)
	b.press("button", "Save and retry")
	b.see("[data-failure]", "not JSON")
	b.fill("#record", `{"after": {"_id": 2, "region": "eu"}}`)
	b.press("button", "Save and retry")
	b.see("#error-facts .badge", "retrying")
	require.JSONEq(t, `{"after": {"_id": 2, "region": "eu"}}`, string(takeRetry(t, d).Record))
	b.see("#error-facts", "by a retry")

	// A tick stays with its error while the list changes round it.
	b.press(".tabs a", "Errors")
	b.see("#error-list", "No open errors")
	third := report(t, conn, events[2], "third")
	report(t, conn, events[3], "fourth")
	b.tabTo(`[aria-label$="eu_4"]`, "")
	b.keys(" ")
	d.MustCLI("errors", "resolve", "orders", third)
	report(t, conn, events[0], "first")
	b.see("#error-list", "first")
	b.see(`[aria-label$="eu_4"]:checked:focus`, "")
	b.press("#error-list button", "Resolve")
	b.see("#toast", "Resolved 1 error")
	b.press("button", "All 1")
	b.press("button", "Retry all")
	require.Equal(t, "eu_1", takeRetry(t, d).TraceKey)
	b.press(".segments a", "Resolved")
	b.see("#error-list", "fourth")
}

func TestBrowserSignsInAndRunsAListener(t *testing.T) {
	t.Parallel()
	const token = "a-token-for-this-test-only"
	db := testbed.SharedMongo(t).NewDatabase()
	d := testbed.Run(t, testbed.Options{Env: []string{"MONGOCDC_HTTP_TOKEN=" + token, "MONGO_POOL=1"}})
	db.Insert("orders", order(1, "paid"))
	pages := d.Listen(db, "orders")
	b := openBrowser(t, connect(t, d.Main).base)

	b.fill("#token", "wrong"+kb.Enter)
	b.see("[data-failure]", "not this console's token")
	b.fill("#token", token+kb.Enter)
	b.press("tbody a", "orders")

	b.press("button", "Pause")
	b.see("#listener-heading .badge", "paused")
	b.press("button", "Backfill")
	b.press("button", "Start the backfill")
	b.press("button", "Call off")
	b.see("#toast", "Called off 1 snapshot")
	b.press("button", "Resume")
	b.press("button", "Backfill")
	b.fill("#backfill-collections", "other"+kb.Enter)
	b.see("#backfill [data-failure]", "no collection")
	b.fill("#backfill-collections", "orders"+kb.Enter)
	require.Equal(t, "r", pages.Event().Op)

	b.press("button", "Reset cursor")
	b.press("button", "See what follows")
	b.see("#reset-review", "gap notice")
	b.press("#reset-review button", "Reset")
	pages.Notice("gap")

	// A connection that is made inside the form is chosen there, and what was typed stays.
	b.press(".tabs a", "Settings")
	b.fill("#f-pageSize", "7")
	b.press("button", "New…")
	b.fill("#connection-name", "second")
	b.fill("#connection-uri", db.URI()+"&minPoolSize=${MONGO_POOL}"+kb.Enter)
	b.see("[name=consent]:focus", "")
	b.keys(" ")
	b.press("#new-connection button", "Save")
	b.see("#toast", "second")
	b.press("button", "Review and save")
	b.see("#review", "Changes connection, pageSize.")
	b.press("#review button", "Save")
	b.see("#toast", "Saved orders")
	require.Contains(t, d.MustCLI("get", "orders").Stdout, "connection: second")

	b.press("button", "Delete")
	b.fill("#delete-confirm", "orders"+kb.Enter)
	b.see("h1", "Listen to MongoDB")
	b.press("button", "Sign out")
	b.see("h1", "Sign in")
}
