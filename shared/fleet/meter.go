package fleet

import (
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/mongocdc/mongocdc/shared/bus"
	"github.com/mongocdc/mongocdc/shared/fault"
	"github.com/mongocdc/mongocdc/shared/pace"
	"github.com/mongocdc/mongocdc/shared/store"
)

const recoveryTime = 500 * time.Millisecond

// Meter collects what a replica reports about one listener. It outlives the tasks that fill it in, so its counts
// go on across edits.
type Meter struct {
	log *slog.Logger
	// urgent is raised for news that should not wait for the next heartbeat.
	urgent pace.Signal

	mu      sync.Mutex
	report  store.Report
	trouble error
	// recovering is when the task said that its trouble was over.
	recovering time.Time
	// The lag was report.LagSeconds until due, and grows from then on. A zero due means that nothing is waiting.
	due time.Time
	// The rate is measured from the count at the last sample.
	sampled   time.Time
	sampledAt uint64
}

// Update changes the report.
func (m *Meter) Update(change func(*store.Report)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change(&m.report)
}

// Count adds to the number of events passed on.
func (m *Meter) Count(events int) { m.Update(func(r *store.Report) { r.Events += uint64(events) }) }

// Lag says how old the input is, and when the next word is due. If none comes by then, the lag grows.
func (m *Meter) Lag(lag time.Duration, due time.Time) {
	m.Update(func(r *store.Report) { r.LagSeconds, m.due = int64(max(lag, 0)/time.Second), due })
}

// Reached says which frame of its input a stage has taken up.
func (m *Meter) Reached(entry bus.Entry) {
	m.Update(func(r *store.Report) { r.Backlog = entry.Pending })
	if entry.Pending == 0 {
		m.Lag(0, time.Time{})
	} else {
		m.Lag(time.Since(entry.Stored), time.Now())
	}
}

// Working says that the task has begun, or that its trouble is over. The latter is believed once it has lasted, so
// that a task which fails again at once does not flicker between states.
func (m *Meter) Working() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.trouble == nil {
		m.set(true, nil)
	} else if m.recovering.IsZero() {
		m.recovering = time.Now()
	}
}

// Trouble says why the task is not getting on.
func (m *Meter) Trouble(err error) { m.setState(false, err) }

func (m *Meter) setState(working bool, trouble error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.set(working, trouble)
}

func (m *Meter) set(working bool, trouble error) {
	m.recovering = time.Time{}
	problem := ""
	if trouble != nil {
		problem = trouble.Error()
	}
	if working == m.report.Working && problem == m.report.Problem {
		return
	}
	failed := fault.Is(trouble, fault.Lasting|fault.Final)
	switch {
	case failed:
		m.log.Error("failed", "reason", problem)
	case trouble != nil && m.trouble == nil:
		m.log.Warn("waiting", "reason", problem)
	case working && m.trouble != nil:
		m.log.Info("going on")
	}
	m.trouble, m.report.Working, m.report.Problem, m.report.Failed = trouble, working, problem, failed
	m.urgent.Raise()
}

// troubled reports whether the present trouble is of a kind.
func (m *Meter) troubled(kind fault.Kind) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return fault.Is(m.trouble, kind)
}

// Report is the report as of now.
func (m *Meter) Report() store.Report {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	if !m.recovering.IsZero() && now.Sub(m.recovering) > recoveryTime {
		m.set(true, nil)
	}
	if elapsed := now.Sub(m.sampled); elapsed >= store.HeartbeatInterval*9/10 {
		m.report.Rate = math.Round(10*float64(m.report.Events-m.sampledAt)/elapsed.Seconds()) / 10
		m.sampled, m.sampledAt = now, m.report.Events
	}
	report := m.report
	if !m.due.IsZero() && now.After(m.due) {
		report.LagSeconds += int64(now.Sub(m.due) / time.Second)
	}
	return report
}
