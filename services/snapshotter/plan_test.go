package snapshotter

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/frame"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/namespace"
)

func key(t *testing.T, id any) bson.Raw {
	raw, err := bson.Marshal(bson.M{"_id": id})
	require.NoError(t, err)
	return raw
}

func TestRangesCoverEveryKeyOnce(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 0))
		var sample []bson.Raw
		for i := range r.IntN(20 * samplesPerRange) {
			sample = append(sample, key(t, string(rune('a'+i))+strings.Repeat("x", r.IntN(2*maxBound))))
		}
		sample = append(sample, maxKey)

		all := ranges("shop.orders", sample)
		require.Nil(t, all[0].Min)
		require.Nil(t, all[len(all)-1].Max)
		for i, later := range all[1:] {
			require.Equal(t, all[i].Max, later.Min, "seed %d", seed)
			require.NotEqual(t, all[i].Min, later.Min, "MongoDB refuses an empty range")
			require.False(t, isMaxKey(later.Min))
			require.LessOrEqual(t, len(later.Min), maxBound)
		}
	}
}

func TestRangesAreEven(t *testing.T) {
	var sample []bson.Raw
	for i := range 3 * samplesPerRange {
		sample = append(sample, key(t, i))
	}
	first, second := key(t, samplesPerRange), key(t, 2*samplesPerRange)
	require.Equal(t, []frame.Range{{Max: first}, {Min: first, Max: second}, {Min: second}}, ranges("", sample))
}

func TestScopeClaimsOnlyWhatItReadsWhole(t *testing.T) {
	type names = []namespace.Name
	const overrides = "snapshot.collection.filter.overrides"
	onlyA := map[string]string{"snapshot.include.collection.list": "shop.a"}
	for name, c := range map[string]struct {
		listener listener.Listener
		job      cursor.Request
		want     frame.Plan
	}{
		"all that exists": {want: frame.Plan{Namespaces: names{"shop.a", "shop.b"}, All: true}},
		"a name that does not exist": {
			listener: listener.Listener{Collections: []string{"a", "z"}}, want: frame.Plan{Namespaces: names{"shop.a", "shop.z"}, All: true},
		},
		"an include list": {listener: listener.Listener{Properties: onlyA}, want: frame.Plan{Namespaces: names{"shop.a"}}},
		"a request past the include list": {
			listener: listener.Listener{Properties: onlyA}, job: cursor.Request{Namespaces: names{"shop.b"}}, want: frame.Plan{Namespaces: names{"shop.b"}},
		},
		"a collection since removed": {listener: listener.Listener{Collections: []string{"a"}}, job: cursor.Request{Namespaces: names{"shop.b"}}},
		"a filter":                   {job: cursor.Request{Filter: "{n: 1}"}, want: frame.Plan{Namespaces: names{"shop.a", "shop.b"}, All: true, Partial: true}},
		"an override": {
			listener: listener.Listener{Properties: map[string]string{overrides: "shop.a", overrides + ".shop.a": "{n: 1}"}},
			want:     frame.Plan{Namespaces: names{"shop.a", "shop.b"}, All: true, Partial: true},
		},
		"where, which a copy follows too": {
			listener: listener.Listener{Where: "{n: 1}"}, want: frame.Plan{Namespaces: names{"shop.a", "shop.b"}, All: true},
		},
	} {
		c.listener.Name = "main"
		config, err := listener.Compile(c.listener, "shop")
		require.NoError(t, err, name)
		require.Equal(t, c.want, *scope(config, c.job, names{"shop.a", "shop.b"}), name)
	}
}
