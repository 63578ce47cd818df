// Package snapshots tests snapshots, backfills and the cursor as a user meets them.
package snapshots

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// shop is a database, and a mongocdc to listen to it with.
type shop struct {
	*testbed.Deployment
	t  *testing.T
	db *testbed.Database
}

// newShop runs mongocdc as one process.
func newShop(t *testing.T) *shop {
	t.Parallel()
	return &shop{testbed.Run(t, testbed.Options{}), t, testbed.SharedMongo(t).NewDatabase()}
}

// newShopOf runs each of the services in a process of its own.
func newShopOf(t *testing.T, services ...string) *shop {
	t.Parallel()
	return &shop{testbed.RunServices(t, testbed.Options{}, services...), t, testbed.SharedMongo(t).NewDatabase()}
}

// apply creates or edits a listener, and returns what the command printed.
func (s *shop) apply(listener string, lines ...string) string {
	s.t.Helper()
	return s.Apply(s.db.ListenerFile(listener, lines...)).Stdout
}

// listen creates a listener, and follows its pages.
func (s *shop) listen(listener string, lines ...string) *follower {
	s.t.Helper()
	s.apply(listener, lines...)
	return s.follow(listener)
}

// properties is a listener's properties key. Each of pairs is "name: value".
func properties(pairs ...string) string { return "properties:\n  " + strings.Join(pairs, "\n  ") }

// mode is the properties key with a snapshot.mode, and perhaps more.
func mode(name string, pairs ...string) string {
	return properties(append(pairs, "snapshot.mode: "+name)...)
}

// In the shortest steps, a snapshot of this many documents lasts for seconds, which is time to interrupt it.
const (
	interruptible      = 5000
	shortSteps         = "snapshot.fetch.size: 2"
	shortBackfillSteps = "incremental.snapshot.chunk.size: 2"
)

// insert adds a document for each _id.
func (s *shop) insert(collection string, ids ...any) {
	s.t.Helper()
	s.db.Insert(collection, testbed.WithIDs(ids...)...)
}

// fill adds documents whose _ids count from 1 to n.
func (s *shop) fill(collection string, n int) {
	s.t.Helper()
	s.db.Insert(collection, testbed.WithIDs(testbed.UpTo(n)...)...)
}

// add inserts documents that are written in Extended JSON.
func (s *shop) add(collection string, texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		s.db.Insert(collection, testbed.Document(text))
	}
}

// set changes one field of a document.
func (s *shop) set(collection string, id any, field string, value any) {
	s.t.Helper()
	s.db.Update(collection, id, testbed.Set(field, value))
}

// command runs a database command that is written in Extended JSON.
func (s *shop) command(text string) {
	s.t.Helper()
	require.NoError(s.t, s.db.RunCommand(s.t.Context(), testbed.Document(text)).Err())
}

// expectNoSnapshotDue waits for a snapshot that has been delivered to leave the cursor. Along with the lines up to a
// new change, it shows that no other was taken.
func (s *shop) expectNoSnapshotDue(listener string) {
	s.t.Helper()
	testbed.Eventually(s.t, listener+" to have no snapshot due", func() bool { return len(s.Cursor(listener).Snapshots) == 0 })
}
