package audit_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/chaos/audit"
)

const ns = "shop.orders"

var histories = map[string]audit.History{ns: {
	Writes: []audit.Write{
		{Op: audit.Insert, Key: 1}, {Op: audit.Insert, Key: 2}, // seeded
		{Op: audit.Insert, Key: 3}, {Op: audit.Update, Key: 3}, {Op: audit.Replace, Key: 3}, {Op: audit.Delete, Key: 2},
		{Op: audit.Insert, Key: 2}, {Op: audit.Delete, Key: 2}, {Op: audit.Update, Key: 3},
	},
	Seeded: 2,
	Final:  map[int]int{1: 0, 3: 8},
}}

func event(op string, key, version int) audit.Page {
	e := audit.Event{Op: op, NS: ns, Key: key}
	if op != "d" {
		e.Record.After = &audit.Document{Version: version}
	}
	return audit.Page{Events: []audit.Event{e}}
}

func update(version int, lookedUp *audit.Document) audit.Page {
	page := event("u", 3, version)
	page.Events[0].Record = audit.Record{After: lookedUp, UpdatedFields: &audit.Document{Version: version}}
	return page
}

func notice(kind string) audit.Page {
	return audit.Page{Notice: &audit.Notice{Type: kind, Namespaces: []string{ns}, Complete: true}}
}

// faithful has a first snapshot, a lookup that is newer than its change, and a backfill among the changes.
func faithful() []audit.Page {
	return []audit.Page{
		0: notice("snapshot_started"), 1: event("r", 1, 0), 2: event("r", 2, 1), 3: notice("snapshot_finished"),
		4: event("c", 3, 2), 5: update(3, &audit.Document{Version: 4}), 6: event("u", 3, 4), 7: event("d", 2, 0),
		8: notice("snapshot_started"), 9: event("r", 1, 0), 10: event("c", 2, 6), 11: event("r", 3, 4), 12: notice("snapshot_finished"),
		13: event("d", 2, 0), 14: update(8, &audit.Document{Version: 8}),
	}
}

// numbered makes all numbers consistent, as they would be after a mistake ahead of the stage that gives them out.
func numbered(pages []audit.Page) []audit.Page {
	var seq, fromSeq uint64
	rows := 0
	for i := range pages {
		page := &pages[i]
		page.Number, page.Events = uint64(i+1), slices.Clone(page.Events)
		for j := range page.Events {
			seq++
			if page.Events[j].Seq = seq; page.Events[j].Op == "r" {
				rows++
			}
		}
		if page.Notice != nil {
			page.Notice.FromSeq, page.Notice.Rows = fromSeq, rows
			fromSeq, rows = seq+1, 0
		}
	}
	return pages
}

func requireFinding(t *testing.T, kind audit.Kind, pages []audit.Page) {
	t.Helper()
	findings := audit.Check(histories, pages)
	require.Len(t, findings, 1)
	require.Equal(t, kind, findings[0].Kind, findings[0].Detail)
}

var changes = []int{4, 5, 6, 7, 10, 13, 14}

func TestFaithfulPagesPass(t *testing.T) {
	require.Empty(t, audit.Check(histories, numbered(faithful())))
}

func TestAnyLostEventIsCaught(t *testing.T) {
	for _, i := range append([]int{1, 9}, changes...) {
		requireFinding(t, audit.Lost, numbered(slices.Delete(faithful(), i, i+1)))
	}
}

func TestAnyRepeatedEventIsCaught(t *testing.T) {
	for _, i := range changes {
		for at := i; at <= len(faithful()); at++ {
			requireFinding(t, audit.Repeated, numbered(slices.Insert(faithful(), at, faithful()[i])))
		}
	}
	requireFinding(t, audit.Repeated, numbered(slices.Insert(faithful(), 12, faithful()[9])))
}

func TestAnyTwoSwappedChangesAreCaught(t *testing.T) {
	for n, i := range changes {
		for _, j := range changes[n+1:] {
			pages := faithful()
			if pages[i], pages[j] = pages[j], pages[i]; pages[i].Events[0] != pages[j].Events[0] {
				requireFinding(t, audit.Reordered, numbered(pages))
			}
		}
	}
}

func TestOtherBrokenPromisesAreCaught(t *testing.T) {
	for name, c := range map[string]struct {
		at   int
		page audit.Page
		want audit.Kind
	}{
		"a row older than a change before it": {11, event("r", 3, 3), audit.Stale},
		"a row of a deleted document":         {9, event("r", 2, 1), audit.Stale},
		"a lookup older than its change":      {14, update(8, &audit.Document{Version: 4}), audit.Stale},
		"a lookup that missed":                {5, update(3, nil), audit.Lost},
		"another document's lookup":           {5, update(3, &audit.Document{Version: 6}), audit.Invented},
		"a change that was not made":          {4, event("c", 9, 2), audit.Invented},
		"a gap":                               {12, notice("gap"), audit.Announced},
	} {
		t.Run(name, func(t *testing.T) {
			pages := faithful()
			pages[c.at] = c.page
			requireFinding(t, c.want, numbered(pages))
		})
	}
	requireFinding(t, audit.Diverged, numbered(slices.Delete(slices.Delete(slices.Delete(faithful(), 11, 13), 8, 10), 0, 4)))
}

func TestWrongNumbersAreCaught(t *testing.T) {
	pages := numbered(faithful())
	pages[6].Events[0].Seq++
	requireFinding(t, audit.Misnumbered, pages)

	pages = numbered(faithful())
	pages[6].Number--
	requireFinding(t, audit.Misnumbered, pages)
}
