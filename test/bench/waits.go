package main

import (
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func timed(f func()) time.Duration {
	began := time.Now()
	f()
	return time.Since(began)
}

// millisCell repeats something that times itself.
func millisCell(run func() time.Duration) string {
	var millis []float64
	for range *runs {
		millis = append(millis, run().Seconds()*1000)
	}
	return rangeCell(millis)
}

func timeCell(f func()) string { return millisCell(func() time.Duration { return timed(f) }) }

func measureWaits(r *rig) {
	t := newTable("What people wait for, in ms", "wait", "time")
	r.measure("commands", func(r *rig) { timeCommands(r, t) })
	r.measure("hand-over", func(r *rig) { timeHandOvers(r, t) })
	r.measure("restart", func(r *rig) { timeRestart(r, t) })
	t.print()
}

func timeCommands(r *rig, t *table) {
	db := r.database()
	t.add("from starting `run` on an empty folder to the first event", millisCell(func() (took time.Duration) {
		r.scope(func(r *rig) {
			took = timed(func() { testbed.Run(r, testbed.Options{}).Listen(db, "first").Drain(db, "orders") })
		})
		return took
	}))
	p := r.startOneProcess()
	t.add("`apply` of a new listener", timeCell(func() { p.Apply(db.ListenerFile(newListenerName())) }))
	t.add("`status`", timeCell(func() { p.MustCLI("status") }))
}

func timeHandOvers(r *rig, t *table) {
	const collections = 6
	db, p := r.database(), r.startServices(r.startNATS())
	for i := range collections {
		r.check(db.CreateCollection(r.Context(), collectionName(i)))
	}
	pages := p.Listen(db, "shared")
	everyCollection := func() {
		for i := range collections {
			db.Insert(collectionName(i), bson.D{})
		}
		pages.Events(collections)
	}
	addReader := func() (added *testbed.Service) {
		added = p.Start(testbed.Reader)
		p.WaitStatus("shared", "have two readers", func(s testbed.Status) bool {
			return len(s.Readers) == 2 && len(s.Readers[0].Collections) == len(s.Readers[1].Collections)
		})
		everyCollection()
		return added
	}
	var joins []float64
	for _, end := range []struct {
		name string
		do   func(*testbed.Service)
	}{
		{"stopped", func(s *testbed.Service) { s.Stop() }},
		{"killed", func(s *testbed.Service) { s.Kill() }},
		{"frozen", func(s *testbed.Service) { s.Freeze() }},
	} {
		t.add(fmt.Sprintf("a %s reader's collections flow again", end.name), millisCell(func() time.Duration {
			var reader *testbed.Service
			joins = append(joins, timed(func() { reader = addReader() }).Seconds()*1000)
			defer reader.Kill()
			return timed(func() { end.do(reader); everyCollection() })
		}))
	}
	t.add("a new reader has its share", rangeCell(joins))
}

func timeRestart(r *rig, t *table) {
	const listeners, documents = 10, 1000 // each stores a gigabyte
	w := workload{write: inserts, count: documents, shape: articles(latin, 1_000_000), snapshot: true, listener: []string{promptly}}
	b, p := r.prepare(w), r.startOneProcess()
	for i := range listeners {
		p.Apply(b.listenerFile(fmt.Sprint("full", i)))
		p.awaitSeq(fmt.Sprint("full", i), documents)
	}
	pages := p.Listen(b.db, "small", "collections: small")
	for _, stop := range []struct {
		name string
		do   func()
	}{{"a stop", func() { p.Main.Stop() }}, {"a kill", p.Main.Kill}} {
		t.add("from starting `run` on 10 GB after "+stop.name+" to the first event", millisCell(func() time.Duration {
			stop.do()
			return timed(func() { p.Main.Restart(); pages.Drain(b.db, "small") })
		}))
	}
}
