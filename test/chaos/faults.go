package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/test/testbed"
)

// kind is a way to break something.
type kind struct {
	name    string
	weight  int
	longest time.Duration
	scope
	// inflict returns once the fault has been undone.
	inflict func(*world, fault)
}

// scope is what a kind of fault can hit.
type scope struct {
	victims int
	target  func(w *world, victim int) string
}

// mongoUsers is how many of the first replicas connect to MongoDB.
const mongoUsers = 5

func ofServices(n int, part string) scope {
	return scope{n, func(w *world, i int) string { return w.services[i].Name + part }}
}

func ofListeners(part string) scope {
	return scope{2, func(w *world, i int) string { return w.listeners[i].name + part }}
}

func only(name string) scope { return scope{1, func(*world, int) string { return name }} }

var (
	anyService = ofServices(len(replicas), "")
	natsLink   = ofServices(len(replicas), " to NATS")
	mongoLink  = ofServices(mongoUsers, " to MongoDB")
)

// A replica loses its work after 5 s of silence, so the longest freezes and outages make rivals of two replicas.
var kinds = []kind{
	{"service killed", 28, 2 * time.Second, anyService, kill(aService)},
	{"service stopped", 20, 2 * time.Second, anyService, stop(aService)},
	{"service frozen", 28, 9 * time.Second, anyService, freeze(aService)},
	{"NATS link cut", 16, 7 * time.Second, natsLink, sever(toNATS, (*testbed.Proxy).Cut)},
	{"NATS link black-holed", 12, 9 * time.Second, natsLink, sever(toNATS, (*testbed.Proxy).BlackHole)},
	{"NATS replies dropped", 16, 7 * time.Second, natsLink, sever(toNATS, (*testbed.Proxy).DropReplies)},
	{"NATS requests delayed", 12, 9 * time.Second, natsLink, sever(toNATS, func(p *testbed.Proxy) { p.DelayRequests(time.Minute) })},
	{"MongoDB link cut", 12, 5 * time.Second, mongoLink, sever(toMongo, (*testbed.Proxy).Cut)},
	{"MongoDB link black-holed", 8, 9 * time.Second, mongoLink, sever(toMongo, (*testbed.Proxy).BlackHole)},
	{"NATS killed", 2, time.Second, only("NATS"), kill(theNATS)},
	{"NATS stopped", 2, time.Second, only("NATS"), stop(theNATS)},
	{"NATS frozen", 2, 7 * time.Second, only("NATS"), freeze(theNATS)},
	{"mongod killed", 1, time.Second, only("mongod"), kill(theMongod)},
	{"mongod stopped", 1, time.Second, only("mongod"), stop(theMongod)},
	{"mongod frozen", 2, 5 * time.Second, only("mongod"), freeze(theMongod)},
	{"store full", 2, 7 * time.Second, only("store"), (*world).fillStore},
	{"subscribers stalled", 6, 9 * time.Second, ofListeners("'s subscribers"), (*world).stall},
	{"edit", 16, 0, ofListeners(""), func(w *world, f fault) { w.edit(w.listeners[f.victim], f.random()) }},
	{"pause", 4, 2 * time.Second, ofListeners(""), (*world).pauseListener},
	{"backfill", 10, 0, ofListeners(""), (*world).backfill},
}

func (f fault) random() *rand.Rand { return rand.New(rand.NewPCG(f.seed, 0)) }

func aService(w *world, f fault) *testbed.Process  { return w.services[f.victim].Process }
func theNATS(w *world, _ fault) *testbed.Process   { return w.nats.Servers[0].Process }
func theMongod(w *world, _ fault) *testbed.Process { return w.mongo.Servers[0].Process }

type processChoice func(*world, fault) *testbed.Process

func kill(choose processChoice) func(*world, fault) {
	return upset(choose, (*testbed.Process).Kill, (*testbed.Process).Restart)
}

func stop(choose processChoice) func(*world, fault) {
	return upset(choose, func(p *testbed.Process) { p.Stop() }, (*testbed.Process).Restart)
}

func freeze(choose processChoice) func(*world, fault) {
	return upset(choose, (*testbed.Process).Freeze, (*testbed.Process).Thaw)
}

func upset(choose processChoice, do, undo func(*testbed.Process)) func(*world, fault) {
	return func(w *world, f fault) {
		process := choose(w, f)
		w.requireRunning(process)
		do(process)
		if pause(w.t.Context(), f.lasts); w.t.Context().Err() == nil {
			undo(process)
		}
	}
}

func toNATS(s *service) *testbed.Proxy  { return s.toNATS }
func toMongo(s *service) *testbed.Proxy { return s.toMongo }

func sever(link func(*service) *testbed.Proxy, how func(*testbed.Proxy)) func(*world, fault) {
	return func(w *world, f fault) {
		proxy := link(w.services[f.victim])
		how(proxy)
		pause(w.t.Context(), f.lasts)
		proxy.Heal()
	}
}

func (w *world) stall(f fault) {
	l := w.listeners[f.victim]
	l.stalled.Lock()
	defer l.stalled.Unlock()
	pause(w.t.Context(), f.lasts)
}

func (w *world) pauseListener(f fault) {
	w.insist("pause", w.listeners[f.victim].name)
	pause(w.t.Context(), f.lasts)
	w.insist("resume", w.listeners[f.victim].name)
}

func (w *world) backfill(f fault) {
	w.insist("snapshot", w.listeners[f.victim].name, collections[f.random().IntN(len(collections))], "--detach")
}

// codeStoreFull is NATS's "insufficient resources".
const codeStoreFull = 10023

// fillStore has another stream take all of the store that is free, down to the last few bytes.
func (w *world) fillStore(f fault) {
	const ballast = "BALLAST"
	ask := func(what string, request func(context.Context) error) {
		testbed.Retry(w.t, what, func() error {
			ctx, cancel := context.WithTimeout(w.t.Context(), requestTimeout)
			defer cancel()
			return request(ctx)
		})
	}
	ask("a stream for ballast", func(ctx context.Context) error {
		_, err := w.js.CreateStream(ctx, jetstream.StreamConfig{Name: ballast})
		return err
	})
	for load := make([]byte, 1000<<10); len(load) > 0; {
		ask("the store to fill", func(ctx context.Context) error {
			_, err := w.js.Publish(ctx, ballast, load)
			if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && refusal.ErrorCode == codeStoreFull {
				load, err = load[:len(load)/4], nil
			}
			return err
		})
	}
	w.note("the store is full")
	pause(w.t.Context(), f.lasts)
	ask("the ballast to go", func(ctx context.Context) error {
		if err := w.js.DeleteStream(ctx, ballast); !errors.Is(err, jetstream.ErrStreamNotFound) {
			return err
		}
		return nil
	})
}
