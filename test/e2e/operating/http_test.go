package operating

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/testbed"
)

// get returns the status and the body, or zero and the error's text.
func get(t *testing.T, url string, edits ...func(*http.Request)) (int, string) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	for _, edit := range edits {
		edit(request)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(body)
}

func statusOf(t *testing.T, url string, edits ...func(*http.Request)) int {
	status, _ := get(t, url, edits...)
	return status
}

func awaitStatus(t *testing.T, url string, want int) {
	t.Helper()
	testbed.Eventually(t, url+" to answer "+http.StatusText(want), func() bool { return statusOf(t, url) == want })
}

func TestEveryServiceIsReadyOnlyWithNATS(t *testing.T) {
	t.Parallel()
	d := testbed.RunServices(t, testbed.Options{})
	server := d.NATS.Servers[0]
	server.Stop()
	for _, service := range append([]string{testbed.Courier, testbed.Console}, testbed.Pipeline...) {
		d.Start(service)
	}
	expect := func(readiness int, metric string) {
		for _, service := range d.Services {
			awaitStatus(t, service.HTTP+"/readyz", readiness)
			require.Equal(t, http.StatusOK, statusOf(t, service.HTTP+"/healthz"), service.Kind)
			_, metrics := get(t, service.HTTP+"/metrics")
			require.Regexp(t, `\nmongocdc_ready\{.*\} `+metric, metrics, service.Kind)
		}
		probe := d.CLI("ready", "--http", strings.TrimPrefix(d.Services[0].HTTP, "http://"))
		require.Equal(t, readiness == http.StatusOK, probe.ExitCode == 0, probe.Output())
	}

	expect(http.StatusServiceUnavailable, "0")
	server.Restart()
	expect(http.StatusOK, "1")
	require.Equal(t, http.StatusOK, statusOf(t, d.Replicas(testbed.Console)[0].HTTP))
	require.Equal(t, http.StatusNotFound, statusOf(t, d.Replicas(testbed.Reader)[0].HTTP+"/debug/pprof/"), "profiles are off by default")
	server.Stop()
	expect(http.StatusServiceUnavailable, "0")
	for _, service := range d.Services {
		require.Zero(t, service.Stop(), service.Kind)
	}
}

func TestWithoutATokenOnlyLoopbackIsServed(t *testing.T) {
	t.Parallel()
	d := testbed.Run(t, testbed.Options{Args: []string{"--pprof"}})
	for _, command := range []string{"run", "reader", "console"} {
		for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
			refused := d.CLI(command, "--http", address)
			require.Equal(t, 1, refused.ExitCode)
			require.Contains(t, refused.Stderr, "set --http-token")
		}
	}
	require.Contains(t, d.CLI("console", "--http", "8080").Stderr, "write it as 127.0.0.1:8080")
	require.Contains(t, d.CLI("console", "--http", strings.TrimPrefix(d.Main.HTTP, "http://")).Stderr, "choose another --http")

	awaitStatus(t, d.Main.HTTP+"/readyz", http.StatusOK)
	require.Contains(t, d.Main.Output(), d.Main.HTTP, "the console's address is printed")
	for _, path := range []string{"/", "/metrics", "/debug/pprof/heap"} {
		require.Equal(t, http.StatusOK, statusOf(t, d.Main.HTTP+path), path)
		require.Equal(t, http.StatusForbidden, statusOf(t, d.Main.HTTP+path, func(r *http.Request) { r.Host = "example.com" }), path)
	}
}

func TestATokenGuardsAllButHealth(t *testing.T) {
	t.Parallel()
	const token = "open-sesame"
	d := testbed.Run(t, testbed.Options{Env: []string{"MONGOCDC_HTTP_TOKEN=" + token, "MONGOCDC_PPROF=true"}})
	bearer := func(token string) func(*http.Request) {
		return func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+token) }
	}
	awaitStatus(t, d.Main.HTTP+"/readyz", http.StatusOK)
	require.Equal(t, http.StatusOK, statusOf(t, d.Main.HTTP+"/healthz"))
	for _, path := range []string{"/", "/metrics", "/debug/pprof/heap"} {
		url := d.Main.HTTP + path
		require.Equal(t, http.StatusUnauthorized, statusOf(t, url), path)
		require.Equal(t, http.StatusUnauthorized, statusOf(t, url, bearer(token+"x")), path)
		require.Equal(t, http.StatusOK, statusOf(t, url, bearer(token)), path)
	}
	require.Equal(t, http.StatusOK, statusOf(t, d.Main.HTTP+"/metrics", func(r *http.Request) { r.SetBasicAuth("anyone", token) }))
	require.NotContains(t, d.Main.Output()+d.CLI("run", "--help").Output(), token)
}
