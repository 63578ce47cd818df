package console

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/control"
	"github.com/mongocdc/mongocdc/shared/page"
)

func TestOnlyHTTPIsALink(t *testing.T) {
	for uri, want := range map[string]bool{
		"https://example.com/a?b=c": true, "HTTP://example.com": true,
		"javascript:void(0)": false, "data:text/plain,x": false, "mailto:a@example.com": false,
		"//example.com": false, "/listeners": false, "http:path": false, " https://example.com": false, "eu, 1042": false,
	} {
		html, err := fragment("data-uri", uri)
		require.NoError(t, err)
		require.Equal(t, want, strings.Contains(html, "<a "), uri)
	}
}

func TestAnEventIsShownAsText(t *testing.T) {
	const markup = `"><i>x</i>`
	record, err := page.Marshal(map[string]string{markup: markup})
	require.NoError(t, err)
	html, err := fragment("event", page.Event{Op: markup, NS: markup, Key: record, TraceKey: markup, DataURI: "https://example.com/" + markup, Record: record})
	require.NoError(t, err)
	require.NotContains(t, html, "<i>")
	require.Contains(t, html, "&lt;i&gt;x")
}

func FuzzColouringKeepsTheText(f *testing.F) {
	f.Add(`{"a\":":[1.0,-2e+3,9007199254740993,true,null,"b\\"],"":{}}`)
	f.Fuzz(func(t *testing.T, record string) {
		want := indent(json.RawMessage(record))
		if len(want) > maxShown || len(record) > maxShown {
			return
		}
		var shown strings.Builder
		for _, s := range tokens(json.RawMessage(record)) {
			shown.WriteString(s.Text)
		}
		require.Equal(t, want, shown.String())
	})
}

func TestChartsForgetWhatIsOld(t *testing.T) {
	var h history
	start := time.Now()
	record := func(after time.Duration, instance string, rate float64) string {
		return h.record(start.Add(after), control.Status{Instance: instance, EventsPerSecond: rate})[0].RateChart.Line
	}
	require.Equal(t, "0,29 120,29 ", record(0, "gone", 0))
	record(0, "a", 0)
	require.Equal(t, "0,29 120,3 ", record(time.Minute, "a", 50))
	require.Equal(t, "0,16 120,3 ", record(chartWindow+time.Second, "a", 100))
	require.NotContains(t, h.samples, "gone")
}
