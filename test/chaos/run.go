package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/mongocdc/mongocdc/test/chaos/audit"
	"github.com/mongocdc/mongocdc/test/testbed"
)

type settings struct {
	seed     uint64
	faults   int
	interval time.Duration
	logs     string
}

// run fails t if any subscriber's pages differ from what was written, or a process ends by itself.
func run(t testbed.T, s settings) {
	t.Logf("seed %d, %d faults", s.seed, s.faults)
	w := newWorld(t, s)
	writing, stopWriting := context.WithCancel(t.Context())
	var writers sync.WaitGroup
	for _, writer := range w.writers {
		writers.Go(func() { writer.run(writing) })
	}
	began := time.Now()
	counts := w.inflict(plan(s))
	stopWriting()
	writers.Wait()
	healed := time.Now()
	t.Logf("%d faults in %s: %s", s.faults, healed.Sub(began).Round(time.Second), counts)

	histories, writes := w.settle()
	t.Logf("%d writes; caught up %s after the last fault", writes, time.Since(healed).Round(time.Second))
	var failures strings.Builder
	for _, journal := range w.journals {
		pages := journal.read()
		t.Logf("%s: %s", journal.name, describe(pages))
		if findings := audit.Check(histories, pages); findings != nil {
			fmt.Fprintf(&failures, "%s:\n%s", journal.name, findings)
		}
	}
	if failures.Len() > 0 {
		t.Fatalf("seed %d broke a promise\n%s", s.seed, &failures)
	}
	for _, service := range w.services {
		w.requireRunning(service.Process)
	}
}

// settle waits until no snapshot is due, and every subscriber has had a last write to each collection. Whatever
// follows such a write would have to overtake it.
func (w *world) settle() (histories map[string]audit.History, writes int) {
	for _, l := range w.listeners {
		w.cli.WaitStatus(l.name, "finish its snapshots", func(status testbed.Status) bool {
			var due struct{ Snapshots []json.RawMessage }
			return status.State == "streaming" && json.Unmarshal(status.Raw, &due) == nil && len(due.Snapshots) == 0
		})
	}
	histories = map[string]audit.History{}
	for _, writer := range w.writers {
		ns, history := w.db.NS(writer.collection.Name()), writer.finish()
		histories[ns], writes = history, writes+len(history.Writes)-history.Seeded
	}
	for _, journal := range w.journals {
		testbed.Retry(w.t, journal.name+" to catch up", func() error {
			if ended := journal.ended(); ended < len(w.writers) {
				return fmt.Errorf("%d collections have reached their end\n%s", ended, w.cli.CLI("status").Output())
			}
			return nil
		})
	}
	return histories, writes
}

func describe(pages []audit.Page) string {
	var changes, rows, snapshots int
	for _, page := range pages {
		for _, event := range page.Events {
			if event.Op == "r" {
				rows++
			} else {
				changes++
			}
		}
		if page.Notice != nil && page.Notice.Type == "snapshot_finished" {
			snapshots++
		}
	}
	return fmt.Sprintf("%d changes, and %d rows of %d snapshots, in %d messages", changes, rows, snapshots, len(pages))
}
