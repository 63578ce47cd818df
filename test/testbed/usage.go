package testbed

import (
	"time"

	"github.com/prometheus/procfs"
)

// Usage is what a process has used since its last start. Sizes are in bytes.
type Usage struct {
	CPU          time.Duration
	RSS, PeakRSS uint64
}

// Usage measures a running process. It needs Linux.
func (p *Process) Usage() Usage {
	p.t.Helper()
	proc, err := procfs.NewProc(p.Pid())
	Check(p.t, err)
	stat, err := proc.Stat()
	Check(p.t, err)
	status, err := proc.NewStatus()
	Check(p.t, err)
	return Usage{CPU: time.Duration(stat.CPUTime() * float64(time.Second)), RSS: status.VmRSS, PeakRSS: status.VmHWM}
}
