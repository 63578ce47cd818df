package testbed

import (
	"context"
	"sync"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// Failure says which commands MongoDB should fail, and how.
type Failure struct {
	// Commands are names such as "getMore".
	Commands []string `bson:"failCommands"`
	// Times is how many commands fail. Zero is all of them.
	Times           int      `bson:"-"`
	ErrorCode       int      `bson:"errorCode,omitempty"`
	ErrorLabels     []string `bson:"errorLabels,omitempty"`
	CloseConnection bool     `bson:"closeConnection,omitempty"`
	// Delay holds each command up. Stopping the failure waits for those that it holds.
	Delay time.Duration `bson:"-"`
}

// FailCommand makes the primary fail commands from clients with the given appName, until stop is called, FailCommand
// is called again, or the test ends. A server has one such setting, so tests that share a server take turns.
func (m *Mongo) FailCommand(appName string, failure Failure) (stop func()) {
	m.t.Helper()
	if m.stopFailures != nil {
		m.stopFailures()
	}
	m.failPoint.Lock()
	failCommand := bson.E{Key: "configureFailPoint", Value: "failCommand"}
	m.stopFailures = sync.OnceFunc(func() {
		defer m.failPoint.Unlock()
		ctx, cancel := context.WithTimeout(context.Background(), Patience)
		defer cancel()
		if _, err := admin(ctx, m.client, bson.D{failCommand, {Key: "mode", Value: "off"}}); err != nil {
			m.t.Logf("commands may still fail: %v", err)
		}
	})
	m.t.Cleanup(m.stopFailures)

	mode := bson.E{Key: "mode", Value: "alwaysOn"}
	if failure.Times > 0 {
		mode.Value = bson.M{"times": failure.Times}
	}
	reply := m.Admin(bson.D{failCommand, mode, {Key: "data", Value: struct {
		Failure `bson:",inline"`
		AppName string `bson:"appName"`
		Block   bool   `bson:"blockConnection,omitempty"`
		BlockMS int64  `bson:"blockTimeMS,omitempty"`
	}{failure, appName, failure.Delay > 0, failure.Delay.Milliseconds()}}})
	m.earlierFailures = reply.Lookup("count").AsInt64()
	return m.stopFailures
}

// AwaitFailure waits until the last [Mongo.FailCommand] has met a command.
func (m *Mongo) AwaitFailure() {
	m.t.Helper()
	m.Admin(bson.D{
		{Key: "waitForFailPoint", Value: "failCommand"},
		{Key: "timesEntered", Value: m.earlierFailures + 1},
		{Key: "maxTimeMS", Value: Patience.Milliseconds()},
	})
}

// RollOplog writes to a database of its own until the oplog has lost all that it held before the call.
// It needs a replica set with [MongoOptions.SmallOplog].
func (m *Mongo) RollOplog() {
	m.t.Helper()
	if !m.options.SmallOplog {
		m.t.Fatalf("RollOplog needs MongoOptions.SmallOplog")
	}
	last := m.oplogEnd(newest)
	filler := m.Database("testbed_filler")
	Eventually(m.t, "the oplog to roll over", func() bool {
		filler.Insert("filler", bson.M{"bytes": make([]byte, 128<<10)})
		return m.OplogStart().After(last)
	})
}

// The ends of the oplog, as sort orders.
const oldest, newest = 1, -1

// OplogStart is the time of the oplog's oldest entry.
func (m *Mongo) OplogStart() bson.Timestamp {
	m.t.Helper()
	return m.oplogEnd(oldest)
}

func (m *Mongo) oplogEnd(direction int) bson.Timestamp {
	m.t.Helper()
	var entry struct{ TS bson.Timestamp }
	Retry(m.t, "an oplog entry", func() error {
		return m.client.Database("local").Collection("oplog.rs").
			FindOne(m.t.Context(), bson.D{}, options.FindOne().SetSort(bson.M{"$natural": direction})).Decode(&entry)
	})
	return entry.TS
}
