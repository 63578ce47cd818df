package debezium

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

// Record is what the Stdout sink received. Key, Value and Headers are the exact text of Debezium's converters.
type Record struct {
	Topic string          `json:"topic"`
	Key   json.RawMessage `json:"key"`
	// Value is null in a tombstone.
	Value   json.RawMessage            `json:"value"`
	Headers map[string]json.RawMessage `json:"headers"`
}

// Progress is what the Discard and JetStream sinks report after each batch.
type Progress struct {
	// Records counts from the last start, and leaves out tombstones.
	Records int       `json:"records"`
	Time    time.Time `json:"time"`
}

// WaitStreaming waits until any snapshot has been read and later changes are sure to be captured.
// Call it once for each start.
func (p *Peer) WaitStreaming() {
	p.t.Helper()
	p.await("Debezium to stream", func() bool { return strings.Count(p.Output(), "Starting streaming") > p.streams })
	p.streams++
	// Without a snapshot or an offset, Debezium's starting point is whenever its change stream opens, a little later.
	p.await("Debezium's change stream", func() bool {
		reads, err := p.source.Client().Database("admin").Aggregate(p.t.Context(), bson.A{
			bson.M{"$currentOp": bson.M{"allUsers": true, "localOps": true}},
			bson.M{"$match": bson.M{"appName": p.source.Name(), "command.getMore": bson.M{"$exists": true}}},
		})
		testbed.Check(p.t, err)
		return reads.RemainingBatchLength() > 0
	})
}

// Records waits for the Stdout sink's next n records.
func (p *Peer) Records(n int) []Record {
	p.t.Helper()
	records := make([]Record, n)
	for i := range records {
		testbed.Check(p.t, json.Unmarshal(p.nextLine(), &records[i]))
	}
	return records
}

// Rest returns the Stdout sink's unread records, once the connector has stopped.
func (p *Peer) Rest() (records []Record) {
	p.t.Helper()
	for {
		if _, err := p.stdout.Peek(1); errors.Is(err, io.EOF) {
			return records
		}
		records = append(records, p.Records(1)...)
	}
}

// WaitProgress returns the first unread report of at least that many records. Two reports give a rate.
func (p *Peer) WaitProgress(records int) Progress {
	p.t.Helper()
	for {
		var progress Progress
		testbed.Check(p.t, json.Unmarshal(p.nextLine(), &progress))
		if progress.Records >= records {
			return progress
		}
	}
}

func (p *Peer) nextLine() (line []byte) {
	p.t.Helper()
	p.await("a record from Debezium", func() bool {
		part, err := p.stdout.ReadBytes('\n')
		p.unfinished = append(p.unfinished, part...)
		if errors.Is(err, io.EOF) {
			return false
		}
		testbed.Check(p.t, err)
		return true
	})
	line, p.unfinished = p.unfinished, nil
	return line
}

// await is [testbed.Eventually], but gives up as soon as the connector has exited.
func (p *Peer) await(what string, condition func() bool) {
	p.t.Helper()
	testbed.Eventually(p.t, what, func() bool {
		running, done := p.Running(), condition()
		if !done && !running {
			p.t.Fatalf("Debezium exited with code %d while waiting for %s", p.Wait(), what)
		}
		return done
	})
}
