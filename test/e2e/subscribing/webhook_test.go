package subscribing_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

const (
	signingSecret = "whsec_c2lnbmluZy1rZXktZm9yLXRlc3Rz"
	urlToken      = "url-token-123"
	headerToken   = "header-token-456"
)

// post is a request that waits for the test to answer it.
type post struct {
	testbed.Page
	*http.Request
	body  []byte
	reply chan<- func(http.ResponseWriter)
}

func (p post) answer(status int, body string, header ...string) {
	p.reply <- func(w http.ResponseWriter) {
		if len(header) > 0 {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

type receiver struct {
	t     *testing.T
	posts chan post
	// options and line give a listener this receiver as its webhook.
	options testbed.Options
	line    string
}

func startReceiver(t *testing.T) receiver {
	posts := make(chan post, 100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a short one fails the signature
		reply := make(chan func(http.ResponseWriter), 1)
		posts <- post{Request: r, body: body, reply: reply}
		select {
		case write := <-reply:
			write(w)
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	return receiver{
		t, posts,
		testbed.Options{Env: []string{"MONGO_HOOK_SECRET=" + signingSecret, "MONGO_HOOK_TOKEN=" + headerToken}},
		fmt.Sprintf(`webhook: {url: "%s/hook?key=%s", secret: "${MONGO_HOOK_SECRET}", headers: {Authorization: "Bearer ${MONGO_HOOK_TOKEN}"}}`, server.URL, urlToken),
	}
}

// next verifies the next request.
func (r receiver) next() post {
	p := receive(r.t, r.posts)
	verifier, err := standardwebhooks.NewWebhook(signingSecret)
	require.NoError(r.t, err)
	require.NoError(r.t, verifier.Verify(p.body, p.Header))
	require.Equal(r.t, "POST /hook?key="+urlToken, p.Method+" "+p.RequestURI)
	require.Equal(r.t, "Bearer "+headerToken, p.Header.Get("Authorization"))
	require.NoError(r.t, json.Unmarshal(p.body, &p.Page))
	return p
}

func TestAWebhookGetsEachPageInOrderUntilItIsTaken(t *testing.T) {
	t.Parallel()
	r := startReceiver(t)
	s := openShop(t, r.options, r.line, "pageSize: 1")
	s.insert(1, 2)

	first := r.next()
	id := first.Header.Get("Webhook-Id")
	first.answer(http.StatusTemporaryRedirect, "", "Location", "/elsewhere")
	status := s.WaitStatus("orders", "name the redirect", func(s testbed.Status) bool { return strings.Contains(s.Reason, "redirects are not followed") })
	asked := time.Now()
	r.next().answer(http.StatusTooManyRequests, "", "Retry-After", "2")
	again := r.next()
	require.GreaterOrEqual(t, time.Since(asked), 2*time.Second)
	require.Equal(t, id, again.Header.Get("Webhook-Id"))
	require.Equal(t, first.body, again.body)
	again.reply <- func(w http.ResponseWriter) { // a reply without end
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 1<<20))
		}
	}

	second := r.next()
	require.EqualValues(t, 2, second.Page.Page)
	require.NotEqual(t, id, second.Header.Get("Webhook-Id"))
	second.answer(http.StatusNoContent, "")
	s.WaitState("orders", "streaming")

	s.db.Insert("orders", bson.M{"_id": 3, "text": strings.Repeat("x", 6<<20)})
	require.Len(t, r.next().Events[0].Field("after.text"), 6<<20+2)
	require.Empty(t, s.list().Errors)
	for _, secret := range []string{urlToken, headerToken, signingSecret} {
		require.NotContains(t, string(status.Raw)+s.Main.Output(), secret)
	}
}

func TestAWebhookOpensErrorsAndTakesRetries(t *testing.T) {
	t.Parallel()
	r := startReceiver(t)
	s := openShop(t, r.options, r.line, "pageSize: 2", "maxWaitTime: 300")
	s.insert(1, 2, 3, 4)
	r.next().answer(http.StatusUnprocessableEntity, "no such product; you sent "+headerToken)
	r.next().answer(http.StatusOK, `{"errors": [{"seq": 4, "message": "out of stock"}, {"seq": 99, "message": "unknown"}]}`)

	require.Equal(t, "out of stock", s.await("webhook-4", exists).Message)
	require.Equal(t, []string{"webhook-1", "webhook-2", "webhook-4"}, s.list().ids())
	require.Equal(t, "the webhook answered 422 Unprocessable Entity: no such product; you sent *****", s.show("webhook-1").Message)

	s.must("retry", "webhook-2")
	retry := r.next()
	require.Equal(t, "webhook-2", retry.Events[0].RetryOf)
	retry.answer(http.StatusOK, "")
	s.await("webhook-2", resolved)
}

func TestAWebhookSurvivesItsCourierAndLosesNothingUnderSkipRetries(t *testing.T) {
	t.Parallel()
	r := startReceiver(t)
	s := shopOn(t, testbed.RunServices(t, r.options, testbed.Reader, testbed.EnvelopeBuilder, testbed.Batcher, testbed.Courier),
		r.line, "pageSize: 1", "skipRetries: true")
	s.insert(1, 2)
	r.next().answer(http.StatusBadRequest, "")
	require.EqualValues(t, 1, r.next().Page.Page)

	s.Replicas(testbed.Courier)[0].Kill()
	s.Start(testbed.Courier)
	s.Start(testbed.Courier)
	for last := uint64(1); last < 2; {
		p := r.next()
		require.Contains(t, []uint64{last, last + 1}, p.Page.Page)
		last = p.Page.Page
		p.answer(http.StatusOK, "")
	}
	require.Empty(t, s.list().Errors)
}
