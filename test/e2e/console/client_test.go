// Package console_test uses the console's API and pages as people and programs do, against real servers.
package console_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// client makes requests of one console.
type client struct {
	t       *testing.T
	base    string
	headers map[string]string
}

type answer struct {
	*http.Response
	text string
}

func (a answer) get(path string) gjson.Result { return gjson.Get(a.text, path) }

func connect(t *testing.T, service *testbed.Service) client {
	testbed.Retry(t, "the console", func() error {
		response, err := http.Get(service.HTTP + "/static/logo.svg")
		if err != nil {
			return err
		} else if _ = response.Body.Close(); response.StatusCode != http.StatusOK {
			return fmt.Errorf("it answers %s", response.Status)
		}
		return nil
	})
	return client{t: t, base: service.HTTP}
}

// with returns a client that sends these headers, given as names and values in turn.
func (c client) with(pairs ...string) client {
	c.headers = map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		c.headers[pairs[i]] = pairs[i+1]
	}
	return c
}

// open sends a request such as "GET /", and leaves the answer's body to the caller.
func (c client) open(route, body string) *http.Response {
	c.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.base+path, strings.NewReader(body))
	require.NoError(c.t, err)
	for name, value := range c.headers {
		request.Header.Set(name, value)
	}
	request.Host = c.headers["Host"]
	response, err := (&http.Client{Timeout: testbed.Patience}).Do(request)
	require.NoError(c.t, err)
	return response
}

func (c client) expect(status int, route, body string) answer {
	c.t.Helper()
	response := c.open(route, body)
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	require.Equal(c.t, status, response.StatusCode, "%s: %.2000s", route, text)
	return answer{response, string(text)}
}

// submit posts a form as the pages' script does.
func (c client) submit(status int, path string, form url.Values) answer {
	c.t.Helper()
	return c.with("Content-Type", "application/x-www-form-urlencoded", "Console-Script", "1").expect(status, "POST "+path, form.Encode())
}

// report tells mongocdc that the subscriber warehouse could not handle an event of the listener orders.
func report(t *testing.T, conn *nats.Conn, event testbed.Event, message string) (id string) {
	body := fmt.Sprintf(`{"subscriber": "warehouse", "event": %s, "message": %q, "code": "refused"}`, event.Raw, message)
	reply := testbed.Ask(t, conn, "orders", body)
	require.NotEmpty(t, reply.ID, reply.Error)
	return reply.ID
}

// takeRetry acknowledges the next retry that warehouse gets, and returns its event.
func takeRetry(t *testing.T, d *testbed.Deployment) testbed.Event {
	consumer, err := d.NATS.Connect().Consumer(t.Context(), "MONGOCDC_RETRIES_orders", "warehouse")
	require.NoError(t, err)
	message, err := consumer.Next(jetstream.FetchMaxWait(testbed.Patience))
	require.NoError(t, err)
	var page testbed.Page
	require.NoError(t, json.Unmarshal(message.Data(), &page))
	require.NoError(t, message.DoubleAck(t.Context()))
	return page.Events[0]
}
