package snapshotter

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
)

func TestKeyIsWrittenAsAChangeStreamWould(t *testing.T) {
	var document bson.Raw
	require.NoError(t, bson.UnmarshalExtJSON([]byte(`{"n": true, "_id": "x", "at": {"city": "Oslo"}}`), false, &document))
	for shardKey, want := range map[string]string{
		"":          `{"_id": "x"}`,
		"n at.city": `{"n": true,"at.city": "Oslo","_id": "x"}`,
		"_id n":     `{"_id": "x","n": true}`,
		"missing":   `{"_id": "x"}`,
	} {
		key := appendKey([]byte("before"), document, strings.Fields(shardKey))[len("before"):]
		require.Equal(t, want, bson.Raw(key).String())
	}
}
