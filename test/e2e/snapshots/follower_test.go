package snapshots

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

// follower reads a listener's pages. It keeps a copy of the collections by the documented rules, and tells what it
// read as lines: "r orders 1" for an event, "snapshot_started orders (initial)" for a notice.
type follower struct {
	*shop
	listener string
	pages    *testbed.Subscriber

	unread  []string
	events  []testbed.Event
	notices []testbed.Notice
	copy    map[record]written
}

type record struct{ ns, key string }

type written struct {
	document string
	seq      uint64
}

func (s *shop) follow(listener string) *follower {
	return &follower{shop: s, listener: listener, pages: s.NATS.Subscribe(listener), copy: map[record]written{}}
}

func (f *follower) readPage() {
	f.t.Helper()
	page, err := f.pages.PageWithin(testbed.Patience)
	require.NoError(f.t, err, "no page came from %s after %q", f.listener, f.unread[max(len(f.unread)-20, 0):])
	for _, event := range page.Events {
		f.takeEvent(event)
	}
	if page.Notice != nil {
		f.takeNotice(*page.Notice)
	}
}

func (f *follower) takeEvent(event testbed.Event) {
	line := fmt.Sprintf("%s %s %s", event.Op, f.short(event.NS), event.Key)
	if event.Left {
		line += " left"
	}
	f.unread, f.events = append(f.unread, line), append(f.events, event)

	id := record{event.NS, f.text(testbed.Document(`{"_id":` + string(event.Key) + `}`)[0].Value)}
	if after := event.Field("after"); event.Op == "d" {
		delete(f.copy, id)
	} else if after != "null" {
		f.copy[id] = written{f.text(testbed.Document(after)), event.Seq}
	}
}

func (f *follower) takeNotice(notice testbed.Notice) {
	line := notice.Type + " " + f.short(strings.Join(notice.Namespaces, ","))
	forgetBefore := func(seq uint64) {
		maps.DeleteFunc(f.copy, func(id record, w written) bool {
			return w.seq < seq && (notice.All || slices.Contains(notice.Namespaces, id.ns))
		})
	}
	switch {
	case notice.Type == "gap":
		line = "gap (" + notice.Reason + ")"
	case notice.Type == "snapshot_started":
		line += " (" + notice.Reason + ")"
	case notice.Type == "snapshot_finished" && notice.Complete:
		forgetBefore(notice.FromSeq)
	case notice.Type == "snapshot_finished":
		line += " incomplete"
	case notice.Type == "drop" || notice.Type == "rename":
		forgetBefore(notice.AfterSeq + 1)
	}
	f.unread, f.notices = append(f.unread, line), append(f.notices, notice)
}

// short leaves out the database, whose name is random.
func (f *follower) short(names string) string { return strings.ReplaceAll(names, f.db.Name()+".", "") }

// text writes a value the same way whether it came from MongoDB or from a page.
func (s *shop) text(value any) string {
	text, err := bson.MarshalExtJSON(bson.M{"v": value}, false, false)
	require.NoError(s.t, err)
	return string(text)
}

// expect requires that the next lines are these.
func (f *follower) expect(lines ...string) {
	f.t.Helper()
	for i, line := range lines {
		for len(f.unread) <= i {
			f.readPage()
		}
		if f.unread[i] != line {
			require.Equal(f.t, lines, f.unread, "listener %s", f.listener)
		}
	}
	f.unread = f.unread[len(lines):]
}

// expectSnapshot requires that a complete snapshot of one collection comes next, with these keys.
func (f *follower) expectSnapshot(collection, reason string, keys ...int) {
	f.t.Helper()
	lines := []string{"snapshot_started " + collection + " (" + reason + ")"}
	for _, key := range keys {
		lines = append(lines, fmt.Sprint("r ", collection, " ", key))
	}
	f.expect(append(lines, "snapshot_finished "+collection)...)
}

// through returns the unread lines up to and including the next that begins with prefix.
func (f *follower) through(prefix string) []string {
	f.t.Helper()
	for i := 0; ; i++ {
		for len(f.unread) <= i {
			f.readPage()
		}
		if strings.HasPrefix(f.unread[i], prefix) {
			lines := f.unread[: i+1 : i+1]
			f.unread = f.unread[i+1:]
			return lines
		}
	}
}

func (f *follower) lastEvent() testbed.Event   { return f.events[len(f.events)-1] }
func (f *follower) lastNotice() testbed.Notice { return f.notices[len(f.notices)-1] }

// catchUp reads past all changes so far to a collection, by way of a document that comes and goes.
func (f *follower) catchUp(collection string) {
	f.t.Helper()
	id := "sentinel-" + rand.Text()
	f.insert(collection, id)
	f.db.Delete(collection, id)
	f.through(fmt.Sprintf("d %s %q", collection, id))
}

// expectCopy requires that, with all changes so far applied, the copy holds just what matches in the collection.
func (f *follower) expectCopy(collection string, filter bson.M) {
	f.t.Helper()
	f.catchUp(collection)
	found, err := f.db.Collection(collection).Find(f.t.Context(), filter)
	require.NoError(f.t, err)
	var documents []bson.Raw
	require.NoError(f.t, found.All(f.t.Context(), &documents))

	differences := map[string]string{}
	for id, w := range f.copy {
		if id.ns == f.db.NS(collection) {
			differences[id.key] = w.document
		}
	}
	for _, document := range documents {
		key, want := f.text(document.Lookup("_id")), f.text(document)
		if got := differences[key]; got == want {
			delete(differences, key)
		} else {
			differences[key] = fmt.Sprintf("%q, but MongoDB has %s", got, want)
		}
	}
	require.Empty(f.t, differences, "in the copy of %s by %s", collection, f.listener)
}

// everything is the filter that all documents match.
var everything = bson.M{}

// rows counts how often each snapshot row is among the lines.
func rows(lines []string) map[string]int {
	counts := map[string]int{}
	for _, line := range lines {
		if strings.HasPrefix(line, "r ") {
			counts[line]++
		}
	}
	return counts
}

// expectEachRowOnce requires that the lines hold n rows, all different.
func (s *shop) expectEachRowOnce(lines []string, n int) {
	s.t.Helper()
	counts := rows(lines)
	for row, count := range counts {
		require.Equal(s.t, 1, count, "%s is repeated", row)
	}
	require.Equal(s.t, n, len(counts), "the number of rows")
}
