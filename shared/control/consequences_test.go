package control

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/cursor"
	"github.com/mongocdc/mongocdc/shared/listener"
	"github.com/mongocdc/mongocdc/shared/namespace"
	"github.com/mongocdc/mongocdc/shared/source"
)

func inMode(mode listener.SnapshotMode, collections ...string) listener.Listener {
	return listener.Listener{Name: "main", Collections: collections, Properties: map[string]string{"snapshot.mode": string(mode)}}
}

func compiled(t *testing.T, l listener.Listener) *listener.Config {
	t.Helper()
	config, err := listener.Compile(l, "shop")
	require.NoError(t, err)
	return config
}

func TestBackfillAfterEditForEveryPairOfModes(t *testing.T) {
	modes := []listener.SnapshotMode{listener.NoData, listener.WhenNeeded, listener.Initial, listener.InitialOnly, listener.Always}
	added := []namespace.Name{"shop.b"}
	for _, from := range modes {
		var got, gotWithAdded []*cursor.Request
		for _, to := range modes {
			old, next := compiled(t, inMode(from)), compiled(t, inMode(to))
			got, gotWithAdded = append(got, BackfillAfterEdit(old, next, nil)), append(gotWithAdded, BackfillAfterEdit(old, next, added))
		}
		all, one := &cursor.Request{Reason: cursor.ReasonMode}, &cursor.Request{Namespaces: added, Reason: cursor.ReasonAdded}
		want, wantWithAdded := []*cursor.Request{nil, nil, all, nil, all}, []*cursor.Request{nil, one, all, nil, all}
		if from == listener.Initial {
			want[2], wantWithAdded[2] = nil, one
		}
		require.Equal(t, want, got, "from %s", from)
		require.Equal(t, wantWithAdded, gotWithAdded, "from %s", from)
	}
}

func TestAddedCollectionIsNotBackfilledAgainstTheListenersWishes(t *testing.T) {
	for property, value := range map[string]string{"snapshot.new.collections": "false", "snapshot.include.collection.list": "shop.a"} {
		l := inMode(listener.WhenNeeded)
		l.Properties[property] = value
		require.Nil(t, BackfillAfterEdit(compiled(t, l), compiled(t, l), []namespace.Name{"shop.b"}), property)
	}
}

func TestMoreAddedCollectionsThanTheCursorHoldsBackfillAll(t *testing.T) {
	var added []namespace.Name
	for i := range 20_000 {
		added = append(added, namespace.Join("shop", fmt.Sprint(i)))
	}
	config := compiled(t, inMode(listener.WhenNeeded))
	require.Equal(t, &cursor.Request{Reason: cursor.ReasonAdded}, BackfillAfterEdit(config, config, added))
}

func TestAddedAreThoseThatOnlyTheNewSelectionHas(t *testing.T) {
	selecting := func(collections ...string) *listener.Config {
		return compiled(t, inMode(listener.Initial, collections...))
	}
	existing := []namespace.Name{"shop.a", "shop.b"}
	require.Equal(t, []namespace.Name{"shop.b"}, Added(selecting("a"), selecting(), existing))
	require.Equal(t, []namespace.Name{"shop.later"}, Added(selecting("a"), selecting("a", "later"), existing[:1]))
	require.Empty(t, Added(selecting(), selecting("a", "later"), existing[:1]))
	require.Empty(t, Added(selecting("a"), selecting("shop.a"), existing[:1]))
}

func TestRoughly(t *testing.T) {
	for n, want := range map[uint64]string{0: "0", 999_999: "999,999", 2_140_000: "2.1 M"} {
		require.Equal(t, want, roughly(n))
	}
}

func TestResolveTakesTheReadingOfANameThatIsCaptured(t *testing.T) {
	survey := []source.Collection{{NS: "shop.a", Type: "collection"}, {NS: "shop.fs.files", Type: "collection"}, {NS: "shop.v", Type: "view"}}
	config := compiled(t, inMode(listener.NoData))

	names, err := resolve([]string{"fs.files", "a", "shop.a"}, "shop", config, survey)
	require.NoError(t, err)
	require.Equal(t, []namespace.Name{"shop.a", "shop.fs.files"}, names)

	_, err = resolve([]string{"v"}, "shop", config, survey)
	require.ErrorContains(t, err, "shop.v is a view")
	_, err = resolve([]string{"crm.a"}, "shop", config, survey)
	require.ErrorContains(t, err, `captures no collection "crm.a"`)
}
