package listener

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func write(t *testing.T, f *File) string {
	t.Helper()
	text, err := f.YAML()
	require.NoError(t, err)
	return string(text)
}

func requireRoundTrip(t *testing.T, f *File) {
	t.Helper()
	text := write(t, f)
	requireSame(t, f, parse(t, text), text)
}

func TestYAMLLeavesOutDefaults(t *testing.T) {
	tidy := `connections:
  - name: shop
    uri: ${MONGODB_URI}
listeners:
  - name: orders
    connection: shop
    collections: [orders, crm.customers]
    pipeline: |-
      [
        {$unset: "fullDocument.notes"} // private
      ]
    properties:
      snapshot.fetch.size: 500
    maxWaitTime: 0s
    subscribers:
      - audit
      - name: warehouse
        ackWait: 5m
    output: events
    retention:
      bytes: 2GB
`
	require.Equal(t, tidy, write(t, parse(t, tidy+"    pageSize: 250\n    format: debezium\n")))
}

func TestYAMLReadsBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", " ", ",", ": ", " #", "\n", "\r", "\t", "'", `"`, `\`, "“", "é", "😀", "{{", "[", "- ", "null", "007", "true", "~", "<<", "!", "&", "\u2028"}
	awkward := func(except string) string {
		var text string
		for range 1 + random.IntN(4) {
			if piece := pieces[random.IntN(len(pieces))]; !strings.ContainsAny(piece, except) {
				text += piece
			}
		}
		return text
	}
	trimmed := func(except string) string {
		if text := strings.TrimSpace(awkward(except)); text != "" {
			return text
		}
		return "a"
	}
	for range 500 {
		f := parse(t, fullFile(t))
		l := &f.Listeners[0]
		l.Description = trimmed("")
		l.Collections = []string{trimmed(""), "b"}
		l.Where = "{a: " + stringLiteral(awkward("")) + "}"
		l.Properties["mongodb.password"] = awkward("") + "a" + awkward("")
		l.Webhook.Headers["A"] = trimmed("\r\n")
		l.MaxWaitTime = time.Duration(random.Int64() >> random.IntN(64))
		l.Retention.Age = time.Duration(random.IntN(1000)) * time.Hour
		l.Retention.Bytes = leastRetention + random.Uint64()>>(14+random.IntN(50))
		requireRoundTrip(t, f)
	}
}

func TestRedactedFileCanBeAppliedAgain(t *testing.T) {
	stored := parse(t, fullFile(t))
	shown := write(t, stored.Redacted())
	require.NotContains(t, shown, "hunter2")
	require.Contains(t, shown, "${MONGO_KEY}")
	requireSame(t, parse(t, fullFile(t)), stored, "redacting leaves the original alone")

	restore := func(text string) (Connection, Listener, error) {
		f := parse(t, text)
		c, err := f.Connections[0].RestoreSecrets(stored.Connections[0])
		if err != nil {
			return c, Listener{}, err
		}
		l, err := f.Listeners[0].RestoreSecrets(stored.Listeners[0])
		return c, l, err
	}
	c, l, err := restore(shown)
	require.NoError(t, err)
	require.Equal(t, stored.Connections[0], c)
	require.Equal(t, stored.Listeners[0], l)

	c, _, err = restore(strings.Replace(shown, "/shop?", "/crm?", 1))
	require.NoError(t, err)
	require.Equal(t, "mongodb://ann:hunter2@db:27017/crm?replicaSet=rs0", c.URI)

	for _, edit := range [][2]string{
		{"@db:", "@other:"}, {"//ann", "//bob"}, {"rs0", "rs0&proxyHost=other"}, {"user: ann", "user: bob"},
		{"connection: shop", "connection: other"}, {"example.com/in?token=*****", "example.org/in"}, {"/in?", "/out?"}, {"Authorization", "X-Other"},
	} {
		require.Contains(t, shown, edit[0])
		_, _, err := restore(strings.Replace(shown, edit[0], edit[1], 1))
		require.ErrorContains(t, err, "type the secret again", edit)
		require.NotContains(t, err.Error(), "hunter2")
	}

	_, err = stored.Listeners[0].Redacted().RestoreSecrets(Listener{})
	require.ErrorContains(t, err, "none is stored")
}
