package failures

import (
	"fmt"

	"github.com/mongocdc/mongocdc/shared/page"
)

const pagesRemoved = "pages that followed it were removed, and they may have held a later event for this record"

// sighting is what some pages hold of one record: the seq of its last event, and of the last one that was handled.
type sighting struct{ published, handled uint64 }

// sightings is what a run of pages says about the records that have errors.
type sightings struct {
	// records are by name.
	records map[string]sighting
	// emptied is the position at which each namespace was last dropped or renamed.
	emptied map[string]uint64
	// reloaded is the fromSeq of each namespace's last complete snapshot, and under "" that of one of all namespaces.
	reloaded map[string]uint64
	// missing is the last position that could not be read.
	missing uint64
}

func newSightings() *sightings {
	return &sightings{records: map[string]sighting{}, emptied: map[string]uint64{}, reloaded: map[string]uint64{}}
}

func (s *sightings) empty() bool {
	return len(s.records)+len(s.emptied)+len(s.reloaded) == 0 && s.missing == 0
}

func (s *sightings) event(name string, seq uint64, handled bool) {
	seen := s.records[name]
	if seen.published = max(seen.published, seq); handled {
		seen.handled = max(seen.handled, seq)
	}
	s.records[name] = seen
}

func (s *sightings) notice(n page.Notice, position uint64) {
	complete := n.Type == page.SnapshotFinished && n.Complete != nil && *n.Complete
	if complete && n.All {
		s.reloaded[""] = n.FromSeq
	}
	for _, ns := range n.Namespaces {
		if complete {
			s.reloaded[ns] = n.FromSeq
		} else if n.Type == page.Drop || n.Type == page.Rename {
			s.emptied[ns] = position
		}
	}
}

// of is the latest of what was seen under any of a record's names.
func (s *sightings) of(names []string) (latest sighting) {
	for _, name := range names {
		seen := s.records[name]
		latest = sighting{max(latest.published, seen.published), max(latest.handled, seen.handled)}
	}
	return latest
}

// obstacle says why retrying an error could write old data over new, or is empty. Up to the position cleared, it is
// already known that nothing stands in the way.
func (s *sightings) obstacle(e *tracked, cleared uint64) string {
	switch latest := s.of(e.recordNames).published; {
	case latest > e.Seq:
		return fmt.Sprintf("a later event for this record, seq %d, has been published", latest)
	case s.emptied[e.NS] >= e.Position:
		return e.NS + " has since been dropped or renamed"
	case max(s.reloaded[e.NS], s.reloaded[""]) > e.Seq:
		return "a later snapshot of " + e.NS + " has replaced this record"
	case s.missing > cleared:
		return pagesRemoved
	}
	return ""
}

// tracked is an entry that pages are compared with.
type tracked struct {
	*entry
	recordNames []string
}

// watchlist is some errors, by id, and the names of their records. A name may outlast its errors.
type watchlist struct {
	errors map[string]*tracked
	names  map[string]struct{}
}

func newWatchlist() watchlist { return watchlist{map[string]*tracked{}, map[string]struct{}{}} }

func (w watchlist) add(e *entry) {
	t := &tracked{e, e.names()}
	e.Message, e.DataURI, e.Key, e.DocumentKey, e.Record = "", "", nil, nil, nil // not worth the memory
	w.errors[e.ID] = t
	for _, name := range t.recordNames {
		w.names[name] = struct{}{}
	}
}
