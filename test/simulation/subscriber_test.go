package simulation

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/namespace"
	"github.com/mongocdc/mongocdc/shared/page"
)

// subscriber holds each page against the product's promises, and keeps a copy as the manual says to.
type subscriber struct {
	*world
	page, seq uint64
	// reached is the number of the change up to which each collection is accounted for, and newest the last
	// that was delivered, which after a gap may be later.
	reached, newest map[namespace.Name]int
	copies          map[namespace.Name]map[int32]copied
	// started is the notice of the snapshot that is running, and rows are those that it has had.
	started *page.Notice
	rows    map[row]bool
}

type copied struct {
	version int32
	seq     uint64
}

type row struct {
	ns  namespace.Name
	key int32
}

type event struct {
	Seq    uint64
	Op     string
	NS     namespace.Name
	Key    int32
	Record struct {
		After  *struct{ V int32 }
		Source struct{ WallTime int }
	}
}

func newSubscriber(w *world) subscriber {
	s := subscriber{world: w, reached: map[namespace.Name]int{}, newest: map[namespace.Name]int{}, copies: map[namespace.Name]map[int32]copied{}}
	for _, ns := range selectable {
		s.copies[ns] = map[int32]copied{}
	}
	return s
}

func (s *subscriber) startAt(seconds uint32) {
	for _, ns := range selectable {
		s.reached[ns] = s.mongo.before(seconds)
	}
}

func (s *subscriber) take(text []byte) {
	var p struct {
		Page   uint64
		Events []event
		Notice *page.Notice
	}
	must(json.Unmarshal(text, &p))
	if s.page++; p.Page != s.page {
		violate("page %d came where %d was due", p.Page, s.page)
	}
	for _, e := range p.Events {
		s.takeEvent(e)
	}
	if p.Notice != nil {
		s.seen.add(string(p.Notice.Type) + " " + p.Notice.Reason)
		s.takeNotice(p.Notice)
	}
}

func (s *subscriber) takeEvent(e event) {
	if s.seq++; e.Seq != s.seq {
		violate("seq %d came where %d was due", e.Seq, s.seq)
	}
	switch at := (row{e.NS, e.Key}); {
	case e.Op != "r":
		if want := s.takeChange(e.NS, e.Record.Source.WallTime); e.Op != string(want.op.Letter()) || e.Key != want.key {
			violate("seq %d is not the change %+v", e.Seq, want)
		}
	case s.started == nil || !slices.Contains(s.started.Namespaces, string(e.NS)):
		violate("seq %d is a row of no announced snapshot", e.Seq)
	case s.rows[at]:
		violate("the row %v came twice in one snapshot", at)
	default:
		s.rows[at] = true
	}
	if e.Op == "d" {
		delete(s.copies[e.NS], e.Key)
	} else if e.Record.After != nil {
		s.copies[e.NS][e.Key] = copied{e.Record.After.V, e.Seq}
	}
}

// takeChange checks that a change is its collection's next.
func (s *subscriber) takeChange(ns namespace.Name, number int) oplogEntry {
	e := s.mongo.oplog[number-1]
	if !e.concerns(ns) || !s.history.mayDeliver(e, ns) {
		violate("change %d was delivered for %s, but is not selected", number, ns)
	}
	if number <= s.reached[ns] || number <= s.newest[ns] && !s.history.rewound {
		violate("change %d of %s came twice or out of order", number, ns)
	}
	s.expectThrough(ns, number-1)
	s.reached[ns], s.newest[ns] = number, number
	return e
}

// expectThrough checks that a collection is owed no change up to a number.
func (s *subscriber) expectThrough(ns namespace.Name, number int) {
	for _, e := range s.mongo.oplog[min(max(s.reached[ns], s.newest[ns], s.history.excused[ns]), number):number] {
		if e.concerns(ns) {
			violate("change %d of %s is missing", e.number, ns)
		}
	}
}

func (s *subscriber) takeNotice(n *page.Notice) {
	switch n.Type {
	case page.Drop, page.Rename:
		for _, name := range n.Namespaces {
			ns := namespace.Name(name)
			if e := s.takeChange(ns, int(n.Time.UnixMilli())); (e.op == change.Drop) != (n.Type == page.Drop) {
				violate("the notice %+v is not the change %+v", n, e)
			}
			clear(s.copies[ns])
		}
	case page.Gap:
		s.takeGap(n)
	case page.SnapshotStarted:
		if s.started != nil || n.FromSeq != s.seq+1 {
			violate("a snapshot started out of turn: %+v", n)
		}
		s.started, s.rows = n, map[row]bool{}
	case page.SnapshotFinished:
		s.takeFinish(n)
	default:
		violate("nothing calls for the notice %+v", n)
	}
}

// takeGap checks that all that is missing lies between the two times.
func (s *subscriber) takeGap(n *page.Notice) {
	for _, ns := range selectable {
		s.expectThrough(ns, s.mongo.before(seconds(n.From)))
	}
	if s.startAt(seconds(n.To)); n.Reason == gapRewind {
		clear(s.newest)
	}
}

func (s *subscriber) takeFinish(n *page.Notice) {
	if s.started == nil || n.FromSeq != s.started.FromSeq || *n.Rows != uint64(len(s.rows)) {
		violate("the snapshot that finished is not the one that ran: %+v", n)
	}
	s.started = nil
	for _, ns := range selectable {
		if *n.Complete && (n.All || slices.Contains(n.Namespaces, string(ns))) {
			maps.DeleteFunc(s.copies[ns], func(_ int32, c copied) bool { return c.seq < n.FromSeq })
		}
	}
}

func (s *subscriber) expectEveryChange() {
	for _, ns := range selectable {
		s.expectThrough(ns, len(s.mongo.oplog))
	}
}

func (s *subscriber) expectEqualCopy() {
	if s.started != nil {
		violate("a snapshot never finished: %+v", s.started)
	}
	for _, ns := range selectable {
		if !s.history.whole[ns] {
			continue
		}
		s.seen.add("copy compared")
		if !maps.EqualFunc(s.copies[ns], s.mongo.collections[ns], func(c copied, version int32) bool { return c.version == version }) {
			violate("the copy of %s is %v, but the collection is %v", ns, s.copies[ns], s.mongo.collections[ns])
		}
	}
}

func seconds(text string) uint32 {
	at, err := time.Parse(time.RFC3339, text)
	must(err)
	return uint32(at.Unix())
}
