package testbed

import (
	"fmt"
	"slices"
	"strconv"
)

// Audit checks that a listener's pages hold a [Writer]'s changes: each once, and in order within its collection.
type Audit struct {
	// TotalOrder asks for the order of writing across collections too.
	TotalOrder bool

	writer *Writer
	pages  *Subscriber
	// steps counts the changes seen in each collection, and seen those in all.
	steps []int
	seen  int
}

// Audit follows a listener that began before the writer, and that keeps `after`.
func (w *Writer) Audit(pages *Subscriber) *Audit {
	return &Audit{writer: w, pages: pages, steps: make([]int, len(w.collections))}
}

// CatchUp reads until every collection has had an insert and an update that were made after the call.
func (a *Audit) CatchUp() {
	a.pages.t.Helper()
	for wanted := int(a.writer.written.Load())/len(a.steps) + 3; slices.Min(a.steps) < wanted; {
		a.check(a.pages.Event())
	}
}

// Finish stops the writer, reads its last changes, and checks that nothing follows them.
func (a *Audit) Finish() {
	a.pages.t.Helper()
	a.writer.Stop()
	for a.seen < int(a.writer.written.Load()) {
		a.check(a.pages.Event())
	}
	for _, collection := range a.writer.collections {
		a.pages.ExpectNoMore(a.writer.db, collection)
	}
	if notices := a.pages.UnreadNotices(); len(notices) > 0 {
		a.pages.t.Fatalf("listener %s published the notice %s", a.pages.listener, notices[0].Raw)
	}
}

func (a *Audit) check(event Event) {
	a.pages.t.Helper()
	if err := a.take(event); err != nil {
		a.pages.t.Fatalf("listener %s: %v, and got %s", a.pages.listener, err, event)
	}
}

func (a *Audit) take(event Event) error {
	i := slices.IndexFunc(a.writer.collections, func(name string) bool { return a.writer.db.NS(name) == event.NS })
	if turn := a.seen % len(a.steps); i < 0 || a.TotalOrder && i != turn {
		return fmt.Errorf("expected a change to %s", a.writer.collections[turn])
	}
	op, id, updated := "c", strconv.Itoa(a.steps[i]/2), a.steps[i]%2 == 1
	if updated {
		op = "u"
	}
	if event.Op != op || string(event.Key) != id || event.Field("after.updated") != strconv.FormatBool(updated) {
		return fmt.Errorf("expected %q of _id %s, with its document", op, id)
	}
	a.steps[i]++
	a.seen++
	return nil
}
