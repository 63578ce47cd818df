package operating

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/subscriber"
	"github.com/mongocdc/mongocdc/test/testbed"
)

// stack is mongocdc on a server with deploy/nats.conf, and a listener "orders" with the subscriber "warehouse".
type stack struct {
	*testbed.Deployment
	db *testbed.Database
	// subscriber is connected as that NATS user.
	subscriber *nats.Conn
}

func startStack(t *testing.T) stack {
	own, theirs := rand.Text(), rand.Text()
	server := testbed.StartNATSWith(t, deployPath(t, "nats.conf"), url.UserPassword("mongocdc", own),
		"MONGOCDC_NATS_PASSWORD="+strconv.Quote(own), "SUBSCRIBER_NATS_PASSWORD="+strconv.Quote(theirs))
	s := stack{Deployment: testbed.Run(t, testbed.Options{NATS: server}), db: testbed.SharedMongo(t).NewDatabase()}
	s.Apply(s.db.ListenerFile("orders", "subscribers: [{name: warehouse}]"))

	_, err := nats.Connect(server.Servers[0].Address)
	require.ErrorIs(t, err, nats.ErrAuthorization)
	s.subscriber, err = nats.Connect(server.Servers[0].Address, nats.UserInfo("subscriber", theirs),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	require.NoError(t, err)
	t.Cleanup(s.subscriber.Close)
	return s
}

func TestSubscriberUserDoesASubscribersWork(t *testing.T) {
	t.Parallel()
	s := startStack(t)
	ctx, cancel := context.WithTimeout(t.Context(), testbed.Patience)
	defer cancel()
	events, ended := make(chan subscriber.Event, 10), make(chan error, 1)
	go func() {
		warehouse := subscriber.Subscriber{Conn: s.subscriber, Listener: "orders", Name: "warehouse"}
		ended <- warehouse.Events(ctx, func(_ context.Context, event subscriber.Event) error {
			events <- event
			if string(event.Key) == "3" && event.RetryOf == "" {
				return errors.New("out of stock")
			}
			return nil
		})
		close(events)
	}()

	fills, overflows := strings.Repeat("a", 4_900_000), strings.Repeat("b", 5_100_000)
	s.db.Insert("orders", bson.M{"_id": 1, "text": fills}, bson.M{"_id": 2, "text": overflows}, bson.M{"_id": 3})
	require.True(t, strings.Contains(string((<-events).Record), fills), "a full page")
	require.True(t, strings.Contains(string((<-events).Record), overflows), "a record by reference")
	require.Equal(t, "3", string((<-events).Key))

	testbed.Eventually(t, "the error", func() bool { return strings.Contains(s.MustCLI("errors", "list", "orders").Stdout, "out of stock") })
	s.MustCLI("errors", "retry", "orders", "--all")
	require.NotEmpty(t, (<-events).RetryOf)
	testbed.Eventually(t, "the acknowledgements", func() bool {
		status := s.MustCLI("status", "orders", "--json").Stdout
		return strings.Contains(status, `"openErrors":0`) && strings.Contains(status, `{"name":"warehouse","behind":0}`)
	})
	cancel()
	require.NoError(t, <-ended)
	require.NotContains(t, s.MustCLI("check").Stdout, "max_payload")
}

func TestSubscriberUserIsConfined(t *testing.T) {
	t.Parallel()
	s := startStack(t)
	own := s.NATS.Connect()
	s.db.Insert("orders", bson.M{"_id": 1})
	s.NATS.Subscribe("orders").Event()

	t.Run("no subject is open to it", func(t *testing.T) {
		for _, subject := range []string{">", "$KV.>", "mongocdc.>", "$JS.>", "by.>"} {
			assertRefused(t, s.subscriber, subject, func() error {
				_, err := s.subscriber.SubscribeSync(subject)
				return err
			})
		}
		for _, subject := range []string{"$JS.API.STREAM.LIST", "$JS.API.STREAM.NAMES", "$JS.API.STREAM.CREATE.MINE", "$SYS.REQ.SERVER.PING"} {
			assertRefused(t, s.subscriber, subject, func() error { return s.subscriber.PublishRequest(subject, nats.NewInbox(), nil) })
		}
	})

	t.Run("no stream is open to it", func(t *testing.T) {
		for name, info := range streams(t, own) {
			for _, subject := range closedSubjects(info.Config) {
				assertRefused(t, s.subscriber, name+": "+subject, func() error { return s.subscriber.PublishRequest(subject, nats.NewInbox(), nil) })
			}
		}
	})

	t.Run("it does not overhear the services", func(t *testing.T) {
		overheard, err := s.subscriber.SubscribeSync("_INBOX.>")
		require.NoError(t, err)
		require.NoError(t, s.subscriber.Flush())
		require.Contains(t, s.MustCLI("get").Stdout, s.db.Name())
		require.NoError(t, s.subscriber.Flush())
		pending, _, err := overheard.Pending()
		require.NoError(t, err)
		require.Zero(t, pending)
	})

	t.Run("its replies stay in its account", func(t *testing.T) {
		connection := "$KV.MONGOCDC_LISTENERS.connection." + s.db.Name()
		// Each reply subject, and where a reply that got through would show in the other account.
		for reply, arrival := range map[string]string{
			connection: connection, "mongocdc.pages.orders": "mongocdc.pages.orders",
			"by.OBJ_MONGOCDC.get.KV_MONGOCDC_LISTENERS." + connection: "$JS.API.DIRECT.GET.KV_MONGOCDC_LISTENERS.$KV.MONGOCDC_LISTENERS.connection.>",
		} {
			fresh, err := own.CreateConsumer(t.Context(), "MONGOCDC_PAGES_orders", jetstream.ConsumerConfig{Durable: rand.Text()})
			require.NoError(t, err)
			arrived, err := own.Conn().SubscribeSync(arrival)
			require.NoError(t, err)
			require.NoError(t, own.Conn().Flush())
			for request, body := range map[string]string{
				"$JS.API.STREAM.INFO.MONGOCDC_PAGES_orders":                                  "",
				"$JS.API.CONSUMER.MSG.NEXT.MONGOCDC_PAGES_orders." + fresh.CachedInfo().Name: `{"batch": 1, "no_wait": true}`,
				"mongocdc.errors.orders":                                                     "",
			} {
				require.NoError(t, s.subscriber.PublishRequest(request, reply, []byte(body)))
				// Once the same request has been answered in the ordinary way, the first has had its turn.
				_, err := s.subscriber.Request(request, []byte(body), testbed.Patience)
				require.NoError(t, err)
			}
			require.NoError(t, own.Conn().Flush())
			pending, _, err := arrived.Pending()
			require.NoError(t, err)
			require.Zero(t, pending, reply)
		}
		require.EqualValues(t, 1, streams(t, own)["MONGOCDC_PAGES_orders"].State.Msgs)
	})
}

// closedSubjects are the ways to write to, change or read a stream that a subscriber must not have.
func closedSubjects(stream jetstream.StreamConfig) (subjects []string) {
	for _, subject := range stream.Subjects {
		subjects = append(subjects, strings.NewReplacer("*", "x", ">", "x").Replace(subject))
	}
	patterns := []string{
		"$JS.API.STREAM.UPDATE.%s", "$JS.API.STREAM.DELETE.%s", "$JS.API.STREAM.PURGE.%s", "$JS.API.STREAM.SNAPSHOT.%s",
		"$JS.API.STREAM.RESTORE.%s", "$JS.API.STREAM.MSG.DELETE.%s", "$JS.API.STREAM.MSG.GET.%s",
		"$JS.API.CONSUMER.CREATE.%s", "$JS.API.CONSUMER.CREATE.%s.mine.$O.x", "$JS.API.CONSUMER.DURABLE.CREATE.%s.mine",
		"$JS.API.CONSUMER.DELETE.%s.warehouse", "$JS.API.CONSUMER.RESET.%s.warehouse", "$JS.API.CONSUMER.LIST.%s",
		"by.OBJ_MONGOCDC.get.%s", "by.MONGOCDC_PAG.stream.%s", "by.MONGOCDC_PAG.next.%s.any",
	}
	records := strings.HasPrefix(stream.Name, "OBJ_MONGOCDC_RECORDS_")
	if !records {
		patterns = append(patterns, "$JS.API.DIRECT.GET.%s", "$JS.API.DIRECT.GET.%s.$KV.MONGOCDC_LISTENERS.connection.x")
	}
	if !records && !strings.HasPrefix(stream.Name, "MONGOCDC_PAGES_") && !strings.HasPrefix(stream.Name, "MONGOCDC_RETRIES_") {
		patterns = append(patterns, "$JS.API.STREAM.INFO.%s", "$JS.API.CONSUMER.INFO.%s.any", "$JS.API.CONSUMER.MSG.NEXT.%s.any", "$JS.ACK.%s.any.1.1.1.1.1")
	}
	for _, pattern := range patterns {
		subjects = append(subjects, fmt.Sprintf(pattern, stream.Name))
	}
	return subjects
}

// assertRefused relies on the server sending its refusal before it answers the next ping.
func assertRefused(t *testing.T, conn *nats.Conn, what string, attempt func() error) {
	t.Helper()
	earlier := conn.LastError()
	require.NoError(t, attempt())
	require.NoError(t, conn.Flush())
	refusal := conn.LastError()
	assert.True(t, errors.Is(refusal, nats.ErrPermissionViolation) && !errors.Is(refusal, earlier), "%s was allowed", what)
}

func streams(t *testing.T, js jetstream.JetStream) map[string]*jetstream.StreamInfo {
	all := testbed.Streams(t, js)
	require.Contains(t, all, "KV_MONGOCDC_LISTENERS")
	return all
}
