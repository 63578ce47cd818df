package form_test

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestListenerOrderKeepsAllCollectionsOnOneReader(t *testing.T) {
	t.Parallel()
	db := testbed.SharedMongo(t).NewDatabase()
	cdc := testbed.RunServices(t, testbed.Options{}, testbed.Reader, testbed.Reader, testbed.EnvelopeBuilder, testbed.Batcher)
	const collections = "collections: c0, c1, c2, c3"
	cdc.Apply(db.ListenerFile("shared", collections))
	pages := cdc.Listen(db, "total", collections, "order: listener")
	cdc.WaitStatus("shared", "have two readers", func(s testbed.Status) bool { return len(s.Readers) == 2 })
	cdc.WaitStatus("total", "have one reader", func(s testbed.Status) bool { return len(s.Readers) == 1 && len(s.Readers[0].Collections) == 4 })

	var want []string
	for id := range 60 {
		db.Insert("c"+strconv.Itoa(id%4), bson.M{"_id": id})
		want = append(want, "c "+strconv.Itoa(id))
	}

	require.Equal(t, want, testbed.Summary(pages.Events(len(want))))
}

func TestStartAtGoesOnFromATimeOrATokenWithoutASnapshot(t *testing.T) {
	db, cdc := start(t)
	stream, err := db.Watch(t.Context(), bson.A{})
	require.NoError(t, err)
	clusterTime := func() bson.Timestamp {
		require.True(t, stream.Next(t.Context()))
		seconds, increment := stream.Current.Lookup("clusterTime").Timestamp()
		return bson.Timestamp{T: seconds, I: increment}
	}
	db.Insert("orders", bson.M{"_id": 1})
	nextSecond := time.Unix(int64(clusterTime().T)+1, 0)
	testbed.Eventually(t, "the next second", func() bool { return time.Now().After(nextSecond) })
	db.Insert("orders", bson.M{"_id": 2}, bson.M{"_id": 3})
	second := clusterTime()
	token := stream.Current.Lookup("_id").Document()
	require.NoError(t, stream.Close(t.Context()))

	const initial = "\nproperties: {snapshot.mode: initial}"
	cases := map[string]struct {
		lines string
		want  []string
	}{
		"time":    {"startAt: " + nextSecond.Format(time.RFC3339) + initial, []string{"c 2", "c 3", "c 4"}},
		"token":   {"startAt: {_data: " + token.Lookup("_data").StringValue() + "}" + initial, []string{"c 3", "c 4"}},
		"offset":  {"startAt: " + base64.StdEncoding.EncodeToString(token) + initial, []string{"c 3", "c 4"}},
		"op-time": {fmt.Sprintf("properties: {capture.start.op.time: %d}", uint64(second.T)<<32|uint64(second.I)), []string{"c 2", "c 3", "c 4"}},
		"now":     {"", []string{"c 4"}},
	}
	for name, c := range cases {
		cdc.Apply(db.ListenerFile(name, c.lines))
	}
	db.Insert("orders", bson.M{"_id": 4})
	for name, c := range cases {
		assert.Equal(t, c.want, testbed.Summary(cdc.NATS.Subscribe(name).Events(len(c.want))), name)
	}

	for at, want := range map[string]string{"2001-01-01": "zone", "2100-01-01T00:00:00Z": "in the future"} {
		result := cdc.TryApply(db.ListenerFile("refused", "startAt: "+at))
		assert.NotZero(t, result.ExitCode, at)
		assert.Contains(t, result.Stderr, want, at)
	}
}
