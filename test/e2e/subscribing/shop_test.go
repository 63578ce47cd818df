// Package subscribing_test runs errors and retries, webhooks, the subscriber package and the examples against real servers.
package subscribing_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

const warehouse = "subscribers: [{name: warehouse, ackWait: 5m}]"

// shop is mongocdc with one listener, orders, and a plain NATS client.
type shop struct {
	*testbed.Deployment
	t  *testing.T
	db *testbed.Database
	js jetstream.JetStream
}

func openShop(t *testing.T, options testbed.Options, lines ...string) *shop {
	return shopOn(t, testbed.Run(t, options), lines...)
}

func shopOn(t *testing.T, d *testbed.Deployment, lines ...string) *shop {
	s := &shop{d, t, testbed.SharedMongo(t).NewDatabase(), d.NATS.Connect()}
	s.Apply(s.db.ListenerFile("orders", lines...))
	return s
}

func (s *shop) insert(ids ...int) {
	var documents []any
	for _, id := range ids {
		documents = append(documents, bson.D{{Key: "_id", Value: id}, {Key: "v", Value: 1}})
	}
	s.db.Insert("orders", documents...)
}

func (s *shop) set(id, v int) { s.db.Update("orders", id, testbed.Set("v", v)) }

// published waits until the pages hold an event with that seq.
func (s *shop) published(seq uint64) {
	for pages := s.NATS.Subscribe("orders").Midstream(); pages.Event().Seq < seq; {
	}
}

// taken is a page that has not been acknowledged.
type taken struct {
	testbed.Page
	t       *testing.T
	message jetstream.Msg
}

func (p taken) ack() { require.NoError(p.t, p.message.DoubleAck(p.t.Context())) }

func (s *shop) consumer(stream, subscriber string) jetstream.Consumer {
	consumer, err := s.js.Consumer(s.t.Context(), stream, subscriber)
	require.NoError(s.t, err)
	return consumer
}

func (s *shop) take(stream, subscriber string) taken {
	message, err := s.consumer(stream, subscriber).Next(jetstream.FetchMaxWait(testbed.Patience))
	require.NoError(s.t, err)
	p := taken{t: s.t, message: message}
	require.NoError(s.t, json.Unmarshal(message.Data(), &p.Page))
	return p
}

const (
	pagesStream   = "MONGOCDC_PAGES_orders"
	retriesStream = "MONGOCDC_RETRIES_orders"
)

func (s *shop) page() taken  { return s.take(pagesStream, "warehouse") }
func (s *shop) retry() taken { return s.take(retriesStream, "warehouse") }

func (s *shop) stream(name string) *jetstream.StreamInfo {
	stream, err := s.js.Stream(s.t.Context(), name)
	require.NoError(s.t, err)
	return stream.CachedInfo()
}

func (s *shop) request(body string) testbed.Reply {
	return testbed.Ask(s.t, s.js.Conn(), "orders", body)
}

func (s *shop) reportAs(subscriber string, event testbed.Event, code string) string {
	r := s.request(fmt.Sprintf(`{"subscriber": %q, "event": %s, "message": "failed with %[3]s", "code": %[3]q}`, subscriber, event.Raw, code))
	require.Empty(s.t, r.Error)
	return r.ID
}

// fail takes the next n events, and reports each before it acknowledges its page.
func (s *shop) fail(n int) (ids []string) {
	for len(ids) < n {
		p := s.page()
		for _, event := range p.Events {
			ids = append(ids, s.reportAs("warehouse", event, "E1"))
		}
		p.ack()
	}
	return ids
}

// failure is an error as the CLI prints it.
type failure struct {
	ID, State, Subscriber, Message, Code, TraceKey, DataURI, NoRetry, ResolvedBy string
	Seq, Attempts                                                                int
	Record                                                                       json.RawMessage
}

type listing struct {
	Errors     []failure
	More, Next int
}

func (l listing) ids() []string {
	ids := []string{}
	for _, e := range l.Errors {
		ids = append(ids, e.ID)
	}
	slices.Sort(ids)
	return ids
}

func (s *shop) errors(args ...string) testbed.Result {
	return s.CLI(slices.Concat([]string{"errors", args[0], "orders"}, args[1:])...)
}

func (s *shop) must(args ...string) string {
	result := s.errors(args...)
	require.Zero(s.t, result.ExitCode, result.Output())
	return result.Stdout
}

func (s *shop) refused(reason string, args ...string) {
	result := s.errors(args...)
	require.NotZero(s.t, result.ExitCode, result.Output())
	require.Contains(s.t, result.Output(), reason)
}

func (s *shop) list(flags ...string) (l listing) {
	require.NoError(s.t, json.Unmarshal([]byte(s.must(append([]string{"list", "--json"}, flags...)...)), &l))
	return l
}

func (s *shop) show(id string) (e failure) {
	require.NoError(s.t, json.Unmarshal([]byte(s.must("show", id, "--json")), &e))
	return e
}

// await waits until an error is as wanted.
func (s *shop) await(id string, wanted func(failure) bool) (e failure) {
	testbed.Retry(s.t, "the error "+id, func() error {
		result := s.errors("show", id, "--json")
		if e = (failure{}); json.Unmarshal([]byte(result.Stdout), &e) != nil || !wanted(e) {
			time.Sleep(100 * time.Millisecond)
			return fmt.Errorf("it is %.1000s", result.Output())
		}
		return nil
	})
	return e
}

func exists(failure) bool     { return true }
func resolved(e failure) bool { return e.State == "resolved" }
func barred(e failure) bool   { return e.NoRetry != "" }

// background runs a subscriber until stop is called or the test ends.
func background(t *testing.T, run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := run(ctx); err != nil {
			t.Errorf("the subscriber failed: %v", err)
		}
	}()
	stop = func() { cancel(); <-done }
	t.Cleanup(stop)
	return stop
}

func receive[T any](t *testing.T, values <-chan T) T {
	t.Helper()
	select {
	case value := <-values:
		return value
	case <-time.After(testbed.Patience):
		require.FailNow(t, "nothing arrived")
		panic("unreachable")
	}
}
