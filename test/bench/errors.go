package main

import (
	"context"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/mongocdc/mongocdc/shared/subscriber"
	"github.com/mongocdc/mongocdc/test/testbed"
)

// measureErrors has a listener deliver new inserts, with no open errors and then with many.
func measureErrors(r *rig) {
	const name, open, count = "failing", 100_000, 100_000
	b, p := r.prepare(workload{write: func(writer) {}}), r.startServices(r.startNATS(), testbed.Courier)
	w := writer{r, b, orders()}
	b.count = count
	p.Apply(b.with(warehouse).listenerFile(name))
	var delivered, failUntil int
	catchUp := func() sample {
		reader := p.Replicas(testbed.Reader)[0]
		reader.Stop()
		w.fill()
		reader.Restart()
		var t tally
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		r.check(p.warehouse(name).Pages(ctx, func(ctx context.Context, got subscriber.Page) error {
			if int(got.Events[0].Seq) <= delivered {
				return nil // the last page of the run before
			} else if delivered < failUntil {
				r.check(reportAll(ctx, got))
			}
			if delivered += len(got.Events); delivered == b.events {
				cancel()
			}
			t.add(len(got.Events))
			return nil
		}))
		return t.sample()
	}
	without := repeat(catchUp)[0]
	failUntil = delivered + open
	reporting := catchUp()
	with := repeat(catchUp)[0]

	t := newTable("With 100,000 open errors", "reports/s", "events/s to a subscriber", "without errors", "ratio", "`errors list`, ms", "by trace key, ms")
	t.add(rounded(reporting.rate), with.rateCell(), without.rateCell(), ratio(with.rate(), without.rate()),
		timeCell(func() { p.MustCLI("errors", "list", name) }), timeCell(func() { p.MustCLI("errors", "list", name, "--trace-key", "absent") }))
	t.print()
}

func reportAll(ctx context.Context, got subscriber.Page) error {
	var group errgroup.Group
	group.SetLimit(8)
	for _, event := range got.Events {
		group.Go(func() error { return got.Report(ctx, event, io.ErrUnexpectedEOF) })
	}
	return group.Wait()
}
