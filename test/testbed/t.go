package testbed

import (
	"context"
	"os"
	"sync"
)

// T is the part of testing.TB that the testbed needs. [Program] gives one to a main function.
type T interface {
	Helper()
	Logf(format string, args ...any)
	Fatalf(format string, args ...any)
	Failed() bool
	Cleanup(func())
	TempDir() string
	Context() context.Context
}

// Check fails t if err is not nil.
func Check(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Scope calls body, and then ends all that body started. It lets a program make several runs, each on new servers.
func Scope(t T, body func(T)) {
	inner := scope{t, new(cleanups)}
	t.Cleanup(inner.cleanups.run)
	body(inner)
	inner.cleanups.run()
}

// scope is a T whose processes and folders have a lifetime of their own.
type scope struct {
	T
	cleanups *cleanups
}

func (s scope) Cleanup(f func()) { s.cleanups.add(f) }
func (s scope) TempDir() string  { return tempDir(s) }

func tempDir(t T) string {
	dir, err := os.MkdirTemp("", "mongocdc-testbed-")
	Check(t, err)
	t.Cleanup(func() { Check(t, os.RemoveAll(dir)) })
	return dir
}

// cleanups is a stack of functions to call at the end.
type cleanups struct {
	mu    sync.Mutex
	stack []func()
}

func (c *cleanups) add(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stack = append(c.stack, f)
}

func (c *cleanups) pop() (f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if last := len(c.stack) - 1; last >= 0 {
		f, c.stack = c.stack[last], c.stack[:last]
	}
	return f
}

func (c *cleanups) run() {
	for f := c.pop(); f != nil; f = c.pop() {
		// Fatalf ends its goroutine, and must not keep the remaining functions from running.
		var call sync.WaitGroup
		call.Go(f)
		call.Wait()
	}
}
