package monitor

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/mongocdc/mongocdc/shared/store"
)

// The label is "stage" because Kubernetes scrapers have their own use for "service".
var (
	stageEvents   = describe("stage_events_total", "Events that this replica has passed on.", "stage")
	stageSkipped  = describe("stage_skipped_total", "Documents that this replica announced instead of delivering.", "stage")
	stageNoImages = describe("stage_missing_images_total", "Events that lacked a pre- or post-image that was asked for.", "stage")
	stageLag      = describe("stage_lag_seconds", "The age of the input that this replica is working on.", "stage")
	stageBacklog  = describe("stage_backlog_frames", "Frames that wait for this replica.", "stage")
	stageWorking  = describe("stage_working", "1 while this replica is getting on with the listener.", "stage")
)

// Stages reports this process's own work, from memory.
func Stages(reports func() map[store.Service][]store.Report) prometheus.Collector {
	return collector(func(out samples) {
		for service, reports := range reports() {
			for _, r := range reports {
				name, _, _ := strings.Cut(r.Listener, ".")
				labels := []string{name, string(service)}
				out.counter(stageEvents, float64(r.Events), labels...)
				out.counter(stageSkipped, float64(r.Skipped), labels...)
				out.counter(stageNoImages, float64(r.MissingImages), labels...)
				out.gauge(stageLag, float64(r.LagSeconds), labels...)
				out.gauge(stageBacklog, float64(r.Backlog), labels...)
				out.gauge(stageWorking, bit(r.Working), labels...)
			}
		}
	})
}
