package extjson_test

import (
	"bytes"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/extjson"
)

func FuzzAgainstTheDriver(f *testing.F) {
	for _, form := range forms {
		f.Add([]byte(marshal(f, bson.D{{Key: "v", Value: form.value}, {Key: "w", Value: "tail"}})))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		canonical, err := extjson.Canonical.AppendDocument(nil, raw)
		if err != nil {
			require.ErrorIs(t, err, extjson.ErrCorrupt)
			return
		}
		doc := bson.RawValue{Type: bson.TypeEmbeddedDocument, Value: raw}
		requireSound(t, doc)

		// The driver is the judge only of documents that survive its own round trip.
		theirs, err := bson.MarshalExtJSON(bson.Raw(raw), true, false)
		if err != nil || !utf8.Valid(theirs) || !bytes.Equal(parse(theirs), raw) {
			return
		}
		require.Equal(t, tokens(t, string(theirs)), tokens(t, string(canonical)))
		require.Equal(t, raw, parse(canonical))
		theirs, err = bson.MarshalExtJSON(bson.Raw(raw), false, false)
		require.NoError(t, err)
		require.Equal(t, parse(theirs), parse([]byte(render(t, extjson.Relaxed, doc))))
	})
}

// parse returns nil for what the driver refuses.
func parse(text []byte) []byte {
	var doc bson.Raw
	if bson.UnmarshalExtJSON(text, false, &doc) != nil {
		return nil
	}
	return doc
}
