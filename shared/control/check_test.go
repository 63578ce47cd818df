package control

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/source"
)

func TestOplogFinding(t *testing.T) {
	const gigabyte, day = 1 << 30, 24 * time.Hour
	now := time.Date(2026, 1, 10, 0, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		span, behind time.Duration
		full         float64
		severity     Severity
		message      string
	}{
		"keeping up":                 {2 * day, 10 * time.Second, 1, SeverityOK, "about 2 days"},
		"just short of halfway":      {2 * day, 23 * time.Hour, 1, SeverityOK, "23 hours behind"},
		"past halfway":               {2 * day, 25 * time.Hour, 1, SeverityWarning, "falls off the oplog in about 23 hours"},
		"a short window":             {2 * time.Hour, time.Second, 1, SeverityWarning, "only about 2 hours"},
		"at the start of a new log":  {time.Hour, time.Hour, 0.01, SeverityOK, "about 4 days"},
		"while a new log fills fast": {time.Hour, time.Hour, 0.8, SeverityWarning, "in about 15 minutes"},
	} {
		t.Run(name, func(t *testing.T) {
			var f findings
			checkOplog(&f, source.Oplog{Oldest: now.Add(-c.span), Newest: now, Bytes: c.full * gigabyte, MaxBytes: gigabyte}, now.Add(-c.behind))
			require.Equal(t, c.severity, f.list[0].Severity)
			require.Contains(t, f.list[0].Message, c.message)
		})
	}
}

func TestRetentionFindingCountsOnlyWhatIsUnacknowledged(t *testing.T) {
	finding := func(subscribers ...bus.Subscriber) Finding {
		var f findings
		checkRetention(&f, listener.Retention{Bytes: 1000, WhenFull: listener.Wait}, 950, 100, subscribers)
		return f.list[0]
	}
	require.Equal(t, SeverityOK, finding(bus.Subscriber{Name: "quick", Behind: 1}).Severity)
	require.Equal(t, SeverityWarning, finding().Severity)
	held := finding(bus.Subscriber{Name: "quick", Behind: 1}, bus.Subscriber{Name: "slow", Behind: 90})
	require.Equal(t, SeverityWarning, held.Severity)
	require.Contains(t, held.Message, "slow")
}
