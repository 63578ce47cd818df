package simulation

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
)

// scheduler runs one process at a time, for one step, in an order that its seed decides.
type scheduler struct {
	*rand.Rand
	processes []*process
	steps     int
	// faulty allows crashes, failed writes and early time-outs, at about one in faultOdds of the chances.
	faulty    bool
	faultOdds int
	// log is nil unless the run is traced.
	log   func(format string, args ...any)
	ready []*process
}

// host is a replica, or anything else whose processes freeze together.
type host struct {
	name   string
	speed  int
	frozen bool
}

// process is straight-line code that hands control back before each read or write.
type process struct {
	*host
	scheduler *scheduler
	resume    func() (struct{}, bool)
	kill      func()
	yield     func(struct{}) bool
	// until is what the process waits for, if anything, and timed says that it may give up.
	until func() bool
	timed bool
	over  bool
}

// abort unwinds a process that is killed, or that gives up its attempt after an error.
type abort struct{}

// violation is a broken promise. It ends the run.
type violation struct{ error }

func violate(format string, args ...any) { panic(violation{fmt.Errorf(format, args...)}) }

func (s *scheduler) oneIn(n int) bool { return s.IntN(n) == 0 }

func (s *scheduler) fault() bool { return s.faulty && s.oneIn(s.faultOdds) }

func pick[T any](s *scheduler, from []T) T { return from[s.IntN(len(from))] }

// spawn starts a process that calls attempt until that returns, as a service does after each error.
func (s *scheduler) spawn(h *host, attempt func(*process)) *process {
	p := &process{host: h, scheduler: s}
	p.resume, p.kill = iter.Pull(func(yield func(struct{}) bool) {
		for p.yield = yield; !p.over; {
			p.try(attempt)
		}
	})
	s.processes = append(s.processes, p)
	return p
}

// later runs one action at some later step. It may outlive whoever asked for it, as a request on the wire does.
func (s *scheduler) later(h *host, action func()) {
	p := &process{host: h, scheduler: s, kill: func() {}}
	p.resume = func() (struct{}, bool) {
		p.over = true
		action()
		return struct{}{}, false
	}
	s.processes = append(s.processes, p)
}

// advance runs one process, and reports whether any could run. Without faults, time-outs come only when none can.
func (s *scheduler) advance() bool {
	s.processes = slices.DeleteFunc(s.processes, func(p *process) bool { return p.over })
	if s.gather(s.faulty && s.oneIn(4)) == 0 && s.gather(true) == 0 {
		return false
	}
	s.steps++
	for {
		if p := pick(s, s.ready); s.IntN(maxSpeed) < p.speed {
			p.resume()
			return true
		}
	}
}

const maxSpeed = 8

func (s *scheduler) gather(timeouts bool) int {
	s.ready = s.ready[:0]
	for _, p := range s.processes {
		if !p.frozen && (p.until == nil || p.timed && timeouts || p.until()) {
			s.ready = append(s.ready, p)
		}
	}
	return len(s.ready)
}

func (s *scheduler) stopAll() {
	for _, p := range s.processes {
		p.stop()
	}
}

func (p *process) try(attempt func(*process)) {
	defer func() {
		if cause := recover(); cause != nil && cause != (abort{}) {
			panic(cause)
		}
	}()
	attempt(p)
	p.over = true
}

// stop ends the process where it stands.
func (p *process) stop() {
	p.over = true
	p.kill()
}

// await returns at some step at which the condition holds. It may be nil.
func (p *process) await(condition func() bool) {
	p.until, p.timed = condition, false
	p.pause()
}

// awaitOrTimeOut reports whether the condition came to hold in time.
func (p *process) awaitOrTimeOut(condition func() bool) bool {
	p.until, p.timed = condition, true
	p.pause()
	return condition()
}

// step lets anything else happen before the next read or write.
func (p *process) step() { p.await(nil) }

func (p *process) pause() {
	if !p.yield(struct{}{}) {
		panic(abort{})
	}
}

// giveUp ends this attempt. The next starts from stored state.
func (p *process) giveUp(why string) {
	p.trace("starts over: %s", why)
	p.step()
	panic(abort{})
}

// write sends a request. One that fails was lost, or was carried out but not answered, or is still on its way.
func (p *process) write(request func()) {
	p.step()
	s := p.scheduler
	if !s.fault() {
		request()
		return
	}
	switch s.IntN(3) {
	case 0:
		p.giveUp("its write was lost")
	case 1:
		request()
		p.giveUp("its write was not answered")
	default:
		s.later(&host{name: "the network", speed: 1}, request)
		p.giveUp("its write is late")
	}
}

// background does a write beside the process's own work, unless a fault gets in the way.
func (p *process) background(request func()) {
	if s := p.scheduler; !s.fault() {
		s.later(p.host, request)
	} else {
		p.giveUp("a background write failed")
	}
}

func (p *process) trace(format string, args ...any) { p.scheduler.record(p.name, format, args...) }

func (s *scheduler) record(who, format string, args ...any) {
	if s.log != nil {
		s.log("%5d %s: %s", s.steps, who, fmt.Sprintf(format, args...))
	}
}
