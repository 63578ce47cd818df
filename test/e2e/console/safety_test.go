package console_test

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestWithoutATokenOnlyThisMachinesOwnPagesAreServed(t *testing.T) {
	t.Parallel()
	c := connect(t, testbed.RunServices(t, testbed.Options{}, testbed.Console).Services[0])

	home := c.with("Host", "localhost:8080").expect(ok, "GET /", "")
	require.Contains(t, home.text, "Add a connection")
	require.Contains(t, home.Header.Get("Content-Security-Policy"), "default-src 'none'")
	require.NotContains(t, home.Header.Get("Content-Security-Policy"), "unsafe")
	for _, route := range []string{"GET /", "GET /api/v1/listeners", "POST /api/v1/apply"} {
		c.with("Host", "localhost.example.com").expect(http.StatusForbidden, route, "")
		c.with("Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "empty").expect(http.StatusForbidden, route, "")
	}
	c.with("Origin", "https://example.com").expect(http.StatusForbidden, "POST /api/v1/apply", "")
	c.with("Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "document").expect(http.StatusForbidden, "POST /listeners/orders/pause", "")
	c.with("Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document").expect(ok, "GET /", "")

	c.with("Expect", "100-continue").expect(http.StatusRequestEntityTooLarge, "POST /api/v1/apply", strings.Repeat("#", 33<<20))
	require.Contains(t, c.expect(http.StatusNotFound, "GET /listeners/%3Ci%3E", "").text, "&lt;i&gt;")
	require.Contains(t, c.expect(http.StatusNotFound, "GET /api/v1/listener", "").get("error").Str, "no operation")
}

func TestATokenIsAskedOfEveryRequest(t *testing.T) {
	t.Parallel()
	const token = "a-token-for-this-test-only"
	c := connect(t, testbed.RunServices(t, testbed.Options{Env: []string{"MONGOCDC_HTTP_TOKEN=" + token}}, testbed.Console).Services[0])
	bearer := c.with("Authorization", "Bearer "+token, "Host", "cdc.example.com")

	for path, item := range bearer.expect(ok, "GET /api/openapi.json", "").get("paths").Map() {
		for method := range item.Map() {
			c.with("Authorization", "Bearer wrong").expect(http.StatusUnauthorized, strings.ToUpper(method)+" "+path, "")
		}
	}
	require.Contains(t, c.expect(http.StatusUnauthorized, "GET /connections", "").text, "Sign in")
	c.submit(http.StatusUnauthorized, "/connection-form/save", nil)

	require.Empty(t, c.submit(http.StatusUnauthorized, "/login", url.Values{"token": {"wrong"}}).Cookies())
	cookie := c.submit(ok, "/login", url.Values{"token": {token}}).Cookies()[0]
	require.True(t, cookie.HttpOnly)
	require.NotContains(t, cookie.Value, token)
	session := cookie.Name + "=" + cookie.Value
	c.with("Cookie", session).expect(ok, "GET /connections", "")
	c.with("Cookie", session, "Origin", "https://example.com").expect(http.StatusForbidden, "POST /api/v1/apply", "")
}

// stranger is an address that counts the connections made to it.
func stranger(t *testing.T) (address string, visits *atomic.Int32) {
	server, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = server.Close() })
	visits = new(atomic.Int32)
	go func() {
		for {
			conn, err := server.Accept()
			if err != nil {
				return
			}
			visits.Add(1)
			_ = conn.Close()
		}
	}()
	return server.Addr().String(), visits
}

