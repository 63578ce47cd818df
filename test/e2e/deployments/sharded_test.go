package deployments_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

// shards is a sharded cluster whose collections are split between the regions "eu" and "us".
type shards struct {
	*testbed.Mongo
	d *testbed.Deployment
}

// newDatabase has the collection `orders`, with its chunk for "us" on the given shard.
func (s shards) newDatabase(us string) *testbed.Database {
	db := s.NewDatabase()
	s.Admin(bson.D{{Key: "enableSharding", Value: db.Name()}, {Key: "primaryShard", Value: "shard0"}})
	s.Admin(bson.D{{Key: "shardCollection", Value: db.NS("orders")}, {Key: "key", Value: bson.M{"region": 1}}})
	s.Admin(bson.D{{Key: "split", Value: db.NS("orders")}, {Key: "middle", Value: bson.M{"region": "m"}}})
	s.Admin(moveUS(db, us))
	return db
}

func moveUS(db *testbed.Database, to string) bson.D {
	return bson.D{{Key: "moveChunk", Value: db.NS("orders")}, {Key: "find", Value: bson.M{"region": "us"}}, {Key: "to", Value: to}}
}

func order(id int, region string) bson.M {
	return bson.M{"_id": id, "region": region, "note": fmt.Sprint(region, id)}
}

func update(t *testing.T, db *testbed.Database, id int, region string, change bson.M) {
	t.Helper()
	require.NoError(t, db.Collection("orders").FindOneAndUpdate(t.Context(), bson.M{"_id": id, "region": region}, change).Err())
}

// identities is the op, key, note and document key of each event.
func identities(events []testbed.Event) []string {
	lines := testbed.Summary(events, "after.note")
	for i, event := range events {
		lines[i] = strings.TrimSpace(lines[i] + " " + string(event.DocumentKey))
	}
	return lines
}

func TestShardedCluster(t *testing.T) {
	t.Parallel()
	s := shards{testbed.StartMongo(t, testbed.MongoOptions{Topology: testbed.Sharded, Auth: true}), testbed.Run(t, testbed.Options{})}
	s.Admin(bson.D{{Key: "balancerStop", Value: 1}})
	// A shard gives away one chunk at a time, so these are made before one migration is held up.
	twins, atomic, emigrant := s.newDatabase("shard1"), s.newDatabase("shard1"), s.newDatabase("shard1")
	nested := s.NewDatabase()
	s.Admin(bson.D{{Key: "shardCollection", Value: nested.NS("orders")}, {Key: "key", Value: bson.M{"to.city": "hashed"}}})
	// Each check mostly waits for the quieter shard, so they wait together.
	together(t, map[string]func(*testing.T){
		"equal ids on two shards stay apart":           func(t *testing.T) { s.checkEqualIDs(t, asReader(s.Mongo, twins)) },
		"a chunk migration adds and hides nothing":     s.checkMigration,
		"a transaction over both shards arrives once":  func(t *testing.T) { s.checkTransaction(t, atomic) },
		"a document that changes shard is not lost":    func(t *testing.T) { s.checkShardKeyChange(t, emigrant) },
		"rows and changes agree on a nested shard key": func(t *testing.T) { s.checkNestedKey(t, asReader(s.Mongo, nested)) },
		"snapshots work through mongos":                func(t *testing.T) { checkSnapshot(t, s.d, asReader(s.Mongo, s.NewDatabase()), "mixed") },
		"pipelines work through mongos":                func(t *testing.T) { checkPipeline(t, s.d, s.NewDatabase(), "piped") },
		"where works through mongos":                   func(t *testing.T) { checkWhere(t, s.d, asReader(s.Mongo, s.NewDatabase()), "filtered") },
		"images and split events work through mongos":  func(t *testing.T) { checkImages(t, s.d, s.NewDatabase(), "imaged") },
	})
}

func (s shards) checkEqualIDs(t *testing.T, db *testbed.Database) {
	const count = 5
	var rows, updates []string
	for id := range count {
		db.Insert("orders", order(id, "eu"), order(id, "us"))
	}
	pages := s.d.Listen(db, "twins", "properties: {snapshot.mode: initial, snapshot.fetch.size: 3}")
	pages.Notice("snapshot_finished")
	// Made while nothing reads, the updates come in one batch, and are looked up with one query.
	s.d.MustCLI("pause", "twins")
	for id := range count {
		for _, region := range []string{"eu", "us"} {
			update(t, db, id, region, testbed.Set("seen", true))
			identity := fmt.Sprintf(`%d "%s%[1]d" {"region":"%[2]s","_id":%[1]d}`, id, region)
			rows, updates = append(rows, "r "+identity), append(updates, "u "+identity)
		}
	}
	s.d.MustCLI("resume", "twins")

	lines := identities(pages.Drain(db, "orders"))
	require.Len(t, lines, 4*count)
	require.ElementsMatch(t, rows, lines[:2*count])
	require.Equal(t, updates, lines[2*count:])
}

