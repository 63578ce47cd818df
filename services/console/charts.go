package console

import (
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/mongocdc/mongocdc/shared/control"
)

const (
	chartWindow    = 2 * time.Minute
	sampleInterval = 1500 * time.Millisecond // a little under the pages' own, so that each of their requests counts
	chartWidth     = 120
	chartHeight    = 30
)

// history keeps what the pages have lately seen of each listener, for their charts. It costs nothing while no page is open.
type history struct {
	mutex   sync.Mutex
	samples map[string][]sample // by instance
}

type sample struct {
	at        time.Time
	rate, lag float64
}

// watched is a status with its charts.
type watched struct {
	control.Status
	RateChart, LagChart chart
}

// chart is the points of an SVG line, and of the area under it.
type chart struct{ Line, Area string }

func (h *history) record(now time.Time, statuses ...control.Status) []watched {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.samples == nil {
		h.samples = map[string][]sample{}
	}
	maps.DeleteFunc(h.samples, func(_ string, samples []sample) bool { return now.Sub(samples[len(samples)-1].at) > chartWindow })
	all := make([]watched, len(statuses))
	for i, s := range statuses {
		samples := h.samples[s.Instance]
		if len(samples) == 0 || now.Sub(samples[len(samples)-1].at) >= sampleInterval {
			samples = append(samples, sample{now, s.EventsPerSecond, float64(s.LagSeconds)})
		}
		for now.Sub(samples[0].at) > chartWindow {
			samples = samples[1:]
		}
		h.samples[s.Instance] = samples
		// The least scale keeps a second of lag from looking like a mountain.
		all[i] = watched{s, plot(samples, 1, func(s sample) float64 { return s.rate }), plot(samples, 10, func(s sample) float64 { return s.lag })}
	}
	return all
}

// plot spreads the samples over the whole width, by their times. A lone one is a level line.
func plot(samples []sample, leastScale float64, value func(sample) float64) chart {
	if len(samples) == 1 {
		samples = []sample{samples[0], samples[0]}
		samples[1].at = samples[1].at.Add(sampleInterval)
	}
	scale, first := leastScale, samples[0].at
	for _, s := range samples {
		scale = max(scale, value(s))
	}
	length := samples[len(samples)-1].at.Sub(first)
	var line strings.Builder
	for _, s := range samples {
		fmt.Fprintf(&line, "%d,%d ", chartWidth*s.at.Sub(first)/length, chartHeight-1-int((chartHeight-4)*value(s)/scale))
	}
	return chart{line.String(), fmt.Sprintf("%s%d,%d 0,%[3]d", line.String(), chartWidth, chartHeight)}
}
