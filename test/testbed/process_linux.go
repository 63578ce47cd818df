package testbed

import "syscall"

// childAttributes keeps Ctrl-C from a child, so that processes are stopped in order, and kills it if its parent dies.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
