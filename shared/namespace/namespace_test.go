package namespace

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheFirstDotEndsTheDatabase(t *testing.T) {
	for _, collection := range []string{"orders", "fs.files", "a.b.c", "my orders", ".hidden", ""} {
		name := Join("shop", collection)
		require.Equal(t, "shop", name.Database())
		require.Equal(t, collection, name.Collection())
	}
}

func TestOnlyMongoDBsOwnCollectionsAreInternal(t *testing.T) {
	for _, name := range []Name{"admin.users", "config.chunks", "local.oplog.rs", "shop.system.views", "shop.system.buckets.a"} {
		require.True(t, name.Internal(), name)
	}
	for _, name := range []Name{"shop.admin", "localhost.a", "shop.system", "shop.systems.a", "shop.a.system.b", "system.a"} {
		require.False(t, name.Internal(), name)
	}
}

func TestListCountsWhatItLeavesOut(t *testing.T) {
	names := []Name{"a.x", "a.y", "b.z"}
	require.Equal(t, "a.x, a.y, b.z", List(names, 3))
	require.Equal(t, "a.x and 2 more", List(names, 1))
	require.Empty(t, List([]Name{}, 3))
}

func TestAnInternedNameOutlivesItsBytes(t *testing.T) {
	var names Interner
	text := []byte("shop.a")
	first := names.Name(text)
	copy(text, "shop.b")
	require.Equal(t, []Name{"shop.a", "shop.b"}, []Name{first, names.Name(text)})
}

func TestKnownNamesCostNoAllocation(t *testing.T) {
	var names Interner
	a, b := []byte("shop.a"), []byte("shop.b")
	require.Zero(t, testing.AllocsPerRun(10, func() { names.Name(a); names.Name(b) }))
}

func TestAnInternerStaysBoundedUnderEverNewNames(t *testing.T) {
	var names Interner
	for i := range maxInterned + 10 {
		text := "shop.tmp" + strconv.Itoa(i)
		require.Equal(t, Name(text), names.Name([]byte(text)))
	}
	require.LessOrEqual(t, len(names.known), maxInterned)
}
