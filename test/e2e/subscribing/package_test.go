package subscribing_test

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/page"
	"github.com/mongocdc/mongocdc/shared/subscriber"
	"github.com/mongocdc/mongocdc/test/testbed"
)

func (s *shop) subscriber() subscriber.Subscriber {
	return subscriber.Subscriber{Conn: s.NATS.Connect().Conn(), Listener: "orders", Name: "warehouse"}
}

// call is a handler that waits for the test to give its result.
type call struct {
	subscriber.Event
	result chan<- error
}

func handleInTest(t *testing.T, sub subscriber.Subscriber, calls chan<- call) (stop func()) {
	return background(t, func(ctx context.Context) error {
		return sub.Events(ctx, func(ctx context.Context, event subscriber.Event) error {
			result := make(chan error)
			calls <- call{event, result}
			select {
			case err := <-result:
				return err
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
}

// expect answers the next call, which must be for that seq.
func expect(t *testing.T, calls <-chan call, seq uint64, result error) subscriber.Event {
	t.Helper()
	c := receive(t, calls)
	require.Equal(t, seq, c.Seq)
	c.result <- result
	return c.Event
}

// narrowUsers has a subscriber that may do no more than the manual says.
const narrowUsers = `
no_auth_user: mongocdc
authorization {users: [
  {user: mongocdc, password: mongocdc},
  {user: warehouse, password: warehouse, permissions: {subscribe: "_INBOX.>", publish: [
    "$JS.API.CONSUMER.INFO.>", "$JS.API.CONSUMER.MSG.NEXT.>", "$JS.ACK.>", "mongocdc.errors.*",
    "$JS.API.STREAM.INFO.*", "$JS.API.DIRECT.GET.>"
  ]}}
]}`

func TestThePackageReportsRetriesAndFetches(t *testing.T) {
	t.Parallel()
	server := testbed.StartNATS(t, testbed.NATSOptions{Config: narrowUsers})
	s := openShop(t, testbed.Options{NATS: server}, "subscribers: [{name: warehouse, ackWait: 1s}]")
	narrow := *server
	narrow.User = url.UserPassword("warehouse", "warehouse")
	calls, notices := make(chan call, 10), make(chan page.Notice, 1)
	sub := subscriber.Subscriber{Conn: narrow.Connect().Conn(), Listener: "orders", Name: "warehouse"}
	sub.OnNotice = func(_ context.Context, n page.Notice) error { notices <- n; return nil }
	handleInTest(t, sub, calls)
	handleInTest(t, sub, calls)

	text := strings.Repeat("x", 2<<20)
	s.db.Insert("orders", bson.M{"_id": 1}, bson.M{"_id": 2, "text": text}, bson.M{"_id": 3})
	slow := receive(t, calls)
	require.Never(t, func() bool { return len(calls) > 0 }, 2500*time.Millisecond, 50*time.Millisecond, "the page was delivered again")
	slow.result <- subscriber.Temporary(errors.New("the target is down"))
	expect(t, calls, 1, nil)
	large := expect(t, calls, 2, subscriber.WithCode("too_large", errors.New(text)))
	require.True(t, strings.Contains(string(large.Record), text))
	expect(t, calls, 3, nil)

	require.Equal(t, []string{"warehouse-2"}, s.list("--code", "too_large").ids())
	s.must("retry", "warehouse-2")
	retry := expect(t, calls, 2, nil)
	require.Equal(t, "warehouse-2", retry.RetryOf)
	require.True(t, string(large.Record) == string(retry.Record))
	s.await("warehouse-2", resolved)

	require.NoError(t, s.db.Collection("orders").Drop(t.Context()))
	require.Equal(t, page.Drop, receive(t, notices).Type)
}

func TestThePackageNeverAppliesARetryAfterALaterEvent(t *testing.T) {
	t.Parallel()
	s := openShop(t, testbed.Options{}, warehouse)
	s.insert(1, 2)
	ids := s.fail(2)
	calls := make(chan call, 10)

	// A retry that was delivered once is not withdrawn, so the package has to ask.
	s.must("retry", ids[0])
	delivered := s.retry()
	s.set(1, 2)
	s.published(3)
	require.NoError(t, delivered.message.Nak())
	handleInTest(t, s.subscriber(), calls)
	expect(t, calls, 3, nil)
	require.Equal(t, "later_event", s.await(ids[0], resolved).ResolvedBy)

	// While one process applies a retry, another takes no page.
	handleInTest(t, s.subscriber(), calls)
	s.must("retry", ids[1])
	retry := receive(t, calls)
	require.Equal(t, ids[1], retry.RetryOf)
	handleInTest(t, s.subscriber(), calls)
	s.set(2, 2)
	s.published(4)
	require.Never(t, func() bool { return len(calls) > 0 }, time.Second, 50*time.Millisecond)
	retry.result <- nil
	expect(t, calls, 4, nil)
}

func TestStoppingHandsThePageOnWithoutAnError(t *testing.T) {
	t.Parallel()
	s := openShop(t, testbed.Options{}, warehouse)
	calls := make(chan call, 10)
	stop := handleInTest(t, s.subscriber(), calls)
	s.insert(1)
	receive(t, calls)
	stop()
	handleInTest(t, s.subscriber(), calls)
	expect(t, calls, 1, nil)
	require.Empty(t, s.list().Errors)

	s.Main.Restart()
	s.insert(2)
	for c := receive(t, calls); c.Seq != 2; c = receive(t, calls) {
		c.result <- nil
	}

	stranger := s.subscriber()
	stranger.Name = "stranger"
	err := stranger.Events(t.Context(), func(_ context.Context, e subscriber.Event) error { return fmt.Errorf("got %d", e.Seq) })
	require.ErrorContains(t, err, "add it to the listener's subscribers")
}
