package subscribing_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestAnErrorIsEditedAndRetriedUntilItSucceeds(t *testing.T) {
	t.Parallel()
	s := openShop(t, testbed.Options{}, "subscribers: [{name: warehouse}, {name: billing}]",
		"traceKeyTemplate: 'order_{{_id}}'", "dataURITemplate: 'https://admin.example/{{_id}}'")
	s.insert(7)
	p := s.page()
	id := s.reportAs("warehouse", p.Events[0], "E1")
	require.Equal(t, id, s.reportAs("warehouse", p.Events[0], "again"))
	p.ack()

	require.Equal(t, []string{id}, s.list().ids())
	e := s.show(id)
	require.JSONEq(t, `{"after": {"_id": 7, "v": 1}}`, string(e.Record))
	e.Record = nil
	require.Equal(t, failure{
		ID: id, State: "open", Subscriber: "warehouse", Seq: 1, Message: "failed with E1", Code: "E1",
		TraceKey: "order_7", DataURI: "https://admin.example/7",
	}, e)
	require.Contains(t, s.must("list"), "order_7")
	require.Contains(t, s.must("show", id), "https://admin.example/7")

	s.must("retry", id)
	retry := s.retry()
	require.Equal(t, "mongocdc.retries.orders.warehouse", retry.message.Subject())
	require.Equal(t, id, retry.Events[0].RetryOf)
	require.Zero(t, s.consumer(retriesStream, "billing").CachedInfo().NumPending)
	require.Equal(t, id, s.reportAs("warehouse", retry.Events[0], "E2"))
	retry.ack()
	testbed.Eventually(t, "the retry to be dealt with", func() bool { return s.stream(retriesStream).State.Msgs == 0 })
	require.Equal(t, []string{id}, s.list().ids())
	require.Equal(t, []string{id}, s.list("--code", "E2").ids())
	require.Equal(t, "open", s.show(id).State)

	s.refused("not JSON", "edit", id, "--file", testbed.WriteFile(t, "record.json", `{"after": `))
	require.Zero(t, s.CLIWithInput(`{"after": {"_id": 7, "v": "<2>"}}`, "errors", "edit", "orders", id).ExitCode)
	s.must("retry", "--all")
	retry = s.retry()
	require.Equal(t, `"<2>"`, retry.Events[0].Field("after.v"))
	require.Equal(t, "retrying", s.show(id).State)
	retry.ack()
	require.Equal(t, "retry", s.await(id, resolved).ResolvedBy)
	require.Empty(t, s.list().Errors)
	require.Equal(t, []string{id}, s.list("--resolved").ids())
	s.refused("already resolved", "retry", id)
}

func TestListingFiltersAndResolving(t *testing.T) {
	t.Parallel()
	s := openShop(t, testbed.Options{}, warehouse)
	s.insert(1, 2, 3, 4)
	s.db.Insert("orders", bson.M{"_id": "a.b *>"})
	ids := s.fail(5)
	s.db.Insert("carts", bson.M{"_id": 1})
	other := s.reportAs("billing", s.page().Events[0], "E2")

	require.Equal(t, []string{ids[4]}, s.list("--trace-key", "a.b *>").ids())
	require.Equal(t, []string{other, ids[0]}, s.list("--trace-key", "1").ids())
	require.Equal(t, []string{other}, s.list("--ns", s.db.NS("carts")).ids())
	require.Equal(t, ids, s.list("--subscriber", "warehouse", "--since", "7d").ids())
	require.Empty(t, s.list("--subscriber", "billing", "--code", "E1").Errors)
	first := s.list("--limit", "4")
	require.Equal(t, ids[:4], first.ids())
	require.Equal(t, 2, first.More)
	require.Equal(t, []string{other, ids[4]}, s.list("--after", fmt.Sprint(first.Next)).ids())

	s.refused("--all", "resolve")
	s.refused("empty", "resolve", "--all", "--code", "")
	s.refused("warehouse-99", "resolve", ids[0], "warehouse-99")
	require.Equal(t, "user", s.show(ids[0]).ResolvedBy)
	s.must("resolve", "--all", "--code", "E1")
	require.Equal(t, []string{other}, s.list().ids())
	require.Equal(t, ids, s.list("--resolved").ids())

	instance := s.NATS.Subscribe("orders").NextPage().Instance
	require.Zero(t, s.stream("MONGOCDC_ERRORS_orders_"+instance).Config.MaxAge)
	require.Equal(t, 30*24*time.Hour, s.stream("MONGOCDC_RESOLVED_orders_"+instance).Config.MaxAge)
	s.MustCLI("delete", "orders", "--yes")
	for name := range s.js.StreamNames(t.Context()).Name() {
		require.NotContains(t, name, "orders")
	}
}

