package testbed

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"syscall"
)

// Program is the main function of a program that uses the testbed. When body returns, fails or panics, or at Ctrl-C,
// it cleans up and exits: with 1 after a failure, else with 0.
func Program(body func(T)) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	p := new(program)
	p.ctx, p.end = context.WithCancel(ctx)
	go func() {
		defer p.end()
		defer func() {
			if cause := recover(); cause != nil {
				p.Fatalf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		body(p)
	}()
	<-p.ctx.Done()
	p.cleanups.run()
	stop()
	if p.Failed() {
		os.Exit(1)
	}
	os.Exit(0)
}

type program struct {
	ctx      context.Context
	end      context.CancelFunc
	failed   atomic.Bool
	cleanups cleanups
}

func (p *program) Helper()                  {}
func (p *program) Failed() bool             { return p.failed.Load() }
func (p *program) Cleanup(f func())         { p.cleanups.add(f) }
func (p *program) TempDir() string          { return tempDir(p) }
func (p *program) Context() context.Context { return p.ctx }

func (p *program) Logf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

func (p *program) Fatalf(format string, args ...any) {
	// Once the program is ending, work fails only because its servers are being stopped.
	if p.ctx.Err() == nil {
		p.Logf(format, args...)
		p.failed.Store(true)
		p.end()
	}
	runtime.Goexit()
}
