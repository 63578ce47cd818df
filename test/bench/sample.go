package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/mongocdc/mongocdc/test/testbed"
)

// sample is the outcome of one run.
type sample struct {
	// rate is events a second, from the first delivery to the last.
	rate float64
	// events and bytes are what was delivered.
	events, bytes int
	// used is by the role of a process.
	used map[string]testbed.Usage
}

// The roles of the servers. Any other process is part of the tool that is being measured.
const (
	roleMongo = "MongoDB"
	roleNATS  = "NATS"
)

// meter measures what some processes use from now on.
type meter struct {
	roles  map[*testbed.Process]string
	before map[*testbed.Process]time.Duration
}

func (r *rig) startMeter(nats *testbed.NATS, roles map[*testbed.Process]string) meter {
	m := meter{map[*testbed.Process]string{r.mongo.Servers[0].Process: roleMongo}, map[*testbed.Process]time.Duration{}}
	maps.Copy(m.roles, roles)
	if nats != nil && len(nats.Servers) > 0 {
		m.roles[nats.Servers[0].Process] = roleNATS
	}
	for process := range m.roles {
		r.check(os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", process.Pid()), []byte("5"), 0)) // forgets its peak memory
		m.before[process] = process.Usage().CPU
	}
	return m
}

func (m meter) read() map[string]testbed.Usage {
	used := map[string]testbed.Usage{}
	for process, role := range m.roles {
		now := process.Usage()
		now.CPU -= m.before[process]
		used[role] = plus(used[role], now)
	}
	return used
}

func plus(a, b testbed.Usage) testbed.Usage {
	return testbed.Usage{CPU: a.CPU + b.CPU, RSS: a.RSS + b.RSS, PeakRSS: a.PeakRSS + b.PeakRSS}
}

// roleTool stands for all of the tool's processes together.
const roleTool = "tool"

func (s sample) usage(role string) (sum testbed.Usage) {
	for name, used := range s.used {
		if name == role || role == roleTool && name != roleMongo && name != roleNATS {
			sum = plus(sum, used)
		}
	}
	return sum
}

// samples are the runs of one contender on one workload. They are empty if it was left out.
type samples []sample

// repeat takes turns among the contenders, so that a slow minute of the machine falls on all of them.
func repeat(contenders ...func() sample) []samples {
	all := make([]samples, len(contenders))
	for range *runs {
		for i, run := range contenders {
			if run != nil {
				all[i] = append(all[i], run())
			}
		}
	}
	return all
}

// sorted is one figure of each run.
func (all samples) sorted(figure func(sample) float64) (figures []float64) {
	for _, s := range all {
		figures = append(figures, figure(s))
	}
	slices.Sort(figures)
	return figures
}

func (all samples) median(figure func(sample) float64) float64 {
	return quantile(all.sorted(figure), 0.5)
}

func (all samples) rate() float64 { return all.median(rateOf) }

func rateOf(s sample) float64 { return s.rate }

func quantile(sorted []float64, q float64) float64 {
	if len(sorted) == 0 {
		return 0
	}
	return sorted[int(q*float64(len(sorted)))]
}