func TestBadReportsAreRefused(t *testing.T) {
	t.Parallel()
	s := openShop(t, testbed.Options{}, warehouse)
	s.insert(1)
	event := s.page().Events[0].Raw
	for want, body := range map[string]string{
		"not JSON":         `{"subscriber": `,
		"event must":       `{"subscriber": "warehouse", "message": "m"}`,
		"subscriber must":  fmt.Sprintf(`{"event": %s, "message": "m"}`, event),
		"too long":         fmt.Sprintf(`{"subscriber": "warehouse", "event": %s, "message": %q}`, event, strings.Repeat("x", 100_000)),
		"earlier listener": fmt.Sprintf(`{"subscriber": "warehouse", "instance": "old", "event": %s, "message": "m"}`, event),
		"bucket":           `{"subscriber": "warehouse", "event": {"seq": 9, "ns": "a.b", "key": 1, "recordRef": {"bucket": "b", "name": "n"}}, "message": "m"}`,
	} {
		require.Contains(t, s.request(body).Error, want)
	}
	require.Empty(t, s.list().Errors)
}

func TestAnErrorResolvesOnlyAfterALaterEventIsHandled(t *testing.T) {
	t.Parallel()
	s := openShop(t, testbed.Options{}, "subscribers: [{name: warehouse}, {name: billing}]", "traceKeyTemplate: '{{sku}}'")
	s.insert(1)
	first := s.fail(1)[0]
	s.reportAs("billing", s.take(pagesStream, "billing").Events[0], "E1")

	s.set(1, 2)
	second := s.fail(1)[0]
	require.Equal(t, "open", s.await(first, barred).State, "the later event failed too")

	s.set(1, 3)
	third := s.page()
	s.refused("seq 3", "retry", second)
	require.Len(t, s.list().Errors, 3, "the later event is not yet acknowledged")
	third.ack()
	require.Equal(t, "later_event", s.await(first, resolved).ResolvedBy)
	s.await(second, resolved)
	require.Equal(t, []string{"billing-1"}, s.list().ids())

	s.db.Insert("orders", bson.M{"_id": 2, "sku": "same"})
	byTraceKey := s.fail(1)[0]
	s.db.Insert("orders", bson.M{"_id": 3, "sku": "same"})
	s.page().ack()
	s.await(byTraceKey, resolved)
}

func TestARetryNeverFollowsALaterEvent(t *testing.T) {
	t.Parallel()
	s := shopOn(t, testbed.RunServices(t, testbed.Options{}, testbed.Reader, testbed.EnvelopeBuilder, testbed.Batcher, testbed.Courier), warehouse)
	courier := s.Replicas(testbed.Courier)[0]
	s.insert(1, 2, 3, 4)
	ids := s.fail(4)

	// No courier has seen the later event.
	courier.Stop()
	s.set(1, 2)
	s.published(5)
	s.refused("a later event", "retry", ids[0])
	require.Zero(t, s.stream(retriesStream).State.Msgs)

	// The later event comes after the retry was queued, or even delivered.
	s.must("retry", ids[1], ids[2])
	delivered := s.retry()
	s.set(2, 2)
	s.set(3, 2)
	s.published(7)
	courier.Restart()
	require.False(t, *s.request(fmt.Sprintf(`{"subscriber": "warehouse", "confirm": %q}`, delivered.Events[0].RetryOf)).Apply)
	testbed.Eventually(t, "the queued retry to be withdrawn", func() bool { return s.stream(retriesStream).State.Msgs == 1 })
	delivered.ack()
	testbed.Eventually(t, "the void retry to go", func() bool { return s.stream(retriesStream).State.Msgs == 0 })
	require.Equal(t, ids, s.list().ids())

	require.NoError(t, s.db.Collection("orders").Drop(t.Context()))
	s.NATS.Subscribe("orders").Notice("drop")
	s.refused("dropped", "retry", ids[3])
}

