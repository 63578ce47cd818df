package main

import "go.mongodb.org/mongo-driver/v2/bson"

// workload is a backlog to write, and how each contender is set up to read it.
type workload struct {
	name  string
	write func(writer)
	count int
	// shape defaults to orders of about 900 bytes, and collections to one.
	shape       shape
	collections int
	snapshot    bool
	preImages   bool
	large       bool

	// listener is lines of the listener file, and pipeline the same filter as stages for the other contenders.
	listener []string
	pipeline string
	// keeps tells the documents that pass the filter.
	keeps func(bson.Raw) bool
	// reshaped says that records are not the stored documents, so only their keys are checked.
	reshaped bool
	// messages is `output: events`.
	messages bool
}

// promptly is for a backlog that does not end with a full page, whose last page would wait five minutes.
const promptly = "maxWaitTime: 0s"

var (
	insertsWorkload  = workload{name: "inserts", write: inserts, count: 200_000}
	snapshotWorkload = workload{name: "snapshot", write: inserts, count: 200_000, snapshot: true}
	eventsWorkload   = workload{name: "output: events", write: inserts, count: 50_000, messages: true}

	mainWorkloads = []workload{insertsWorkload, {name: "updates", write: updates, count: 200_000}, snapshotWorkload, eventsWorkload}
)

const europeOnly = `[{"$match": {"fullDocument.region": "eu"}}]`

func inEurope(order bson.Raw) bool { return order.Lookup("region").StringValue() == "eu" }

var widthWorkloads = []workload{
	{name: "100-byte documents", write: inserts, count: 100_000, shape: articles(latin, 45)},
	{name: "20 KB documents", write: inserts, count: 15_000, shape: articles(latin, 20_000), large: true, listener: []string{promptly}},
	{name: "1 MB documents", write: inserts, count: 300, shape: articles(latin, 1_000_000), large: true, listener: []string{promptly}},
	{name: "300 fields", write: inserts, count: 30_000, shape: wide},
	{name: "40 levels", write: inserts, count: 50_000, shape: deep},
	{name: "130 numbers", write: inserts, count: 50_000, shape: numeric},
	{name: "non-ASCII text", write: inserts, count: 100_000, shape: articles(nonASCII, 850)},
	{name: "updates of 10 hot keys", write: hotKeys, count: 50_000},
	{name: "deletes", write: deletes, count: 100_000},
	{name: "transactions of 10,000", write: transactions, count: 100_000},
	{name: "updates with pre-images", write: updates, count: 50_000, preImages: true, listener: []string{"fields: [after, before]"}},
	{name: "a pipeline", write: inserts, count: 150_000, pipeline: europeOnly, keeps: inEurope, listener: []string{promptly, "pipeline: " + europeOnly}},
	{name: "where", write: inserts, count: 150_000, pipeline: europeOnly, keeps: inEurope, listener: []string{promptly, "where: {region: eu}"}},
	{name: "1% of the oplog", write: onePercent, count: 4000, listener: []string{promptly}},
	{name: "pageSize 1", write: inserts, count: 50_000, listener: []string{"pageSize: 1"}},
	{name: "pageSize 10,000", write: inserts, count: 100_000, listener: []string{promptly, "pageSize: 10000"}},
}

// with returns the same backlog, for a listener with more lines.
func (b backlog) with(lines ...string) *backlog {
	b.listener = append(lines, b.listener...)
	return &b
}
