package fields_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/change"
	"github.com/mongocdc/mongocdc/shared/fields"
	"github.com/mongocdc/mongocdc/shared/namespace"
)

func doc(t testing.TB, json string) bson.Raw {
	t.Helper()
	var raw bson.Raw
	require.NoError(t, bson.UnmarshalExtJSON([]byte(json), false, &raw))
	return raw
}

// requireDoc compares bytes, so order, lengths and array positions all count.
func requireDoc(t *testing.T, want string, got bson.Raw) {
	t.Helper()
	require.Equal(t, doc(t, want).String(), got.String())
	require.Equal(t, doc(t, want), got)
}

func masker(t testing.TB, exclude, renames string) *fields.Masker {
	t.Helper()
	mask, faults := fields.ParseMask(exclude, renames)
	require.Empty(t, faults)
	return mask.NewMasker()
}

func TestMaskDocuments(t *testing.T) {
	for _, tc := range []struct{ name, exclude, renames, in, want string }{
		{"top level", "d.c.b, d.c.missing", "", `{"a":1,"b":2,"bb":3,"B":4}`, `{"a":1,"bb":3,"B":4}`},
		{"nested", "d.c.a.x", "", `{"a":{"x":1,"y":2},"x":3}`, `{"a":{"y":2},"x":3}`},
		{"through a scalar", "d.c.a.x", "", `{"a":1}`, `{"a":1}`},
		{"nested arrays", "d.c.a.x", "", `{"a":[{"x":1},7,[[{"x":2,"y":3}]]]}`, `{"a":[{},7,[[{"y":3}]]]}`},
		{"a name with dots", "d.c.a.x", "", `{"a.x":1,"a.y":2}`, `{"a.y":2}`},
		{"a numeric name is no position", "d.c.a.x", "", `{"a":{"0":{"x":1}}}`, `{"a":{"0":{"x":1}}}`},
		{"a position", "d.c.a.1,d.c.a.0.x", "", `{"a":[{"x":1},{"x":2},{"x":3}]}`, `{"a":[{},null,{"x":3}]}`},
		{"a rename moves to the end", "", "d.c.a:z", `{"a":1,"b":2}`, `{"b":2,"z":1}`},
		{"a rename in arrays", "", "d.c.a.x:z", `{"a":[{"x":1,"y":2},[{"x":3}],4],"b":5}`, `{"a":[{"y":2,"z":1},[{"z":3}],4],"b":5}`},
		{"renames chain", "", "d.c.a:b, d.c.b.x:y", `{"a":{"x":1},"c":2}`, `{"c":2,"b":{"y":1}}`},
		{"a rename onto a name in use keeps both", "", "d.c.a.x:y", `{"a":[{"x":1,"y":2},{"x":3}]}`, `{"a":[{"x":1,"y":2},{"y":3}]}`},
		{"exclusions come first", "d.c.b", "d.c.a:b", `{"a":1,"b":2}`, `{"b":1}`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			in := doc(t, tc.in)
			c := change.Change{NS: "d.c", After: in, Before: in}
			require.NoError(t, masker(t, tc.exclude, tc.renames).Apply(&c))
			requireDoc(t, tc.want, c.After)
			requireDoc(t, tc.want, c.Before)
			requireDoc(t, tc.in, in)
			require.Nil(t, c.Delta)
		})
	}
}

func TestMaskDeltas(t *testing.T) {
	for _, tc := range []struct{ name, exclude, renames, in, want string }{
		{
			"every key is cleaned", "d.c.a.x", "",
			`{"updatedFields":{"a.x":1,"a.0":{"x":2,"y":3},"a.1":{"x":4},"a.2.3.x":5,"a.4.x.z":6,"a.5.y":7,"a.xx":8,"a":[{"x":9}]}}`,
			`{"updatedFields":{"a.0":{"y":3},"a.1":{},"a.5.y":7,"a.xx":8,"a":[{}]}}`,
		},
		{
			"a number may be a name or a position", "d.c.a.0.x", "",
			`{"updatedFields":{"a.0":{"x":1,"0":{"x":2,"y":3}},"a.1.0.x":4,"a.1.x":5}}`,
			`{"updatedFields":{"a.0":{"0":{"y":3}},"a.1.x":5}}`,
		},
		{
			"removals and truncations above the path stay", "d.c.a.x", "",
			`{"removedFields":["a.x","a","a.0.x.y","b"],"truncatedArrays":[{"field":"a.1.x","newSize":1},{"field":"a","newSize":2}],"disambiguatedPaths":{"a.0.x":["a","0","x"],"a.0":["a","0"]}}`,
			`{"removedFields":["a","b"],"truncatedArrays":[{"field":"a","newSize":2}],"disambiguatedPaths":{"a.0":["a","0"]}}`,
		},
		{
			"renames keep positions", "", "d.c.a.x:long",
			`{"updatedFields":{"a.0.x":1,"a.1":{"x":2},"a.2.3.x.y":3,"b":4},"removedFields":["a","a.4.x"],"truncatedArrays":[{"field":"a.5.x","newSize":1}],"disambiguatedPaths":{"a.0.x":["a","0","x"]}}`,
			`{"updatedFields":{"a.1":{"long":2},"b":4,"a.0.long":1,"a.2.3.long.y":3},"removedFields":["a","a.4.long"],"truncatedArrays":[{"field":"a.5.long","newSize":1}],"disambiguatedPaths":{}}`,
		},
		{
			"a clash spares only its own parent", "", "d.c.a.x:y",
			`{"updatedFields":{"a.0.x":1,"a.1.x":2,"a.1.y":3}}`,
			`{"updatedFields":{"a.1.x":2,"a.1.y":3,"a.0.y":1}}`,
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c := change.Change{NS: "d.c", Delta: doc(t, tc.in)}
			require.NoError(t, masker(t, tc.exclude, tc.renames).Apply(&c))
			requireDoc(t, tc.want, c.Delta)
			require.Nil(t, c.After)
		})
	}
}

