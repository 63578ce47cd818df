package cursor_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/cursor"
)

func token(second uint32) cursor.Token { return cursor.Before(bson.Timestamp{T: second}) }

func someSlots(random *rand.Rand) cursor.Slots {
	var slots cursor.Slots
	for range 1 << random.IntN(11) {
		slots.Add(cursor.Slot(random.IntN(cursor.SlotCount)))
	}
	return slots
}

func TestEachSlotHasTheLatestTokenWhateverTheOrder(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		advances := []cursor.Group{{Slots: cursor.AllSlots, Token: token(1)}}
		for range random.IntN(12) {
			advances = append(advances, cursor.Group{Slots: someSlots(random), Token: token(random.Uint32N(6))})
		}
		var want [cursor.SlotCount]cursor.Token
		var positions, shuffled cursor.Positions
		for _, a := range advances {
			before, copied := positions, slices.Clone(positions)
			positions = positions.Advance(a.Slots, a.Token)
			require.Equal(t, copied, before, "seed %d: changed in place", seed)
			for slot := range want {
				if a.Slots.Has(cursor.Slot(slot)) {
					want[slot] = max(want[slot], a.Token)
				}
			}
		}
		for _, i := range random.Perm(2 * len(advances)) {
			shuffled = shuffled.Advance(advances[i/2].Slots, advances[i/2].Token)
		}
		require.Equal(t, positions, shuffled, "seed %d", seed)

		var got [cursor.SlotCount]cursor.Token
		asked, oldest := someSlots(random), token(math.MaxUint32)
		for slot := range got {
			if got[slot] = positions.Of(cursor.Slot(slot)); asked.Has(cursor.Slot(slot)) {
				oldest = min(oldest, want[slot])
			}
		}
		require.Equal(t, want, got, "seed %d", seed)
		require.Equal(t, oldest, positions.Oldest(asked), "seed %d", seed)
		slices.Sort(want[:])
		require.Len(t, positions, len(slices.Compact(want[:])), "seed %d: one group for each token", seed)
	}
}

func TestSlotsSurviveTheirText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 100 {
		var read cursor.Slots
		slots := someSlots(random)
		text, err := json.Marshal(slots)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(text, &read))
		require.Equal(t, slots, read)
	}
	for _, text := range []string{"", "ff", strings.Repeat("f", 66), strings.Repeat("g", 64)} {
		require.ErrorContains(t, new(cursor.Slots).UnmarshalText([]byte(text)), "not a set of slots")
	}
}

// Stored cursors depend on the hash. These are the low bytes of xxHash64's published values.
func TestTheSlotOfANameNeverChanges(t *testing.T) {
	require.Equal(t, []cursor.Slot{0x99, 0x5b}, []cursor.Slot{cursor.SlotOf(""), cursor.SlotOf("a")})
}

func TestBeforeAndAfterEncloseTheChangesAtATime(t *testing.T) {
	times := []bson.Timestamp{{T: 9, I: 0}, {T: 9, I: 9}, {T: 9, I: 10}, {T: 9, I: math.MaxUint32}, {T: 10, I: 0}, {T: 1 << 31, I: 1}}
	for _, at := range times {
		require.Equal(t, at, cursor.Before(at).ClusterTime())
		for _, changed := range times {
			change := []byte(cursor.Before(changed) + "2B042C0100296E5A1004")
			require.Equal(t, changed.Before(at), cursor.Before(at).Covers(change), "%v and %v", at, changed)
			require.Equal(t, !changed.After(at), cursor.After(at).Covers(change), "%v and %v", at, changed)
		}
	}
	require.Zero(t, cursor.Token("82").ClusterTime())
}

func TestAClippedTokenCoversItself(t *testing.T) {
	long := string(token(1)) + strings.Repeat("AB", cursor.MaxTokenLength)
	require.Len(t, cursor.Clip(long), cursor.MaxTokenLength)
	require.True(t, cursor.Token(cursor.Clip(long)).Covers(cursor.Clip([]byte(long))))
}
