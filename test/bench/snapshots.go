package main

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"
)

func measureSnapshots(r *rig) {
	sizes := newTable("Snapshots by `mongocdc run`", "documents", "rows/s", "peak MB")
	for _, count := range []int{200_000, 2_000_000} {
		r.measure(fmt.Sprint(count), func(r *rig) {
			w := snapshotWorkload
			w.count = count
			b, p := r.prepare(w), r.startOneProcess()
			all := repeat(func() sample { return p.read(b) })[0]
			sizes.add(humanize.Comma(int64(count)), all.rateCell(), all.memoryCell(roleTool))
		})
	}
	sizes.print()
	r.measure("backfill", measureBackfill)
}

// measureBackfill times live changes to one collection while another is backfilled.
func measureBackfill(r *rig) {
	const live, perSecond = "live", 200
	b, p, d := r.prepare(workload{write: inserts, count: 500_000}), r.startOneProcess(), new(delays)
	p.Apply(b.db.ListenerFile(live, promptly))
	p.WaitState(live, "streaming")
	p.watchStream(p.js, pagesStream(live), d)

	var p50, p99, rates []float64
	for range *runs {
		ctx, cancel := context.WithCancel(r.Context())
		go func() {
			defer cancel()
			took := timed(func() { p.MustCLI("snapshot", live, collectionName(0)) })
			rates = append(rates, float64(b.count)/took.Seconds())
		}()
		millis := d.take(r, r.writeSteadily(ctx, b.db, live, perSecond))
		p50, p99 = append(p50, quantile(millis, 0.5)), append(p99, quantile(millis, 0.99))
	}
	t := newTable("Live changes at 200 writes/s during a backfill of 500,000", "p50, ms", "p99, ms", "rows/s")
	t.add(rangeCell(p50), rangeCell(p99), rangeCell(rates))
	t.print()
}
