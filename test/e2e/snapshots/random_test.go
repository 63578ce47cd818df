package snapshots

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/mongocdc/mongocdc/test/testbed"
)

var (
	seed  = flag.Uint64("seed", 1, "chooses the random test's writes and actions")
	steps = flag.Int("steps", 33, "the number of the random test's actions")
)

// The collection a is never dropped or taken off a listener. The others may be.
var randomCollections = []string{"a", "b", "c"}

// randomFilters are what each listener's copy should hold.
var randomFilters = map[string]bson.M{"whole": everything, "filtered": {"n": bson.M{"$lt": 5}}}

const randomKeys = 120

// randomRun is a user who does all that can be done to two listeners, one of which keeps a filtered copy.
type randomRun struct {
	*shop
	*rand.Rand
	followers []*follower
	// spare is a second snapshotter, beside that of `mongocdc run`.
	spare *testbed.Service
}

func TestPagesReplayToTheCollectionsThroughRandomWritesEditsResetsAndKills(t *testing.T) {
	s := newShop(t)
	r := &randomRun{shop: s, Rand: rand.New(rand.NewPCG(*seed, 0)), spare: s.Start(testbed.Snapshotter)}
	s.db.CreateWithPreImages("a")
	for _, collection := range randomCollections {
		r.write(collection, randomKeys)
	}
	for _, listener := range []string{"whole", "filtered"} {
		r.edit(listener, randomCollections)
		r.followers = append(r.followers, s.follow(listener))
	}

	actions := r.actions()
	for step := range *steps {
		if step%len(actions) == 0 { // each comes up once in a round
			r.Shuffle(len(actions), func(i, j int) { actions[i], actions[j] = actions[j], actions[i] })
		}
		action, f := actions[step%len(actions)], pick(r, r.followers...)
		t.Logf("seed %d, step %d: %s (%s)", *seed, step, action.name, f.listener)
		action.do(f)
		for _, collection := range randomCollections {
			r.write(collection, 15)
		}
	}

	r.spare.Stop()
	for _, f := range r.followers {
		r.edit(f.listener, randomCollections)
		r.settle(f.listener)
		for _, collection := range randomCollections {
			f.expectCopy(collection, randomFilters[f.listener])
		}
		f.expectNoRowTwiceInASnapshot()
	}
}

type action struct {
	name string
	do   func(*follower)
}

func (r *randomRun) actions() []action {
	backfill := func(f *follower, args ...string) {
		r.MustCLI(append([]string{"snapshot", f.listener, "--detach"}, args...)...)
	}
	return []action{
		{"edit", func(f *follower) { r.edit(f.listener, randomCollections[:1+r.IntN(2)]) }},
		{"capture all", func(f *follower) { r.edit(f.listener, randomCollections) }},
		{"backfill", func(f *follower) { backfill(f) }},
		{"backfill some", func(f *follower) { backfill(f, "a", "--filter", "{n: {$gt: 2}}") }},
		{"reset", func(f *follower) { r.MustCLI("cursor", "reset", f.listener, "--yes") }},
		{"pause", func(f *follower) {
			r.MustCLI("pause", f.listener)
			r.write("a", 30)
			r.MustCLI("resume", f.listener)
		}},
		{"drop", func(*follower) { r.command(fmt.Sprintf(`{"drop": %q}`, pick(r, "b", "c"))) }},
		{"replace", func(*follower) {
			r.write("staging", randomKeys)
			r.db.Rename("staging", pick(r, "b", "c"))
		}},
		{"kill", func(*follower) {
			r.Main.Kill()
			r.write("a", 30)
			r.Main.Restart()
		}},
		{"freeze the spare", func(*follower) { r.spare.Freeze() }},
		{"check", func(f *follower) { // before a later snapshot can hide a fault
			r.spare.Thaw()
			r.settle(f.listener)
			f.expectCopy("a", randomFilters[f.listener])
		}},
	}
}

func pick[T any](r *randomRun, choices ...T) T { return choices[r.IntN(len(choices))] }

func (r *randomRun) edit(listener string, collections []string) {
	step := fmt.Sprint(2 + r.IntN(10))
	lines := []string{
		"collections: " + strings.Join(collections, ", "), fmt.Sprint("pageSize: ", 20+r.IntN(100)),
		mode("when_needed", "snapshot.fetch.size: "+step, "incremental.snapshot.chunk.size: "+step,
			"capture.mode: "+pick(r, "change_streams_update_full", "change_streams_update_full_with_pre_image")),
	}
	if listener == "filtered" {
		lines = append(lines, "where: {n: {$lt: 5}}")
	}
	r.apply(listener, lines...)
}

func (r *randomRun) write(collection string, n int) {
	writes := make([]mongo.WriteModel, n)
	for i := range writes {
		key := r.IntN(randomKeys)
		id, fields := bson.M{"_id": []any{key, fmt.Sprint(key)}[key%2]}, bson.M{"n": r.IntN(10)}
		writes[i] = pick[mongo.WriteModel](r,
			mongo.NewUpdateOneModel().SetFilter(id).SetUpdate(bson.M{"$set": fields}).SetUpsert(true),
			mongo.NewUpdateOneModel().SetFilter(id).SetUpdate(bson.M{"$inc": bson.M{"touched": 1}}),
			mongo.NewReplaceOneModel().SetFilter(id).SetReplacement(fields).SetUpsert(true),
			mongo.NewDeleteOneModel().SetFilter(id))
	}
	_, err := r.db.Collection(collection).BulkWrite(r.t.Context(), writes)
	require.NoError(r.t, err)
}

// settle waits until the cursor has passed every rename so far, and the backfills that follow are over.
func (r *randomRun) settle(listener string) {
	now := r.db.Clock()
	testbed.Eventually(r.t, listener+" to settle", func() bool {
		cursor := r.Cursor(listener)
		return cursor.Reached(now) && len(cursor.Snapshots) == 0
	})
}

func (f *follower) expectNoRowTwiceInASnapshot() {
	for _, notice := range f.notices {
		if notice.Type != "snapshot_finished" {
			continue
		}
		var lines []string
		for _, event := range f.events[notice.FromSeq-1 : notice.AfterSeq] {
			lines = append(lines, fmt.Sprintf("%s %s %s", event.Op, event.NS, event.Key))
		}
		f.expectEachRowOnce(lines, int(notice.Rows))
	}
}