func TestALateReportIsComparedWithEarlierPages(t *testing.T) {
	t.Parallel()
	s := openShop(t, testbed.Options{}, warehouse, "pageSize: 1")
	s.insert(1, 2, 3, 4, 5)
	s.fail(1)
	s.set(3, 2)
	events := s.NATS.SubscribeAs("orders", "warehouse").Events(5)

	s.await(s.reportAs("warehouse", events[1], "late"), resolved)
	s.must("retry", s.reportAs("warehouse", events[2], "late"))
}

func TestPagesWaitForTheCourierOnlyWhileErrorsAreOpen(t *testing.T) {
	t.Parallel()
	s := shopOn(t, testbed.RunServices(t, testbed.Options{}, testbed.Reader, testbed.EnvelopeBuilder, testbed.Batcher, testbed.Courier),
		warehouse, "retention: {age: 1s}")
	emptied := func() bool { return s.stream(pagesStream).State.Msgs == 0 }
	text := strings.Repeat("x", 3<<20)
	s.db.Insert("orders", bson.M{"_id": 1, "text": text}, bson.M{"_id": 2, "text": text[:100_000]}, bson.M{"_id": 3})
	ids := s.fail(3)
	testbed.Eventually(t, "the pages to go", emptied)

	s.Replicas(testbed.Courier)[0].Kill()
	s.set(3, 2)
	s.page().ack()
	require.Never(t, emptied, 2500*time.Millisecond, 100*time.Millisecond)
	s.Start(testbed.Courier)
	s.await(ids[2], resolved)
	testbed.Eventually(t, "the pages to go", emptied)

	// The records have outlived their pages.
	s.must("retry", "--all")
	large := s.retry()
	objects, err := s.js.ObjectStore(t.Context(), large.Events[0].RecordRef.Bucket)
	require.NoError(t, err)
	record, err := objects.GetString(t.Context(), large.Events[0].RecordRef.Name)
	require.NoError(t, err)
	require.True(t, strings.Contains(record, text))
	large.ack()
	medium := s.retry()
	require.Len(t, medium.Events[0].Field("after.text"), 100_002)
	medium.ack()
	testbed.Eventually(t, "the hold to go", func() bool { return s.stream(pagesStream).State.Consumers == 1 })
	require.Empty(t, s.list().Errors)
}

func TestPurgedPagesRuleOutARetry(t *testing.T) {
	t.Parallel()
	s := openShop(t, testbed.Options{}, warehouse)
	s.insert(1)
	id := s.fail(1)[0]
	s.set(1, 2)
	s.published(2)
	pages, err := s.js.Stream(t.Context(), pagesStream)
	require.NoError(t, err)
	require.NoError(t, pages.Purge(t.Context()))
	s.refused("removed", "retry", id)
	require.Equal(t, "open", s.show(id).State)
}

func TestRetryDataIsThePublishedRecordUnlessSkipped(t *testing.T) {
	t.Parallel()
	s := openShop(t, testbed.Options{}, warehouse)
	s.insert(1)
	p := s.page()
	rounded := p.Events[0]
	rounded.Raw = json.RawMessage(strings.Replace(string(rounded.Raw), `"v":1`, `"v":0`, 1))
	require.JSONEq(t, string(p.Events[0].Record), string(s.show(s.reportAs("warehouse", rounded, "E1")).Record))

	s = openShop(t, testbed.Options{}, warehouse, "skipRetries: true")
	s.insert(1)
	id := s.fail(1)[0]
	require.Empty(t, s.show(id).Record)
	s.refused("skipRetries", "retry", id)
	s.set(1, 2)
	s.page().ack()
	s.await(id, resolved)
}
