package envelope_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/envelope"
	"github.com/mongocdc/mongocdc/shared/fields"
)

// generator makes changes in which each text is unique, and knows which of them lie at or below one excluded path.
type generator struct {
	*rand.Rand
	// names are few, so that random paths meet.
	names    []string
	excluded []string
	secret   []string
	public   []string
}

func (g *generator) name() string { return g.names[g.IntN(len(g.names))] }

// value makes the value at path, which holds the field names that lead to it and no array positions.
func (g *generator) value(path []string, depth int) any {
	switch n := g.IntN(8); {
	case depth > 0 && n < 3:
		return g.document(path, depth-1)
	case depth > 0 && n < 5:
		return bson.A{g.value(path, depth-1), g.value(path, depth-1)}
	case n == 5:
		awkward := []any{
			math.NaN(), int64(math.MinInt64), bson.DateTime(-1), "\"\\\x00\xff😀", nil, bson.MinKey{},
			bson.Binary{Data: []byte{1}}, bson.Regex{Pattern: `"`}, bson.NewDecimal128(1, 2), bson.Timestamp{T: 1},
		}
		return awkward[g.IntN(len(awkward))]
	}
	text := fmt.Sprintf("<%d>", len(g.secret)+len(g.public))
	if len(path) >= len(g.excluded) && slices.Equal(path[:len(g.excluded)], g.excluded) {
		g.secret = append(g.secret, text)
	} else {
		g.public = append(g.public, text)
	}
	return text
}

func (g *generator) document(path []string, depth int) bson.D {
	d := bson.D{}
	for _, i := range g.Perm(len(g.names))[:g.IntN(len(g.names)+1)] {
		d = append(d, bson.E{Key: g.names[i], Value: g.value(append(slices.Clip(path), g.names[i]), depth)})
	}
	return d
}

// dotted makes members that are named by paths, as in updatedFields or, without positions, in a shard key.
func (g *generator) dotted(positions bool) bson.D {
	d := bson.D{}
	for range g.IntN(5) {
		var path, steps []string
		for range 1 + g.IntN(3) {
			name := g.name()
			path, steps = append(path, name), append(steps, name)
			for positions && g.IntN(3) == 0 {
				steps = append(steps, strconv.Itoa(g.IntN(2)))
			}
		}
		d = append(d, bson.E{Key: strings.Join(steps, "."), Value: g.value(path, 2)})
	}
	return d
}

func (g *generator) update(t *testing.T) *change.Change {
	raw := func(d bson.D) bson.Raw {
		b, err := bson.Marshal(d)
		require.NoError(t, err)
		return b
	}
	return &change.Change{
		Op: change.Update, NS: "d.c", Key: raw(append(g.dotted(false), bson.E{Key: "_id", Value: 1})),
		After: raw(g.document(nil, 4)), Before: raw(g.document(nil, 4)),
		Delta: raw(bson.D{{Key: "updatedFields", Value: g.dotted(true)}}),
	}
}

// Every event is also checked to be valid JSON in the shape of page.Event, in each format.
func TestExcludedValuesAppearNowhere(t *testing.T) {
	secrets := 0
	for seed := range uint64(1200) {
		g := generator{Rand: rand.New(rand.NewPCG(seed, 0)), names: []string{"a", "b", "ab"}}
		numeric := seed%3 == 0
		if numeric {
			g.names[2] = "0"
		}
		for range 1 + g.IntN(3) {
			g.excluded = append(g.excluded, g.name())
		}
		path, original := strings.Join(g.excluded, "."), g.update(t)
		secrets += len(g.secret)

		masked := *original
		mask, faults := fields.ParseMask("d.c."+path, "d.c."+g.name()+"."+g.name()+":"+g.name())
		require.Empty(t, faults)
		require.NoError(t, mask.NewMasker().Apply(&masked))

		for entries, c := range map[string]*change.Change{"* updatedFields -after." + path: original, "* updatedFields": &masked} {
			o := options(t, entries)
			o.Format = envelope.Formats[seed%uint64(len(envelope.Formats))]
			text, _ := write(t, o, envelope.Event{Change: c, Now: now})
			for _, value := range g.secret {
				require.NotContains(t, text, value, "seed %d, fields %s", seed, entries)
			}
			// A number may be a name or a position, so with numeric names more may be hidden.
			if !numeric {
				for _, value := range g.public {
					require.Contains(t, text, value, "seed %d, fields %s", seed, entries)
				}
			}
		}
	}
	require.Greater(t, secrets, 1000)
}
