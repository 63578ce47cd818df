package main

import (
	"fmt"
	"time"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func measureScale(r *rig) {
	r.measure("readers", measureReaders)
	r.measure("collections", measureCollections)
	r.measure("idle", measureIdle)
}

func measureReaders(r *rig) {
	b := r.prepare(workload{name: "readers", write: inserts, count: 200_000, collections: 16})
	p := r.startServices(r.startNATS())
	roles := []string{testbed.Reader, testbed.EnvelopeBuilder, testbed.Batcher, roleNATS, roleMongo}
	t := newTable("Inserts over 16 collections: CPU per event in µs, and peak MB", append([]string{"readers", "events/s"}, roles...)...)
	for _, readers := range []int{1, 2, 4} {
		for len(p.Replicas(testbed.Reader)) < readers {
			p.awaitReady(p.Start(testbed.Reader))
		}
		all := repeat(func() sample { return p.read(b) })[0]
		row := []string{fmt.Sprint(readers), all.rateCell()}
		for _, role := range roles {
			row = append(row, all.cpuCell(role)+" / "+all.memoryCell(role))
		}
		t.add(row...)
	}
	t.print()
}

func (p product) awaitReady(service *testbed.Service) {
	testbed.Retry(p, service.Name, func() error {
		_, err := fetch(service.HTTP + "/readyz")
		return err
	})
}

func measureCollections(r *rig) {
	one, many := r.prepare(insertsWorkload), r.prepare(workload{name: "collections", write: inserts, count: 200_000, collections: 2000})
	many.reshaped = true // finding a document's collection would take longer than the run
	p := r.startServices(r.startNATS())
	all := repeat(func() sample { return p.read(one) }, func() sample { return p.read(many) })
	t := newTable("Inserts by one listener, in events/s", "1 collection", "2,000 collections", "ratio")
	t.add(all[0].rateCell(), all[1].rateCell(), ratio(all[1].rate(), all[0].rate()))
	t.print()
}

func measureIdle(r *rig) {
	const listeners, period = 100, 60 * time.Second
	db, p := r.database(), r.startOneProcess()
	file := db.ListenerFile("idle0", "collections: "+collectionName(0))
	for i := 1; i < listeners; i++ {
		file += fmt.Sprintf("  - {name: idle%d, connection: %s, collections: %s}\n", i, db.Name(), collectionName(i))
	}
	applying := timed(func() { p.Apply(file) })
	for i := range listeners {
		p.WaitState(fmt.Sprint("idle", i), "streaming")
	}
	meter := p.startMeter()
	time.Sleep(period)
	used := sample{used: meter.read()}.usage(roleTool)

	t := newTable("A hundred idle listeners in `mongocdc run`", "CPU, % of a core", "peak MB", "`apply`, s", "`status`, ms", "console overview, ms")
	t.add(cell("%.1f", 100*used.CPU.Seconds()/period.Seconds()), cell("%.0f", float64(used.PeakRSS)/1e6), cell("%.1f", applying.Seconds()),
		timeCell(func() { p.MustCLI("status") }), timeCell(func() { r.get(p.Main.HTTP + "/") }))
	t.print()
}