func TestMaskHidesShardKeysAndKeepsTheID(t *testing.T) {
	key := `{"home.zip":1,"region":2,"_id":{"x":3,"y":4}}`
	c := change.Change{NS: "d.c", Key: doc(t, key)}
	require.NoError(t, masker(t, "d.c.home,d.c._id.x", "d.c.region:area,d.c._id:id").Apply(&c))
	requireDoc(t, `{"_id":{"x":3,"y":4},"area":2}`, c.Key)
}

func TestMaskNamespaces(t *testing.T) {
	k := masker(t, "Shop.users.a,\n *.log_*.a, crm.one|two.a, shop.fs.files.a, x+.c.a,", "")
	for ns, masked := range map[namespace.Name]bool{
		"shop.USERS": true, "shop.users2": false, "myshop.users": false, "any.log_1.b": true, "any.log": false,
		"crm.two": true, "shop.fs.files": true, "shop.fs": false, "x+.c": true, "xx.c": false,
	} {
		for range 2 {
			c := change.Change{NS: ns, After: doc(t, `{"a":1}`)}
			require.NoError(t, k.Apply(&c))
			require.Equal(t, masked, c.After.Lookup("a").IsZero(), ns)
		}
	}
}

func TestParseMaskReportsEveryFault(t *testing.T) {
	_, faults := fields.ParseMask("users.a, d.c.a..b, d.c.a*", "d.c.a, d.c.a:b.c")
	var got []string
	for _, fault := range faults {
		require.NotEmpty(t, fault.Fix)
		got = append(got, fault.Property+": "+fault.Message)
	}
	require.Equal(t, []string{
		`field.exclude.list: "users.a" does not name a database, a collection and a field`,
		`field.exclude.list: "d.c.a..b" has an empty name in it`,
		`field.exclude.list: "d.c.a*" has a wildcard in a field's name`,
		`field.renames: "d.c.a" has no new name`,
		`field.renames: "d.c.a:b.c" has a new name that is not one plain name`,
	}, got)
}

func TestMaskRefusesMalformedBSON(t *testing.T) {
	cut := doc(t, `{"b":"text"}`)[:10]
	c := change.Change{NS: "d.c", After: cut}
	k := masker(t, "d.c.a", "d.c.b:c")
	require.ErrorContains(t, k.Apply(&c), "malformed BSON")
	require.Equal(t, cut, c.After)
	require.NoError(t, k.Apply(&change.Change{NS: "d.c"}))
}

func order(t testing.TB) change.Change {
	after := doc(t, `{"_id":1,"status":"paid","card":{"number":"4111","brand":"visa"},"items":[{"sku":"a","cost":1},{"sku":"b","cost":2}],"note":"leave at the door"}`)
	return change.Change{NS: "d.c", Key: doc(t, `{"_id":1}`), After: after, Delta: doc(t, `{"updatedFields":{"items.0.cost":1,"note":"x"},"removedFields":["card.number"],"disambiguatedPaths":{}}`)}
}

func TestMaskDoesNotAllocate(t *testing.T) {
	k, original := masker(t, "d.c.card.number,d.c.items.cost", "d.c.note:remark,d.c.status:card"), order(t)
	apply := func() {
		c := original
		require.NoError(t, k.Apply(&c))
	}
	apply()
	require.Zero(t, testing.AllocsPerRun(20, apply))
}

func BenchmarkMask(b *testing.B) {
	for _, tc := range []struct{ name, exclude, renames string }{
		{"other collection", "d.other.card", ""},
		{"exclude", "d.c.card.number,d.c.items.cost", ""},
		{"rename", "", "d.c.items.sku:code"},
	} {
		b.Run(tc.name, func(b *testing.B) {
			k, original := masker(b, tc.exclude, tc.renames), order(b)
			b.ReportAllocs()
			for b.Loop() {
				c := original
				if err := k.Apply(&c); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func FuzzMask(f *testing.F) {
	f.Add("d.c.card.number,*.*.items.0", "d.c.items.sku:code,d.c.note:_id")
	original := order(f)
	f.Fuzz(func(t *testing.T, exclude, renames string) {
		mask, _ := fields.ParseMask(exclude, renames)
		c := original
		require.NoError(t, mask.NewMasker().Apply(&c))
		for _, raw := range []bson.Raw{c.After, c.Delta} {
			require.NoError(t, bson.Unmarshal(raw, new(bson.D)))
		}
	})
}
