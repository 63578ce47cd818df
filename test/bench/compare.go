package main

import "github.com/mongocdc/mongocdc/test/debezium"

// comparison is every contender's runs on one workload.
type comparison struct {
	workload                           string
	services, jetStream, discard, bare samples
	// oneProcess is `mongocdc run`.
	oneProcess samples
}

func (r *rig) compare(workloads []workload, withOneProcess bool) (comparisons []comparison) {
	for _, w := range workloads {
		r.measure(w.name, func(r *rig) {
			b, nats := r.prepare(w), r.startNATS()
			services := r.startServices(nats)
			var oneProcess func() sample
			if withOneProcess {
				p := r.startOneProcess()
				oneProcess = func() sample { return p.read(b) }
			}
			r.warmUp(b, nats)
			all := repeat(func() sample { return services.read(b) },
				r.debeziumOn(b, debezium.JetStream, nats), r.debeziumOn(b, debezium.Discard, nats), r.bareLoop(b), oneProcess)
			comparisons = append(comparisons, comparison{w.name, all[0], all[1], all[2], all[3], all[4]})
		})
	}
	return comparisons
}

func printRates(title string, comparisons []comparison) {
	t := newTable(title, "events/s", "mongocdc", "Debezium to JetStream", "ratio", "Debezium, discarding", "ratio", "bare loop", "ratio")
	for _, c := range comparisons {
		row := []string{c.workload, c.services.rateCell()}
		for _, other := range []samples{c.jetStream, c.discard, c.bare} {
			row = append(row, other.rateCell(), ratio(c.services.rate(), other.rate()))
		}
		t.add(row...)
	}
	t.print()
}

func printCosts(comparisons []comparison) {
	t := newTable("CPU per event (µs) and peak memory (MB)", "workload", "tool", "events/s",
		"its CPU", "NATS", "MongoDB", "its memory", "NATS", "MongoDB")
	for _, c := range comparisons {
		for i, all := range []samples{c.services, c.oneProcess, c.jetStream, c.bare} {
			if len(all) > 0 {
				t.add(c.workload, []string{"four services", "`mongocdc run`", "Debezium", "bare loop"}[i], all.rateCell(),
					all.cpuCell(roleTool), all.cpuCell(roleNATS), all.cpuCell(roleMongo),
					all.memoryCell(roleTool), all.memoryCell(roleNATS), all.memoryCell(roleMongo))
			}
		}
	}
	t.print()
}

func compareMain(r *rig) {
	comparisons := r.compare(mainWorkloads, true)
	printRates("Orders of about 900 bytes", comparisons)
	printCosts(comparisons)
	if *chart != "" {
		r.writeChart(*chart, comparisons)
	}
}

func compareWidth(r *rig) {
	comparisons := r.compare(widthWorkloads, false)
	printRates("Other shapes", comparisons)
	printCosts(comparisons)
}
