package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mongocdc/mongocdc/test/testbed"
)

// storeBytes is all that NATS may keep. It is small, so that it is quick to fill.
const storeBytes = 192 << 20

var (
	collections = []string{"orders", "carts", "users", "stock"}
	replicas    = []string{
		testbed.Reader, testbed.Reader, testbed.Reader, testbed.Snapshotter, testbed.Snapshotter,
		testbed.EnvelopeBuilder, testbed.EnvelopeBuilder, testbed.Batcher, testbed.Batcher, testbed.Courier, testbed.Courier,
	}
)

// world is all that runs. Commands, writers and subscribers reach the servers directly, and services through proxies.
type world struct {
	t     testbed.T
	mongo *testbed.Mongo
	db    *testbed.Database
	nats  *testbed.NATS
	js    jetstream.JetStream
	cli   *testbed.Deployment

	services  []*service
	listeners []*listener
	writers   []*writer
	journals  []*journal
	// diary gets the start and the end of each fault.
	diary *os.File
}

// service is one replica, with a network of its own.
type service struct {
	*testbed.Service
	toNATS, toMongo *testbed.Proxy
}

func newWorld(t testbed.T, s settings) *world {
	w := &world{t: t, mongo: testbed.StartMongo(t, testbed.MongoOptions{})}
	w.db = w.mongo.Database("shop")
	w.nats = testbed.StartNATS(t, testbed.NATSOptions{SyncAlways: true, MaxStore: storeBytes})
	w.js = w.nats.Connect()
	w.cli = testbed.RunServices(t, testbed.Options{NATS: w.nats, Env: []string{"MONGO_URI=" + w.db.URI()}})
	for i, name := range collections {
		w.writers = append(w.writers, newWriter(t, w.db.Collection(name), rand.New(rand.NewPCG(s.seed, uint64(i+1)))))
	}
	newWriter(t, w.db.Collection(optionalCollection), rand.New(rand.NewPCG(s.seed, 0)))
	w.listen()
	for i, kind := range replicas {
		w.services = append(w.services, w.startService(kind, i))
	}
	w.keepLogs(s.logs)
	return w
}

func (w *world) startService(kind string, index int) *service {
	s := &service{toNATS: testbed.StartProxy(w.t, w.nats.Servers[0].Address), toMongo: testbed.StartProxy(w.t, w.mongo.Servers[0].Address)}
	options := testbed.Options{NATS: w.nats.Via(s.toNATS), Env: []string{"MONGO_URI=" + w.db.Via(s.toMongo).URI()}}
	s.Service = testbed.RunServices(w.t, options).Start(kind)
	s.Name = fmt.Sprint(kind, "-", index)
	return s
}

func (w *world) keepLogs(folder string) {
	if folder == "" {
		folder = w.t.TempDir()
	}
	testbed.Check(w.t, os.MkdirAll(folder, 0o755))
	var err error
	w.diary, err = os.Create(filepath.Join(folder, "faults.log"))
	testbed.Check(w.t, err)
	processes := []*testbed.Process{w.nats.Servers[0].Process, w.mongo.Servers[0].Process}
	for _, service := range w.services {
		processes = append(processes, service.Process)
	}
	w.t.Cleanup(func() {
		for _, process := range processes {
			name, _, _ := strings.Cut(process.Name, " ")
			testbed.Check(w.t, os.WriteFile(filepath.Join(folder, name+".log"), []byte(process.Output()), 0o600))
		}
		testbed.Check(w.t, w.diary.Close())
	})
}

func (w *world) requireRunning(process *testbed.Process) {
	if !process.Running() {
		w.t.Fatalf("%s ended by itself, with code %d", process.Name, process.Wait())
	}
}

// insist runs a command until it succeeds, since other faults may be in its way.
func (w *world) insist(args ...string) {
	testbed.Retry(w.t, "mongocdc "+strings.Join(args, " "), func() error {
		if result := w.cli.CLI(args...); result.ExitCode != 0 {
			w.note("mongocdc %s: %s", args[0], strings.TrimSpace(result.Stderr))
			pause(w.t.Context(), commandPause)
			return fmt.Errorf("it printed %s", result.Output())
		}
		return nil
	})
}

// background runs work until the run ends.
func (w *world) background(work func()) {
	var running sync.WaitGroup
	running.Go(work)
	w.t.Cleanup(running.Wait)
}
