package subscribing_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func documents(t *testing.T, db *testbed.Database, collection string) (all []string) {
	cursor, err := db.Collection(collection).Find(t.Context(), bson.M{}, options.Find().SetSort(bson.M{"_id": 1}))
	require.NoError(t, err)
	for cursor.Next(t.Context()) {
		all = append(all, cursor.Current.String())
	}
	require.NoError(t, cursor.Err())
	return all
}

func (s *shop) startMirror(target *testbed.Database) *testbed.Process {
	binary := filepath.Join(testbed.Root(s.t), ".tools", "bin", "mirror")
	testbed.Prepare(s.t, "mirror", "go", "build", "-o", binary, "./examples/mirror")
	return testbed.Start(s.t, testbed.Command{
		Name: "mirror", Path: binary, Args: []string{"-nats", s.NATS.URL(), "-target", target.URI(), "-database", target.Name()},
	})
}

// The test publishes the page itself, since a sharded cluster cannot be told which order to use.
func TestTheMirrorExampleKeepsADocumentThatMovedBetweenShards(t *testing.T) {
	t.Parallel()
	s := shopOn(t, testbed.RunServices(t, testbed.Options{}), "subscribers: [{name: mirror}]")
	var events []string
	add := func(op string, id int, region string) {
		document := fmt.Sprintf(`{"_id": %d, "region": %q}`, id, region)
		events = append(events, fmt.Sprintf(`{"seq": %d, "op": %q, "ns": "shop.orders", "key": %d, "documentKey": %s, "record": {"after": %[4]s}}`,
			len(events)+1, op, id, document))
	}
	add("c", 1, "eu")
	add("c", 1, "us")
	add("d", 1, "eu")
	add("c", 2, "eu")
	add("d", 2, "eu")
	_, err := s.js.Publish(t.Context(), "mongocdc.pages.orders", fmt.Appendf(nil, `{"instance": "i", "events": [%s]}`, strings.Join(events, ",")))
	require.NoError(t, err)

	target := testbed.SharedMongo(t).NewDatabase()
	s.startMirror(target)
	testbed.Eventually(t, "the page to be applied", func() bool { return s.consumer(pagesStream, "mirror").CachedInfo().AckFloor.Stream > 0 })
	require.Equal(t, []string{`{"_id": {"$numberInt":"1"},"region": "us"}`}, documents(t, target, "orders"))
}

func TestTheMirrorExampleStaysEqualThroughKills(t *testing.T) {
	t.Parallel()
	s := openShop(t, testbed.Options{}, "subscribers: [{name: mirror, ackWait: 500ms}]", "format: canonical", "pageSize: 20",
		"properties: {snapshot.mode: when_needed}")
	target := testbed.SharedMongo(t).NewDatabase()
	require.NoError(t, target.CreateCollection(t.Context(), "orders", options.CreateCollection().SetValidator(bson.M{"bad": bson.M{"$exists": false}})))
	// A killed process leaves its transaction open, and MongoDB would take a minute to give up on it.
	impatient := bson.D{{Key: "setParameter", Value: 1}, {Key: "transactionLifetimeLimitSeconds", Value: 3}}
	require.NoError(t, target.Client().Database("admin").RunCommand(t.Context(), impatient).Err())
	mirror := s.startMirror(target)
	converged := func() {
		testbed.Retry(t, "the mirror to be equal", func() error {
			for _, collection := range []string{"orders", "carts"} {
				if want, got := documents(t, s.db, collection), documents(t, target, collection); !slices.Equal(want, got) {
					return fmt.Errorf("%s has %v, not %v", collection, got, want)
				}
			}
			return nil
		})
	}

	s.db.Insert("carts", bson.M{"_id": bson.NewObjectID(), "total": int64(5), "at": time.Now()})
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 300 {
		id := bson.M{"_id": random.IntN(40)}
		_, err := s.db.Collection("orders").UpdateOne(t.Context(), id, bson.M{"$inc": bson.M{"v": 1}}, options.UpdateOne().SetUpsert(true))
		require.NoError(t, err)
		if i%7 == 0 {
			s.db.Delete("orders", id["_id"])
		}
		if i%60 == 59 {
			mirror.Kill()
			mirror.Restart()
		}
	}
	converged()

	s.db.Insert("orders", bson.M{"_id": 100, "bad": true})
	testbed.Eventually(t, "the target's refusal", func() bool { return len(s.list("--code", "121").Errors) == 1 })
	s.db.Replace("orders", 100, bson.M{"good": true})
	require.NoError(t, s.db.Collection("carts").Drop(t.Context()))
	converged()
	testbed.Eventually(t, "the error to resolve", func() bool { return len(s.list().Errors) == 0 })

	// This delete is never seen, so only the snapshot's notice can carry it over.
	s.MustCLI("pause", "orders")
	s.WaitState("orders", "paused")
	s.db.Delete("orders", 100)
	s.MustCLI("cursor", "reset", "orders", "--yes")
	s.MustCLI("resume", "orders")
	converged()

	var position struct{ Seq, Applied int }
	require.NoError(t, target.Collection("_mirror_positions").FindOne(t.Context(), bson.M{}).Decode(&position))
	require.Equal(t, position.Seq-1, position.Applied, "every event but the refused one is applied once")
}
