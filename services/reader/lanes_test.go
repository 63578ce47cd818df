package reader

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/cursor"
)

func tokenAt(second uint32) cursor.Token { return cursor.Before(bson.Timestamp{T: second}) + tokenEnd }

func insertAt(t testing.TB, second uint32) bson.Raw {
	return doc(t, `{"_id": {"_data": %q}, "operationType": "insert", "fullDocument": {"at": %d}}`, tokenAt(second), second)
}

// fragments is insertAt as MongoDB splits it, in two or three.
func fragments(t testing.TB, second uint32, count int) (all []bson.Raw) {
	fields := []string{`"operationType": "insert"`, `"fullDocument": {"at": %[4]d}`, `"padding": 1`}
	for i, number := range []string{"29", "2B02", "2B04"}[:count] {
		token := strings.TrimSuffix(string(tokenAt(second)), tokenEnd) + number + tokenEnd
		all = append(all, doc(t, `{"_id": {"_data": %[1]q}, "splitEvent": {"fragment": %[2]d, "of": %[3]d}, `+fields[i]+`}`, token, i+1, count, second))
	}
	return all
}

func tokenOf(raw bson.Raw) cursor.Token {
	return cursor.Token(raw.Lookup("_id", "_data").StringValue())
}

func TestLanesMergeIntoOneOrderAndNeverClaimWhatIsStillToCome(t *testing.T) {
	const start, end = 3, 30
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		streams := make([][]bson.Raw, 1+random.IntN(3))
		for second := range uint32(end) {
			own := random.IntN(len(streams))
			for i := range streams {
				switch {
				case i != own && random.IntN(8) > 0: // else it is a rename, which comes on both
				case random.IntN(5) == 0:
					streams[i] = append(streams[i], fragments(t, second, 2+random.IntN(2))...)
				case random.IntN(8) == 0: // the driver resumed too early
					streams[i] = append(streams[i], insertAt(t, second), insertAt(t, second))
				default:
					streams[i] = append(streams[i], insertAt(t, second))
				}
			}
		}

		lanes, next := newLanes(len(streams), tokenAt(start)), uint32(start+1)
		for through := cursor.Token(""); through < tokenAt(end); {
			stream := &streams[lanes.slowest()]
			reply, reached := (*stream)[:min(1+random.IntN(4), len(*stream))], tokenAt(end)
			if *stream = (*stream)[len(reply):]; len(reply) > 0 {
				reached = tokenOf(reply[len(reply)-1])
			}
			events, now, err := lanes.add(reply, reached)
			require.NoError(t, err, "seed %d", seed)
			for _, e := range events {
				require.Equal(t, string(tokenAt(next)), string(e.Token), "seed %d", seed)
				require.EqualValues(t, next, e.After.Lookup("at").Int32(), "seed %d", seed)
				next++
			}
			require.True(t, now >= through && now >= tokenAt(next-1) && (now < tokenAt(next) || next == end), "seed %d", seed)
			through = now
		}
		require.EqualValues(t, end, next, "seed %d", seed)
	}
}

func TestFragmentsThatDoNotFitTogetherStartTheStreamOver(t *testing.T) {
	split := fragments(t, 1, 3)
	for name, reply := range map[string][]bson.Raw{
		"no first":         {split[1]},
		"no second":        {split[0], split[2]},
		"the first twice":  {split[0], split[0]},
		"an event between": {split[0], insertAt(t, 2)},
	} {
		_, _, err := newLanes(1, "").add(reply, tokenAt(2))
		require.ErrorIs(t, err, errFragments, name)
	}
}