// checkMigration holds a migration still while both shards have the chunk's documents, and then keeps the donor
// from deleting its own. The URI asks for the one kind of read that would see both.
func (s shards) checkMigration(t *testing.T) {
	db := s.newDatabase("shard0")
	const count = 20
	var rows []string
	for id := range count {
		db.Insert("orders", order(id, "us"))
		rows = append(rows, "r "+strconv.Itoa(id))
	}
	donor := s.Shard(0)
	failPoint := func(name, mode string) int64 {
		return donor.Admin(bson.D{{Key: "configureFailPoint", Value: name}, {Key: "mode", Value: mode}}).Lookup("count").AsInt64()
	}
	failPoint("suspendRangeDeletion", "alwaysOn")
	entered := failPoint("moveChunkHangAtStep4", "alwaysOn")
	moved := make(chan error, 1)
	go func() { moved <- s.Client().Database("admin").RunCommand(t.Context(), moveUS(db, "shard1")).Err() }()
	donor.Admin(bson.D{
		{Key: "waitForFailPoint", Value: "moveChunkHangAtStep4"}, {Key: "timesEntered", Value: entered + 1},
		{Key: "maxTimeMS", Value: testbed.Patience.Milliseconds()},
	})

	file := db.ListenerFile("moving", "properties: {snapshot.mode: initial, snapshot.fetch.size: 3}")
	s.d.Apply(strings.Replace(file, db.URI(), db.URI()+"&readConcernLevel=available", 1))
	pages := s.d.NATS.Subscribe("moving")
	pages.Notice("snapshot_finished")
	update(t, db, 1, "us", testbed.Set("n", 1))
	failPoint("moveChunkHangAtStep4", "off")
	require.NoError(t, <-moved)
	update(t, db, 2, "us", testbed.Set("n", 2))
	require.Equal(t, append(rows, "u 1 1", "u 2 2"), testbed.Summary(pages.Drain(db, "orders"), "after.n"))

	orphans, err := donor.Client().Database(db.Name()).Collection("orders").CountDocuments(t.Context(), bson.M{"region": "us"})
	require.NoError(t, err)
	assert.EqualValues(t, count, orphans)
	s.d.MustCLI("snapshot", "moving")
	pages.Notice("snapshot_finished")
	rows[1], rows[2] = "r 1 1", "r 2 2"
	backfill := testbed.Summary(pages.Drain(db, "orders"), "after.n")
	require.Len(t, backfill, count+1, "with the first sentinel")
	require.Equal(t, rows, backfill[:count])
}

// checkTransaction has many events share one cluster time, on both shards, so only their tokens tell them apart.
func (s shards) checkTransaction(t *testing.T, db *testbed.Database) {
	pages := s.d.Listen(db, "atomic", "pageSize: 7", "fields: [after, transaction]", "properties: {provide.transaction.metadata: true}")
	plain := s.d.Listen(db, "plain")
	var orders []any
	var written []string
	for id := range 100 {
		orders = append(orders, order(id, []string{"eu", "us"}[id%2]))
		written = append(written, "c "+strconv.Itoa(id))
	}
	require.NoError(t, db.Transaction(func(ctx context.Context) error {
		_, err := db.Collection("orders").InsertMany(ctx, orders)
		return err
	}))
	events := pages.Events(len(written))
	require.ElementsMatch(t, written, testbed.Summary(events))
	// Each shard commits its part at a cluster time of its own choosing. Where those differ, each part is counted alone.
	part := len(events)
	if events[part/2].Field("transaction.total_order") == "1" {
		part /= 2
	}
	for i, event := range events {
		require.Equal(t, events[0].Field("transaction.id"), event.Field("transaction.id"))
		require.Equal(t, strconv.Itoa(i%part+1), event.Field("transaction.total_order"))
	}
	require.Equal(t, testbed.Summary(events), testbed.Summary(plain.Drain(db, "orders")))
}

func (s shards) checkShardKeyChange(t *testing.T, db *testbed.Database) {
	pages := s.d.Listen(db, "emigrant")
	db.Insert("orders", order(1, "eu"))
	update(t, db, 1, "eu", testbed.Set("region", "fr"))
	require.Equal(t, []string{`c 1 "eu"`, `u 1 "fr"`}, testbed.Summary(pages.Events(2), "after.region"))
	update(t, db, 1, "fr", testbed.Set("region", "us"))
	// One shard deletes it and the other inserts it, in either order.
	require.ElementsMatch(t, []string{`d 1 {"region":"fr","_id":1}`, `c 1 "eu1" {"region":"us","_id":1}`}, identities(pages.Drain(db, "orders")))
}

// checkNestedKey has a hashed shard key inside a subdocument, which one document lacks.
func (s shards) checkNestedKey(t *testing.T, db *testbed.Database) {
	db.Insert("orders", bson.M{"_id": 1, "to": bson.M{"city": "Oslo"}}, bson.M{"_id": 2})
	pages := s.d.Listen(db, "nested", "properties: {snapshot.mode: initial}")
	pages.Notice("snapshot_finished")
	_, err := db.Collection("orders").UpdateMany(t.Context(), bson.M{}, testbed.Set("note", "seen"))
	require.NoError(t, err)
	require.ElementsMatch(t, []string{`r 1 {"to.city":"Oslo","_id":1}`, "r 2", `u 1 "seen" {"to.city":"Oslo","_id":1}`, `u 2 "seen"`},
		identities(pages.Drain(db, "orders")))
}
