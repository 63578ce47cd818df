// Package audit compares what a listener delivered with what was written. It imports only the standard library, so a
// mistake in mongocdc cannot hide itself here.
package audit

import (
	"fmt"
	"strings"
)

// Op is a kind of write.
type Op string

// The kinds of write.
const (
	Insert  Op = "insert"
	Update  Op = "update"
	Replace Op = "replace"
	Delete  Op = "delete"
)

// Write is one change to a document. It gives the document a version: its own index in [History.Writes].
type Write struct {
	Op  Op
	Key int
}

// History is all that was written to one collection, in order.
type History struct {
	Writes []Write
	// Seeded is the number of writes that came before the listener, and so reach it only through snapshots.
	Seeded int
	// Final is each document's version, as MongoDB has it after the last write.
	Final map[int]int
}

// Page is one message from a listener.
type Page struct {
	Number uint64  `json:"page"`
	Events []Event `json:"events"`
	Notice *Notice `json:"notice"`
}

// Event is a change or a snapshot row.
type Event struct {
	Seq    uint64 `json:"seq"`
	Op     string `json:"op"`
	NS     string `json:"ns"`
	Key    int    `json:"key"`
	Record Record `json:"record"`
}

// Record is what an event says of its document.
type Record struct {
	After         *Document `json:"after"`
	UpdatedFields *Document `json:"updatedFields"`
}

// Document is the part of a document that tells its versions apart.
type Document struct {
	Version int `json:"version"`
}

// Notice ends a page.
type Notice struct {
	Type       string   `json:"type"`
	Namespaces []string `json:"namespaces"`
	FromSeq    uint64   `json:"fromSeq"`
	Complete   bool     `json:"complete"`
	Rows       int      `json:"rows"`
}

// Kind is a way of breaking a promise.
type Kind string

// The kinds of finding.
const (
	Lost        Kind = "lost"
	Repeated    Kind = "repeated"
	Reordered   Kind = "reordered"
	Invented    Kind = "invented"
	Stale       Kind = "stale"
	Diverged    Kind = "diverged"
	Misnumbered Kind = "misnumbered"
	Announced   Kind = "announced"
)

// Finding is a broken promise.
type Finding struct {
	Kind   Kind
	Detail string
}

// Findings are the first that each check made.
type Findings []Finding

func (f Findings) String() string {
	var text strings.Builder
	for _, finding := range f {
		fmt.Fprintf(&text, "  %s: %s\n", finding.Kind, finding.Detail)
	}
	return text.String()
}

func found(kind Kind, format string, args ...any) Findings {
	return Findings{{kind, fmt.Sprintf(format, args...)}}
}

// Check compares all of a listener's pages with the histories of its collections, by namespace. Events of other
// collections count only towards the numbering.
func Check(histories map[string]History, pages []Page) Findings {
	findings := append(checkNumbers(pages), checkSnapshots(pages)...)
	for ns, history := range histories {
		if wrong := checkChanges(ns, history, pages); wrong != nil {
			findings = append(findings, wrong...)
		} else {
			findings = append(findings, checkCopy(ns, history, pages)...)
		}
	}
	return findings
}

func checkNumbers(pages []Page) Findings {
	var seq uint64
	for i, page := range pages {
		if page.Number != uint64(i+1) {
			return found(Misnumbered, "page %d follows page %d", page.Number, i)
		}
		for _, event := range page.Events {
			if seq++; event.Seq != seq {
				return found(Misnumbered, "seq %d follows seq %d, on page %d", event.Seq, seq-1, page.Number)
			}
		}
	}
	return nil
}

// checkSnapshots wants each row within a snapshot, once, and no notice but those of snapshots.
func checkSnapshots(pages []Page) Findings {
	type row struct {
		ns  string
		key int
	}
	var rows map[row]bool // nil between snapshots
	for _, page := range pages {
		for _, event := range page.Events {
			switch {
			case event.Op != "r":
			case rows == nil:
				return found(Invented, "seq %d is a row outside any snapshot", event.Seq)
			case rows[row{event.NS, event.Key}]:
				return found(Repeated, "seq %d is a second row for %s %d in one snapshot", event.Seq, event.NS, event.Key)
			default:
				rows[row{event.NS, event.Key}] = true
			}
		}
		switch notice := page.Notice; {
		case notice == nil:
		case notice.Type == "snapshot_started" && rows == nil:
			rows = map[row]bool{}
		case notice.Type == "snapshot_finished" && rows != nil && notice.Rows == len(rows):
			rows = nil
		default:
			return found(Announced, "page %d has the notice %+v, after %d rows", page.Number, *notice, len(rows))
		}
	}
	if rows != nil {
		return found(Lost, "the last snapshot never finished")
	}
	return nil
}