func TestSecretsStayWhereTheyWerePut(t *testing.T) {
	t.Parallel()
	mongo := testbed.SharedMongo(t)
	db := mongo.NewDatabase()
	user := mongo.CreateUser(db.Name(), testbed.Role{Role: "read", DB: db.Name()})
	password, _ := user.Password()
	const signing, header = "whsec_c2lnbmluZy1zZWNyZXQtb2YtdGhlLXRlc3Q=", "header-secret"
	d := testbed.RunServices(t, testbed.Options{Env: []string{"MONGO_PASSWORD=" + password}}, testbed.Console)
	c, uri, host := connect(t, d.Services[0]), db.AsUser(user).URI(), mongo.Servers[0].Address
	hook, _ := stranger(t)
	elsewhere, visits := stranger(t)
	unseen := func(a answer) answer {
		t.Helper()
		for _, secret := range []string{password, signing, header} {
			require.NotContains(t, a.text, secret)
		}
		return a
	}

	unseen(c.expect(ok, "POST /api/v1/apply", fmt.Sprintf(`
connections: [{name: shop, uri: %q}]
listeners: [{name: orders, webhook: {url: "http://%s/in", secret: %q, headers: {X-Key: %s}}}]`, uri, hook, signing, header)))
	for _, path := range []string{"/", "/new", "/connections", "/connections/shop", "/listeners/orders", "/listeners/orders/findings", "/api/v1/connections", orders} {
		unseen(c.expect(ok, "GET "+path, ""))
	}

	// What is shown can be sent back, but not to another address.
	file := unseen(c.expect(ok, "GET /api/v1/file", ""))
	masked := file.get("connections.0.uri").Str
	require.Equal(t, "unchanged", c.expect(ok, "POST /api/v1/apply", file.text).get("listeners.0.action").Str)
	require.Contains(t, unseen(c.submit(ok, "/connection-form/test", url.Values{"editing": {""}, "name": {"shop"}, "uri": {masked}})).text, "answers")
	for _, step := range []string{"plan", "preview", "apply"} {
		unseen(c.expect(refused, "POST /api/v1/"+step, strings.Replace(file.text, host, elsewhere, 1)))
		unseen(c.expect(refused, "POST /api/v1/"+step, strings.Replace(file.text, hook, elsewhere, 1)))
	}
	for _, step := range []string{"test", "save"} {
		moved := url.Values{"editing": {""}, "name": {"shop"}, "uri": {strings.Replace(masked, host, elsewhere, 1)}}
		require.Contains(t, unseen(c.submit(ok, "/connection-form/"+step, moved)).text, "type the secret again")
	}

	// The form keeps them through an edit.
	basis := regexp.MustCompile(`name="basis" value="(\w+)"`).FindStringSubmatch(unseen(c.expect(ok, "GET /listeners/orders/settings", "")).text)
	form := url.Values{
		"basis": basis[1:], "name": {"orders"}, "connection": {"shop"}, "pageSize": {"7"},
		"webhook.url": {"http://" + hook + "/in"}, "webhook.secret": {"*****"}, "webhook.headers#name": {"X-Key"}, "webhook.headers#value": {"*****"},
	}
	require.Contains(t, unseen(c.submit(ok, "/listener-form/review", form)).get("html").Str, "Changes <code>pageSize</code>.")
	require.Equal(t, "/listeners/orders", c.submit(ok, "/listener-form/save", form).get("go").Str)
	require.Contains(t, c.submit(ok, "/listener-form/save", form).text, "has changed this listener", "the form is now out of date")
	form.Del("basis")
	require.Contains(t, c.submit(ok, "/listener-form/save", form).text, "a listener of this name already")

	// A variable goes to a new address only once that has been agreed to.
	referring := strings.Replace(masked, "*****", "${MONGO_PASSWORD}", 1)
	connection := fmt.Sprintf(`{"name": "env", "uri": %q}`, referring)
	require.Equal(t, "${MONGO_PASSWORD}", c.expect(refused, "POST /api/v1/connections/test", connection).get("exposures.0.reference").Str)
	unseen(c.expect(ok, "POST /api/v1/apply?sendVariables=true", `{"connections": [`+connection+`]}`))
	c.expect(ok, "POST /api/v1/connections/test", connection)
	c.expect(refused, "POST /api/v1/plan", `{"connections": [`+strings.Replace(connection, host, elsewhere, 1)+`]}`)
	moved := url.Values{"editing": {""}, "name": {"env"}, "uri": {strings.Replace(referring, host, elsewhere, 1)}, "consent": {"${MONGO_PASSWORD} " + referring}}
	require.True(t, c.submit(ok, "/connection-form/test", moved).get("invalid").Bool(), "the tick was for another address")
	require.Zero(t, visits.Load())
}
