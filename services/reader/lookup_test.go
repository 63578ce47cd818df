package reader

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/change"
)

func TestAnUpdateGetsItsOwnDocumentOrNone(t *testing.T) {
	documents := []bson.Raw{
		doc(t, `{"_id": 1}`), doc(t, `{"_id": "1"}`), doc(t, `{"_id": {"a": 1, "b": 2}}`),
		doc(t, `{"_id": 5, "at": {"region": "eu"}}`), doc(t, `{"_id": 5, "at": {"region": "us"}}`), doc(t, `{"_id": 6, "at": {"region": "eu"}}`),
	}
	const gone = -1
	for _, c := range []struct {
		key, updated string
		want         int
	}{
		{`{"_id": 1}`, `{}`, 0},
		{`{"_id": "1"}`, `{}`, 1},
		{`{"_id": {"a": 1, "b": 2}}`, `{}`, 2},
		{`{"_id": {"b": 2, "a": 1}}`, `{}`, gone},
		{`{"at.region": "us", "_id": 5}`, `{}`, 4},
		{`{"at.region": "us", "_id": 6}`, `{"other": 1}`, gone},
		{`{"at.region": "us", "_id": 6}`, `{"at": {"region": "eu"}}`, 5},
	} {
		e := &event{Change: change.Change{Key: doc(t, "%s", c.key), Delta: doc(t, `{"updatedFields": %s}`, c.updated), After: documents[0]}}
		if attach([]*event{e}, documents); c.want == gone {
			require.Nil(t, e.After, c.key)
		} else {
			require.Equal(t, documents[c.want], e.After, c.key)
		}
	}
}

func TestALookupAsksForEachIDAsItIs(t *testing.T) {
	var events []*event
	for _, key := range []string{`{"_id": null}`, `{"region": "eu", "_id": {"a": [1]}}`, `{"_id": {"$numberLong": "1"}}`} {
		events = append(events, &event{Change: change.Change{Key: doc(t, "%s", key)}})
	}
	require.Equal(t, doc(t, `{"_id": {"$in": [null, {"a": [1]}, {"$numberLong": "1"}]}}`), byIDs(events))
}
