package main

import (
	"sync"

	"github.com/mongocdc/mongocdc/test/debezium"
	"github.com/mongocdc/mongocdc/test/testbed"
)

// rig is the servers that all contenders share.
type rig struct {
	testbed.T
	mongo *testbed.Mongo
	// jvm is started at first use, and stays warm from then on.
	jvm func() *debezium.Peer
	// wants reports whether a measurement of the present section was asked for.
	wants func(name string) bool
}

func newRig(t testbed.T) *rig {
	r := &rig{T: t, mongo: testbed.StartMongo(t, testbed.MongoOptions{CacheGB: 6, NoopSeconds: 10, Args: []string{"--oplogSize=6000"}})}
	r.jvm = sync.OnceValue(func() *debezium.Peer {
		return debezium.Start(t, debezium.Options{Mongo: r.mongo, Sink: debezium.None, JVMArgs: []string{"-Xmx1g", "-XX:+UseParallelGC"}})
	})
	return r
}

// scope calls body with a rig whose processes end when it returns.
func (r *rig) scope(body func(*rig)) {
	testbed.Scope(r.T, func(t testbed.T) {
		inner := *r
		inner.T = t
		body(&inner)
	})
}

// measure is scope, if the name was asked for.
func (r *rig) measure(name string, body func(*rig)) {
	if r.wants(name) {
		r.Logf("measuring %s", name)
		r.scope(body)
	}
}

func (r *rig) check(err error) { testbed.Check(r, err) }

// startNATS starts a server with the settings of the compose stack and of `mongocdc run`.
func (r *rig) startNATS() *testbed.NATS {
	return testbed.StartNATS(r, testbed.NATSOptions{SyncAlways: true, MaxPayload: 8 << 20})
}

// database returns a new one, which is dropped when the rig's scope ends.
func (r *rig) database() *testbed.Database {
	db := r.mongo.NewDatabase()
	r.Cleanup(func() { _ = db.Drop(r.Context()) }) // fails only if the server is being stopped
	return db
}
