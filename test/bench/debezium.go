package main

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/mongocdc/mongocdc/test/debezium"
	"github.com/mongocdc/mongocdc/test/testbed"
)

// tuned is Debezium's configuration for one collection, with what its documentation advises for speed.
func tuned(db *testbed.Database) map[string]string {
	properties := map[string]string{
		"capture.scope": "collection", "capture.target": db.NS(collectionName(0)),
		"snapshot.mode": "no_data", "snapshot.max.threads": "2", "snapshot.fetch.size": "10000",
		"max.batch.size": "4096", "max.queue.size": "16384",
		"poll.interval.ms": "2", "tombstones.on.delete": "false",
	}
	for pair := range strings.FieldsSeq(*tuning) {
		name, value, _ := strings.Cut(pair, "=")
		properties[name] = value
	}
	return properties
}

func (b *backlog) connector() map[string]string {
	properties := tuned(b.db)
	if b.snapshot {
		properties["snapshot.mode"] = "initial"
	} else {
		properties["capture.start.op.time"] = fmt.Sprint(int64(b.time.T)<<32 | int64(b.time.I))
	}
	if b.large { // counting bytes slows Debezium down, so it is asked to only where it would run out of memory
		properties["max.queue.size.in.bytes"], properties["max.batch.size"] = fmt.Sprint(64<<20), fmt.Sprint(b.count/20)
	}
	if b.preImages {
		properties["capture.mode"] = "change_streams_update_full_with_pre_image"
	}
	if b.pipeline != "" {
		properties["cursor.pipeline"] = b.pipeline
	}
	return properties
}

// debeziumOn returns a run of Debezium into a sink, or nil if it is left out.
func (r *rig) debeziumOn(b *backlog, sink debezium.Sink, nats *testbed.NATS) func() sample {
	if !*peer {
		return nil
	}
	return func() sample { return r.runDebezium(b, sink, nats, *limit) }
}

// warmUp repeats a backlog until the JVM has run for a minute, and has stopped getting faster at it.
func (r *rig) warmUp(b *backlog, nats *testbed.NATS) {
	if !*peer {
		return
	}
	r.runDebezium(b, debezium.JetStream, nats, *limit/2)
	for before, rate := -1.0, 0.0; rate > 1.05*before || r.jvm().Usage().CPU < time.Minute; {
		before, rate = rate, r.runDebezium(b, debezium.Discard, nats, *limit).rate
		r.Logf("warming Debezium up: %s events/s", rounded(rate))
	}
}

func (r *rig) runDebezium(b *backlog, sink debezium.Sink, nats *testbed.NATS, limit time.Duration) (s sample) {
	jvm, prefix := r.jvm(), newListenerName()
	jvm.Reconfigure(debezium.Options{Mongo: r.mongo, Sink: sink, NATS: nats, Prefix: prefix, Properties: b.connector()})
	first := jvm.WaitProgress(1)
	meter, last := r.startMeter(nats, map[*testbed.Process]string{jvm.Process: "Debezium"}), first
	for last.Records < b.events && last.Time.Sub(first.Time) < limit {
		last = jvm.WaitProgress(last.Records + 1)
	}
	used := meter.read()
	jvm.Reconfigure(debezium.Options{Mongo: r.mongo, Sink: debezium.None})

	s.rate = float64(last.Records-first.Records) / math.Max(last.Time.Sub(first.Time).Seconds(), 1e-9)
	if sink == debezium.JetStream {
		js := nats.Connect()
		defer js.Conn().Close()
		s = r.verify(js, debezium.Stream(prefix), b, last.Records >= b.events)
		r.check(js.DeleteStream(r.Context(), debezium.Stream(prefix)))
	}
	s.used, s.events = used, last.Records-first.Records
	return s
}
