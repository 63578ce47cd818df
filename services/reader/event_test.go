package reader

import (
	"encoding/binary"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/cursor"
)

// doc reads Extended JSON, after filling in its verbs.
func doc(t testing.TB, format string, args ...any) bson.Raw {
	t.Helper()
	var raw bson.Raw
	require.NoError(t, bson.UnmarshalExtJSON(fmt.Appendf(nil, format, args...), false, &raw))
	return raw
}

func decoded(t *testing.T, fields string) *event {
	t.Helper()
	e := new(event)
	require.NoError(t, new(decoder).decode(doc(t, `{"_id": {"_data": "8204"}, %s}`, fields), e))
	return e
}

const update = `"operationType": "update", "clusterTime": {"$timestamp": {"t": 7, "i": 2}}, "wallTime": {"$date": {"$numberLong": "7001"}},
	"ns": {"db": "shop", "coll": "fs.files"}, "documentKey": {"_id": 1}, "fullDocument": {"a": 2}, "fullDocumentBeforeChange": {"a": 1},
	"updateDescription": {"removedFields": []}, "lsid": {"id": 3}, "txnNumber": {"$numberLong": "4"}`

func TestAnEventIsReadByTheNamesOfItsFields(t *testing.T) {
	require.Equal(t, change.Change{
		Op: change.Update, NS: "shop.fs.files", Token: []byte("8204"), ClusterTime: bson.Timestamp{T: 7, I: 2}, WallTime: 7001,
		Key: doc(t, `{"_id": 1}`), After: doc(t, `{"a": 2}`), Before: doc(t, `{"a": 1}`), Delta: doc(t, `{"removedFields": []}`),
		Session: doc(t, `{"id": 3}`), TxnNumber: 4,
	}, decoded(t, update+`, "to": {"db": "made by", "coll": "a pipeline"}, "unknown": 1`).Change)
	require.EqualValues(t, "crm.b", decoded(t, `"to": {"db": "crm", "coll": "b"}, "operationType": "rename"`).To)
}

func TestEventsOfNoInterestHaveNoOperation(t *testing.T) {
	for _, name := range []string{"invalidate", "dropDatabase", "create", "createIndexes", "modify", "shardCollection"} {
		require.Zero(t, decoded(t, `"operationType": "`+name+`"`).Op, name)
	}
}

func TestOnlyARealImageCountsAsTheDocument(t *testing.T) {
	require.Nil(t, decoded(t, `"fullDocument": null`).After)
	require.Nil(t, decoded(t, `"fullDocument": "replaced by a pipeline"`).After)
	require.Nil(t, decoded(t, `"fullDocument": {"set": 1}, "`+originalAfterField+`": false`).After)
	e := decoded(t, `"fullDocument": {"a": 1}, "`+originalAfterField+`": {"a": 1, "b": 2}`)
	require.Equal(t, []bson.Raw{doc(t, `{"a": 1}`), doc(t, `{"a": 1, "b": 2}`)}, []bson.Raw{e.After, e.originalAfter})
}

func TestAnEventWithoutATokenIsRefused(t *testing.T) {
	for _, text := range []string{`{}`, `{"_id": 1}`, `{"_id": {"_data": 1}}`} {
		require.ErrorIs(t, new(decoder).decode(doc(t, "%s", text), new(event)), errMalformed, text)
	}
}

func TestNoDamageToALengthMakesTheDecoderPanic(t *testing.T) {
	whole := doc(t, `{"_id": {"_data": "8204"}, %s}`, update)
	for at := 4; at+4 < len(whole); at++ {
		for length := int32(-24); length < 8; length++ {
			damaged := slices.Clone(whole)
			binary.LittleEndian.PutUint32(damaged[at:], uint32(length))
			require.NotPanics(t, func() { _ = new(decoder).decode(damaged, new(event)) }, "%d at byte %d", length, at)
		}
	}
}

// The driver vouches only for an event's length and its last byte.
func FuzzEvents(f *testing.F) {
	split := fragments(f, 1, 2)
	f.Add([]byte(doc(f, `{"_id": {"_data": "8204"}, %s}`, update)), []byte(insertAt(f, 1)))
	f.Add([]byte(split[0]), []byte(split[1]))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		var raws []bson.Raw
		for _, data := range [][]byte{first, second} {
			if len(data) >= 5 {
				raws = append(raws, data)
			}
		}
		events, through, err := newLanes(1, "").add(raws, "")
		if err != nil {
			return
		}
		var last cursor.Token
		for _, e := range events {
			require.True(t, !last.Covers(e.Token) && through.Covers(e.Token) && len(e.Token) <= cursor.MaxTokenLength)
			last = cursor.Token(e.Token)
		}
	})
}
