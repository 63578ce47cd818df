package courier

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/listener"
)

func TestLinkLocalAddressesAreRefused(t *testing.T) {
	for _, address := range []string{"169.254.169.254:80", "169.254.0.1:443", "[::ffff:169.254.169.254]:80", "[fe80::1%eth0]:80", "[ff02::1]:80", "[fd00:ec2::254]:80"} {
		require.ErrorContains(t, checkAddress(address), "link-local", address)
	}
	for _, address := range []string{"127.0.0.1:80", "[::1]:80", "10.1.2.3:8080", "192.0.2.7:443", "[2001:db8::1]:443"} {
		require.NoError(t, checkAddress(address), address)
	}
}

func TestSecretsAreHidden(t *testing.T) {
	t.Setenv("MONGO_TOKEN", "header-token\n")
	e, err := newEndpoint(listener.Webhook{
		URL:     "https://hook.example/orders/a-long-path-token-0123?key=query%20token",
		Secret:  "whsec_c2lnbmluZy1rZXk=",
		Headers: map[string]string{"Authorization": "Bearer ${MONGO_TOKEN}"},
	})
	require.NoError(t, err)
	require.Equal(t, "Bearer header-token", e.header.Get("Authorization"))
	require.Equal(t, "orders ***** ***** ***** ***** whsec_*****",
		e.hide("orders a-long-path-token-0123 key=query%20token query token header-token whsec_c2lnbmluZy1rZXk="))
}

func TestAnUnusableWebhookIsExplainedWithoutItsSecrets(t *testing.T) {
	t.Setenv("MONGO_BAD", "hunter2\x01")
	for want, hook := range map[string]listener.Webhook{
		"MONGO_UNSET is not set": {URL: "${MONGO_UNSET}"},
		"webhook.url":            {URL: "${MONGO_BAD}"},
		"webhook.secret":         {URL: "http://hook.example", Secret: "${MONGO_BAD}"},
		"header X-Key":           {URL: "http://hook.example", Headers: map[string]string{"X-Key": "${MONGO_BAD}"}},
	} {
		_, err := newEndpoint(hook)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestWhichRepliesAreRetried(t *testing.T) {
	for _, status := range []int{301, 307, 401, 403, 404, 408, 429, 500, 503} {
		require.Error(t, response{status: status}.trouble(false), status)
	}
	for _, status := range []int{400, 409, 410, 413, 422} {
		require.NoError(t, response{status: status}.trouble(false), status)
		require.ErrorContains(t, response{status: status}.trouble(true), "skipRetries")
	}
	require.NoError(t, response{status: 204}.trouble(true))
	endless := strings.Repeat(" ", maxReply)
	require.NoError(t, response{status: 200, body: "ok" + endless}.trouble(false))
	require.Error(t, response{status: 200, body: `{"errors":[` + endless}.trouble(false))
}

func TestRejections(t *testing.T) {
	listed := response{status: 200, body: `{"errors": [{"seq": 7, "message": "no", "code": 42}, {"seq": "8"}]}`}
	require.Equal(t, map[uint64]rejection{7: {"42", "no"}, 8: {"", "the webhook listed it as an error"}}, listed.rejections())
	for _, body := range []string{"", "OK", "<html>", `{"errors": null}`, `{"errors": false}`, `{"errors": []}`} {
		require.Empty(t, response{status: 200, body: body}.rejections(), body)
	}
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "90": 90 * time.Second, "99999999999999": time.Hour,
		now.Add(time.Minute).Format(http.TimeFormat): time.Minute, now.Add(-time.Minute).Format(http.TimeFormat): 0,
	} {
		require.Equal(t, want, retryAfter(header, now), header)
	}
}
