package audit

import (
	"maps"
	"slices"
)

// replica is a subscriber's copy of one collection, kept by the manual's rules.
type replica struct {
	ns      string
	history History
	copies  map[int]copied
	// next is the version of the next change, and delivered that of each document's last one so far.
	next      int
	delivered map[int]int
	// last is the version of each document's last write of all.
	last map[int]int
}

type copied struct {
	version int
	seq     uint64
}

// checkCopy applies the pages to an empty copy, which must end equal to the collection. It needs the changes to have
// passed checkChanges.
func checkCopy(ns string, history History, pages []Page) Findings {
	r := replica{ns, history, map[int]copied{}, history.Seeded, map[int]int{}, map[int]int{}}
	for version, write := range history.Writes {
		if r.last[write.Key] = version; version < history.Seeded {
			r.delivered[write.Key] = version
		}
	}
	for _, page := range pages {
		for _, event := range page.Events {
			if event.NS != ns {
				continue
			}
			if wrong := r.apply(event); wrong != nil {
				return wrong
			}
		}
		if n := page.Notice; n != nil && n.Type == "snapshot_finished" && n.Complete && slices.Contains(n.Namespaces, ns) {
			if wrong := r.sweep(page); wrong != nil {
				return wrong
			}
		}
	}
	for key := range r.last {
		want, exists := history.Final[key]
		if got, has := r.copies[key]; has != exists || got.version != want {
			return found(Diverged, "%s: the copy of %d is at version %d (present: %t), and the document at %d (present: %t)",
				ns, key, got.version, has, want, exists)
		}
	}
	return nil
}

// apply allows a document that is newer than the changes so far, but none that is older.
func (r *replica) apply(event Event) Findings {
	if event.Op != "r" {
		r.delivered[event.Key] = r.next
		r.next++
	}
	switch after := event.Record.After; {
	case event.Op == "d":
		delete(r.copies, event.Key)
	case after == nil:
		if !slices.Contains(r.history.Writes[r.next:], Write{Delete, event.Key}) {
			return found(Lost, "%s: seq %d lacks the document %d, which was not deleted", r.ns, event.Seq, event.Key)
		}
	case after.Version < 0 || after.Version >= len(r.history.Writes) || r.history.Writes[after.Version].Key != event.Key:
		return found(Invented, "%s: seq %d gives %d the version %d, which it never had", r.ns, event.Seq, event.Key, after.Version)
	case after.Version < r.delivered[event.Key]:
		return found(Stale, "%s: seq %d has version %d of %d, after the change to %d", r.ns, event.Seq, after.Version, event.Key, r.delivered[event.Key])
	default:
		r.copies[event.Key] = copied{after.Version, event.Seq}
	}
	return nil
}

// sweep acts on the end of a complete snapshot. A document that exists, and has no change to come, must survive that:
// otherwise a later snapshot could hide a row that this one lost.
func (r *replica) sweep(page Page) Findings {
	maps.DeleteFunc(r.copies, func(_ int, c copied) bool { return c.seq < page.Notice.FromSeq })
	for key := range r.history.Final {
		if _, has := r.copies[key]; !has && r.last[key] < r.next {
			return found(Lost, "%s: the snapshot that ends on page %d lacks %d", r.ns, page.Number, key)
		}
	}
	return nil
}
