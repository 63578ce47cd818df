//go:build conformance

package conformance_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"unicode"
	"unicode/utf16"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"golang.org/x/text/unicode/rangetable"
)

var objectID = bson.ObjectID{0x66, 0x5f, 0x1c, 0x2a, 0xb9, 0xe7, 0x7a, 0, 1, 0xa4, 0xd2, 0xc3}

// everyType returns values of each BSON type, at the edges of their spellings.
func everyType(t *testing.T) []any {
	t.Helper()
	var decimals bson.A
	for _, text := range []string{"0", "-0", "1.50", "1E+3", "0.000001", "1E-7", "-1.234567890123456789012345678901234E-6143", "9.999999999999999999999999999999999E+6144", "NaN", "Infinity", "-Infinity"} {
		decimal, err := bson.ParseDecimal128(text)
		require.NoError(t, err)
		decimals = append(decimals, decimal)
	}
	var binaries bson.A
	for _, subtype := range []byte{0, 1, 2, 3, 4, 5, 0x80, 0xab} {
		binaries = append(binaries, bson.Binary{Subtype: subtype, Data: []byte("\xff\xfe\x00 sixteen byte")})
	}
	return []any{
		bson.A{nil, true, false},
		bson.A{int32(0), int32(math.MinInt32), int32(math.MaxInt32)},
		bson.A{int64(0), int64(-5), int64(1<<53 + 1), int64(math.MinInt64), int64(math.MaxInt64)},
		bson.A{0.0, math.Copysign(0, -1), 5.0, 19.99, 0.001, 0.00099, 9999999.0, 1e7, 1.7e12, 1e-10, 1e100, math.MaxFloat64, math.SmallestNonzeroFloat64},
		randomDoubles(),
		decimals,
		bson.A{"", `"quoted" \ / <&> '`, "😀 𝒳", "\u0378\uffff\ufffd", `{"$oid": "not one"}`},
		everyCharacter(),
		objectID,
		bson.A{
			bson.DateTime(0), bson.DateTime(-1), bson.DateTime(1700000000000), bson.DateTime(1700000000100), bson.DateTime(1700000000120),
			bson.DateTime(1700000000123), bson.DateTime(253402300799999), bson.DateTime(253402300800000), bson.DateTime(math.MinInt64), bson.DateTime(math.MaxInt64),
		},
		bson.A{bson.Timestamp{T: 1, I: 2}, bson.Timestamp{T: math.MaxUint32, I: math.MaxUint32}},
		append(binaries, bson.Binary{Data: []byte{}}, bson.Binary{Data: []byte{1}}),
		bson.A{bson.Regex{Pattern: `^a\d/"`, Options: "imx"}, bson.Regex{}},
		bson.JavaScript(`f("é")`),
		bson.CodeWithScope{Code: "f(x)", Scope: bson.D{{Key: "x", Value: int64(1)}, {Key: "y", Value: "z"}}},
		bson.Symbol("symbol"),
		bson.DBPointer{DB: "shop.orders", Pointer: objectID},
		bson.Undefined{},
		bson.A{bson.MinKey{}, bson.MaxKey{}},
		bson.A{bson.A{}, bson.D{}, bson.A{bson.A{1, bson.D{{Key: "a", Value: bson.A{}}}}}},
		bson.D{{Key: "z", Value: 1}, {Key: "", Value: 2}, {Key: "a.b", Value: 3}, {Key: "\"ー\n", Value: 4}, {Key: "0", Value: 5}},
		bson.D{{Key: "$ref", Value: "customers"}, {Key: "$id", Value: objectID}, {Key: "$db", Value: "crm"}},
	}
}

// randomDoubles leaves out the range in which Java 17 prints more digits than later versions do.
func randomDoubles() (doubles []float64) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		doubles = append(doubles, float64(random.IntN(1e9))/math.Pow10(random.IntN(14)))
		if f := math.Float64frombits(random.Uint64()); math.Abs(f) < 1e15 || math.Abs(f) > 1e27 {
			doubles = append(doubles, f)
		}
	}
	return doubles
}

// everyCharacter has those of the basic plane that Java 17 knows. A JVM escapes any that are newer than itself.
func everyCharacter() string {
	var text []rune
	rangetable.Visit(rangetable.Assigned("13.0.0"), func(r rune) {
		if utf16.RuneLen(r) == 1 && !unicode.Is(unicode.Cs, r) {
			text = append(text, r)
		}
	})
	return string(text)
}

// everyKey has an _id of each type in common use.
var everyKey = []any{
	int32(-1), int64(1 << 40), 2.5, "text", "", objectID, true, bson.DateTime(1700000000120),
	bson.Binary{Subtype: 4, Data: []byte("sixteen bytes..!")}, bson.D{{Key: "b", Value: 1}, {Key: "a", Value: "x"}},
}
