//go:build conformance

package conformance_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/debezium"
	"github.com/mongocdc/mongocdc/test/testbed"
)

// A message is what a subscriber gets, with what cannot be the same twice blanked out.
type message struct {
	Subject, Payload string
	// Key is a change's _id. Debezium's NATS sink drops it, so it is compared without its white space.
	Key string
	// Headers are Debezium's, sorted.
	Headers string
}

func fromRecord(t *testing.T, record debezium.Record) message {
	t.Helper()
	var headers []string
	for name, value := range record.Headers {
		headers = append(headers, name+": "+string(value))
	}
	m := newMessage(record.Topic, record.Value, headers)
	if strings.Count(record.Topic, ".") > 1 {
		var key struct {
			ID      string
			Payload struct{ ID string }
		}
		require.NoError(t, json.Unmarshal(record.Key, &key))
		var compact bytes.Buffer
		require.NoError(t, json.Compact(&compact, []byte(key.ID+key.Payload.ID)))
		m.Key = compact.String()
	}
	return m
}

func nextMessage(t *testing.T, feed *testbed.Feed) message {
	t.Helper()
	received := feed.Message()
	var headers []string
	for name, values := range received.Headers() {
		if !strings.HasPrefix(name, "Mongocdc-") && !strings.HasPrefix(name, "Nats-") {
			headers = append(headers, name+": "+strings.Join(values, ","))
		}
	}
	m := newMessage(received.Subject(), received.Data(), headers)
	m.Key = received.Headers().Get("Mongocdc-Key")
	return m
}

// Quotes inside a document's text are escaped, so these match only the envelope.
var (
	version = regexp.MustCompile(`("source":\{"version":")[^"]*`)
	// clock is when an event or a heartbeat was built.
	clock = regexp.MustCompile(`("op":".","ts_ms":|\{"ts_ms":)\d{13}`)
	runID = regexp.MustCompile(`(runId: .*")[\w-]+("\}?)$`)
	// ending is the part of a transaction's END that Debezium takes from a hash table and from the next event.
	ending   = regexp.MustCompile(`"data_collections":\[\{(.*)\}\],"ts_ms":\d{13}`)
	rowClock = regexp.MustCompile(`("ts_[mun]s":)\d{13,19}`)
)

func newMessage(subject string, payload []byte, headers []string) message {
	slices.Sort(headers)
	for i := range headers {
		headers[i] = runID.ReplaceAllString(headers[i], "$1…$2")
	}
	text := clock.ReplaceAllString(version.ReplaceAllString(string(payload), "$1…"), "$1…")
	text = ending.ReplaceAllStringFunc(text, func(end string) string {
		counts := strings.Split(ending.FindStringSubmatch(end)[1], "},{")
		slices.Sort(counts)
		return `"data_collections":[{` + strings.Join(counts, "},{") + `}],"ts_ms":…`
	})
	return message{Subject: subject, Payload: text, Headers: strings.Join(headers, "\n")}
}

// asAnyRow blanks out when a snapshot's row was read, and whether it was the last.
func asAnyRow(payload string) string {
	return strings.Replace(rowClock.ReplaceAllString(payload, "$1…"), `"snapshot":"last"`, `"snapshot":"true"`, 1)
}

// differenceFrom shows where Debezium's message first departs from ours, or is empty.
func (m message) differenceFrom(ours message) string {
	for _, part := range [][3]string{
		{"subject", m.Subject, ours.Subject}, {"payload", m.Payload, ours.Payload}, {"key", m.Key, ours.Key}, {"headers", m.Headers, ours.Headers},
	} {
		if name, a, b := part[0], part[1], part[2]; a != b {
			at := 0
			for at < min(len(a), len(b)) && a[at] == b[at] {
				at++
			}
			from := max(at-80, 0)
			return fmt.Sprintf("%s:\nDebezium: %.300s\nmongocdc: %.300s", name, a[from:], b[from:])
		}
	}
	return ""
}
