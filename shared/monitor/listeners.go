package monitor

import (
	"context"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/mongocdc/mongocdc/shared/control"
)

// scrapeTimeout is within the 10 s that Prometheus waits.
const scrapeTimeout = 5 * time.Second

var (
	listenerState      = describe("listener_state", "1 for the state that the listener is in, and 0 for the others.", "state")
	listenerEvents     = describe("listener_events_total", "The last seq given out.")
	listenerLag        = describe("listener_lag_seconds", "How far the listener is behind MongoDB.")
	listenerCursorAge  = describe("listener_cursor_age_seconds", "The age of the stored cursor.")
	listenerHeadroom   = describe("listener_oplog_headroom_seconds", "Time until the cursor would fall off the oplog. Absent where that cannot be seen.")
	listenerErrors     = describe("listener_open_errors", "Errors that subscribers have reported, and that are not resolved.")
	listenerReaders    = describe("listener_readers", "Reader replicas with a share of the listener.")
	snapshotRows       = describe("listener_snapshot_rows", "Rows that the running snapshot has delivered.")
	snapshotDocuments  = describe("listener_snapshot_documents", "The estimated total of the running snapshot.")
	subscriberBehind   = describe("subscriber_behind_pages", "Pages that a subscriber has not acknowledged.", "subscriber")
	subscriberPosition = describe("subscriber_position", "The stream sequence up to which a subscriber has acknowledged all.", "subscriber")
)

// Listeners reports what `mongocdc status` does. It reads NATS, so it sees a listener that no replica works on.
func Listeners(ctl *control.Control) prometheus.Collector {
	return collector(func(out samples) {
		ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
		defer cancel()
		statuses, err := ctl.Statuses(ctx)
		if err != nil {
			slog.Debug("no metrics for the listeners", "reason", err)
			return
		}
		ctl.AddSubscribers(ctx, statuses)
		for _, status := range statuses {
			reportListener(out, status)
		}
	})
}

func reportListener(out samples, s control.Status) {
	for _, state := range control.States {
		out.gauge(listenerState, bit(s.State == state), s.Name, string(state))
	}
	out.counter(listenerEvents, float64(s.Events), s.Name)
	out.gauge(listenerLag, float64(s.LagSeconds), s.Name)
	out.gauge(listenerErrors, float64(s.OpenErrors), s.Name)
	out.gauge(listenerReaders, float64(len(s.Readers)), s.Name)
	if !s.CursorTime.IsZero() {
		out.gauge(listenerCursorAge, max(time.Since(s.CursorTime), 0).Truncate(time.Second).Seconds(), s.Name)
	}
	if s.OplogHeadroomSeconds != nil {
		out.gauge(listenerHeadroom, float64(*s.OplogHeadroomSeconds), s.Name)
	}
	var running control.Snapshot
	if len(s.Snapshots) > 0 {
		running = s.Snapshots[0]
	}
	out.gauge(snapshotRows, float64(running.Rows), s.Name)
	out.gauge(snapshotDocuments, float64(running.Documents), s.Name)
	for _, subscriber := range s.Subscribers {
		out.gauge(subscriberBehind, float64(subscriber.Behind), s.Name, subscriber.Name)
		out.gauge(subscriberPosition, float64(subscriber.Acknowledged), s.Name, subscriber.Name)
	}
}
