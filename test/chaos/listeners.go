package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"

	"github.com/mongocdc/mongocdc/test/testbed"
)

// optionalCollection comes and goes with edits, which starts backfills. It is not audited.
const optionalCollection = "archive"

// listener is one of the two that are audited.
type listener struct {
	name string
	// own is the YAML that the other does not have.
	own string
	// stalled is held to keep its subscribers from reading.
	stalled sync.RWMutex
}

// listen applies a listener with pages, which has a subscriber and a webhook, and one with a message for each event.
func (w *world) listen() {
	paged, single := &listener{name: "paged"}, &listener{name: "single"}
	w.listeners = []*listener{paged, single}
	w.journals = []*journal{{name: "subscriber of pages"}, {name: "webhook"}, {name: "subscriber of events"}}
	paged.own = fmt.Sprintf("subscribers: [{name: %s, ackWait: 2s}]\n    webhook: {url: %q}", auditor, w.receive(paged, w.journals[1]))
	single.own = "output: events\n    format: relaxed"
	for _, l := range w.listeners {
		w.edit(l, rand.New(rand.NewPCG(0, 0)))
	}
	w.subscribe(paged, w.journals[0], w.readPage)
	w.addConsumer(single)
	w.subscribe(single, w.journals[2], w.readEvent)
}

// edit applies one of the versions of a listener. All deliver the same changes of the audited collections.
func (w *world) edit(l *listener, random *rand.Rand) {
	either := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	file := fmt.Sprintf(`connections:
  - {name: shop, uri: "${MONGO_URI}"}
listeners:
  - name: %s
    connection: shop
    properties: {snapshot.mode: when_needed}
    retention: {bytes: 16MB}
    collections: %s
    fields: [after, op, updatedFields%s]
    %s
    %s
`, l.name, strings.Join(collections, ", ")+either("", "", ", "+optionalCollection), either("", ", source.ts_ms"), l.own,
		either("", "", "order: listener", `pipeline: [{$unset: fullDocument.absent}]`))
	if l == w.listeners[0] {
		file += "    pageSize: " + either("20", "250", "1000") + "\n    maxWaitTime: " + either("0s", "50ms", "1s") + "\n"
	}
	w.insist("apply", "-f", testbed.WriteFile(w.t, "listeners.yaml", file))
}

// flow waits for the end of a stall.
func (l *listener) flow() {
	l.stalled.RLock()
	defer l.stalled.RUnlock()
}
