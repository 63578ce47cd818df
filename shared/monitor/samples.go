package monitor

import "github.com/prometheus/client_golang/prometheus"

// describe names a metric that has the label "listener" first.
func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("mongocdc_"+name, help, append([]string{"listener"}, labels...), nil)
}

// collector takes its values at each scrape, so a listener that is gone leaves no series behind.
type collector func(samples)

// Describe says nothing, since which metrics there are depends on the listeners.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) { c(out) }

type samples chan<- prometheus.Metric

func (s samples) gauge(metric *prometheus.Desc, value float64, labels ...string) {
	s <- prometheus.MustNewConstMetric(metric, prometheus.GaugeValue, value, labels...)
}

func (s samples) counter(metric *prometheus.Desc, value float64, labels ...string) {
	s <- prometheus.MustNewConstMetric(metric, prometheus.CounterValue, value, labels...)
}

func bit(on bool) float64 {
	if on {
		return 1
	}
	return 0
}
