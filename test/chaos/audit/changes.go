package audit

import "fmt"

// change is as much of a write as its event reveals.
type change struct {
	Write
	// version is unknown for a delete.
	version int
}

const unknown = -1

func (c change) String() string {
	if c.version == unknown {
		return fmt.Sprintf("the %s of %d", c.Op, c.Key)
	}
	return fmt.Sprintf("the %s of %d to version %d", c.Op, c.Key, c.version)
}

func (h History) change(version int) change {
	if h.Writes[version].Op == Delete {
		return change{h.Writes[version], unknown}
	}
	return change{h.Writes[version], version}
}

func (e Event) change() change {
	switch r := e.Record; {
	case e.Op == "d":
		return change{Write{Delete, e.Key}, unknown}
	case e.Op == "u" && r.UpdatedFields != nil:
		return change{Write{Update, e.Key}, r.UpdatedFields.Version}
	case e.Op == "u" && r.After != nil:
		return change{Write{Replace, e.Key}, r.After.Version}
	case e.Op == "c" && r.After != nil:
		return change{Write{Insert, e.Key}, r.After.Version}
	}
	return change{Write{Op("unreadable " + e.Op), e.Key}, unknown}
}

// checkChanges wants a collection's changes to be exactly its writes, in order. It describes the first difference.
func checkChanges(ns string, history History, pages []Page) Findings {
	var events []Event
	written, delivered := map[change]int{}, map[change]int{}
	for version := history.Seeded; version < len(history.Writes); version++ {
		written[history.change(version)]++
	}
	for _, page := range pages {
		for _, event := range page.Events {
			if event.NS == ns && event.Op != "r" {
				events = append(events, event)
				delivered[event.change()]++
			}
		}
	}
	next := history.Seeded
	for _, event := range events {
		switch got := event.change(); {
		case next < len(history.Writes) && got == history.change(next):
			next++
		case written[got] == 0:
			return found(Invented, "%s: seq %d is %v, which was never written", ns, event.Seq, got)
		case delivered[got] > written[got] || next == len(history.Writes):
			return found(Repeated, "%s: seq %d is %v once more", ns, event.Seq, got)
		case delivered[history.change(next)] < written[history.change(next)]:
			return found(Lost, "%s: %v is missing before seq %d", ns, history.change(next), event.Seq)
		default:
			return found(Reordered, "%s: seq %d is %v, where %v belongs", ns, event.Seq, got, history.change(next))
		}
	}
	if next < len(history.Writes) {
		return found(Lost, "%s: the last %d writes are missing, from %v on", ns, len(history.Writes)-next, history.change(next))
	}
	return nil
}
