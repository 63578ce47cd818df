package testbed

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// Command describes a process.
type Command struct {
	// Name stands for the process in messages.
	Name string
	Path string
	Args []string
	// Env holds NAME=value pairs that are added to the environment.
	Env []string
	// Stdout, if set, gets standard output, which otherwise goes to [Process.Output] with standard error.
	Stdout io.Writer
	// Ready, if set, is polled after each start until it succeeds.
	Ready func() error
}

// Process is a program that can be stopped, and started again with the same ports and data.
// A change to its Command counts from the next start.
type Process struct {
	Command
	t       T
	log     *os.File
	current atomic.Pointer[execution]
}

// execution is the life of a Process from one start to its exit.
type execution struct {
	*exec.Cmd
	exited chan struct{}
}

// Start starts a process and waits until it is ready. It is killed when t ends.
func Start(t T, command Command) *Process {
	t.Helper()
	log, err := os.OpenFile(filepath.Join(t.TempDir(), "output"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	Check(t, err)
	p := &Process{Command: command, t: t, log: log}
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			t.Logf("--- %s ended its output with:\n%s", p.Name, lastLines(p.Output()))
		}
		_ = log.Close()
	})
	p.Restart()
	return p
}

// Restart stops the process if it is running, starts it, and waits until it is ready.
func (p *Process) Restart() {
	p.t.Helper()
	if p.Running() {
		p.Stop()
	}
	Check(p.t, p.launch())
	if p.Ready == nil {
		return
	}
	Retry(p.t, p.Name+" to be ready", func() error {
		if !p.Running() {
			p.t.Fatalf("%s exited with code %d before it was ready", p.Name, p.Wait())
		}
		return p.Ready()
	})
}

func (p *Process) launch() error {
	run := &execution{exec.Command(p.Path, p.Args...), make(chan struct{})}
	run.Env = environment(p.Env)
	run.Stdout, run.Stderr = p.log, p.log
	if p.Stdout != nil {
		run.Stdout = p.Stdout
	}
	run.SysProcAttr = childAttributes()

	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the thread that started the child ends, so keep that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := run.Start()
		started <- err
		if err == nil {
			_ = run.Wait() // The outcome is in ProcessState.
			close(run.exited)
		}
	}()
	if err := <-started; err != nil {
		return err
	}
	p.current.Store(run)
	return nil
}

// environment leaves out the developer's own mongocdc settings, which could point a test at a real deployment.
func environment(extra []string) []string {
	inherited := slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "MONGOCDC_") })
	return append(inherited, extra...)
}

// Running says whether the process has yet to exit. A frozen one is running.
func (p *Process) Running() bool {
	run := p.current.Load()
	if run == nil {
		return false
	}
	select {
	case <-run.exited:
		return false
	default:
		return true
	}
}

// Wait waits for the process to exit, and returns its exit code, or -1 if a signal ended it.
func (p *Process) Wait() int {
	p.t.Helper()
	run := p.current.Load()
	select {
	case <-run.exited:
	case <-time.After(Patience):
		p.t.Fatalf("timed out waiting for %s to exit", p.Name)
	}
	return run.ProcessState.ExitCode()
}

// Stop asks the process to exit, with SIGTERM, and returns its exit code.
func (p *Process) Stop() int {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	p.Thaw()
	return p.Wait()
}

// Kill ends the process as a crash would.
func (p *Process) Kill() {
	if p.Running() {
		p.Signal(syscall.SIGKILL)
		p.Wait()
	}
}

// Freeze suspends the process. Its connections stay open.
func (p *Process) Freeze() { p.Signal(syscall.SIGSTOP) }

// Thaw lets a frozen process go on.
func (p *Process) Thaw() { p.Signal(syscall.SIGCONT) }

// Signal sends a signal, unless the process has exited.
func (p *Process) Signal(signal os.Signal) { _ = p.current.Load().Process.Signal(signal) }

// Pid returns the process id since the last start.
func (p *Process) Pid() int { return p.current.Load().Process.Pid }

// Output returns all that the process has printed, over all its starts.
func (p *Process) Output() string {
	p.t.Helper()
	output, err := os.ReadFile(p.log.Name())
	Check(p.t, err)
	return string(output)
}

// lastLines returns the whole lines among the last few kilobytes of output.
func lastLines(output string) string {
	const limit = 4000
	if len(output) > limit {
		_, output, _ = strings.Cut(output[len(output)-limit:], "\n")
	}
	return output
}
