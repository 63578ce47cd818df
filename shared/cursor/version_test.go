package cursor_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mongocdc/mongocdc/shared/cursor"
)

// These are laid out as MongoDB 6.0.16 and 7.0.34 gave them for the same inserts.
const (
	clusterTime = "826B3B8E2F00000014"
	collection  = "6E5A10040B6579E6C04941428A4B7EFBAD33A1F4"
	numberKey   = "461E5F6964002B0200"
	objectIDKey = "46645F69640064665F1C2AB9E77A0001A4D2C300"
)

func of60(place, key string) []byte {
	return cursor.Clip([]byte(clusterTime + "2B022C0100" + place + collection + key + "04"))
}

func of70(place, key string) []byte {
	const insert = "463C6F7065726174696F6E54797065003C696E736572740046646F63756D656E744B657900"
	return cursor.Clip([]byte(clusterTime + "2B042C0100" + place + collection + insert + key + "0004"))
}

func TestTokensCompareAcrossAnUpgradeAndADowngrade(t *testing.T) {
	const first, second, third = "29", "2B02", "2B04"
	type server func(place, key string) []byte
	for _, move := range [][2]server{{of60, of70}, {of70, of60}} {
		for key, other := range map[string]string{numberKey: objectIDKey, objectIDKey: numberKey} {
			stored, after := cursor.Token(move[0](second, key)), move[1]
			assert.True(t, stored.Covers(after(first, other)), "an earlier change of the transaction")
			assert.True(t, stored.Covers(after(second, key)), "the same change")
			assert.False(t, stored.Covers(after(third, other)), "a later change of the transaction")
			assert.False(t, stored.Covers(after(second, other)), "another shard's change may not have been delivered")
		}
	}
}
