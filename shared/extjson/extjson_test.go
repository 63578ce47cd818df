package extjson_test

import (
	"cmp"
	"encoding/json"
	"math"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/mongocdc/mongocdc/shared/extjson"
)

var dialects = map[string]extjson.Dialect{
	"relaxed": extjson.Relaxed, "canonical": extjson.Canonical, "plain": extjson.Plain,
	"debeziumStrict": extjson.DebeziumStrict, "debeziumRelaxed": extjson.DebeziumRelaxed,
	"debeziumExtended": extjson.DebeziumExtended, "debeziumLoose": extjson.DebeziumLoose,
	"debeziumEnvelope": extjson.DebeziumEnvelope,
}

var (
	id   = bson.ObjectID{0x66, 0x5f, 0x1c, 0x2a, 0xb9, 0xe7, 0x7a, 0, 1, 0xa4, 0xd2, 0xc3}
	uuid = bson.Binary{Subtype: 4, Data: []byte("\x73\xff\xd2\x64\x44\xb3\x4c\x69\x90\xe8\xe7\xd1\xdf\xc0\x35\xd4")}
)

func marshal(t testing.TB, doc any) bson.Raw {
	raw, err := bson.Marshal(doc)
	require.NoError(t, err)
	return raw
}

func rawValue(t testing.TB, v any) bson.RawValue {
	return marshal(t, bson.D{{Key: "v", Value: v}}).Lookup("v")
}

func render(t testing.TB, d extjson.Dialect, v bson.RawValue) string {
	out, err := d.AppendValue([]byte("0."), v)
	require.NoError(t, err)
	text, kept := strings.CutPrefix(string(out), "0.")
	require.True(t, kept)
	return text
}

// requireSound checks what holds for any value in any dialect.
func requireSound(t testing.TB, v bson.RawValue) {
	for name, d := range dialects {
		text := render(t, d, v)
		require.True(t, json.Valid([]byte(text)) && utf8.ValidString(text), "%s: %s", name, text)
		require.Equal(t, string(extjson.AppendString(nil, text)), render(t, d.Quoted(), v), name)
	}
}

// forms has a value of each kind. An empty text is the same as the one before it.
var forms = []struct {
	value                                             any
	relaxed, canonical, plain, strict, java, extended string
}{
	{value: "a", relaxed: `"a"`, strict: `"a"`},
	{value: true, relaxed: `true`, strict: `true`},
	{value: nil, relaxed: `null`, strict: `null`},
	{id, `{"$oid":"665f1c2ab9e77a0001a4d2c3"}`, ``, `"665f1c2ab9e77a0001a4d2c3"`, `{"$oid": "665f1c2ab9e77a0001a4d2c3"}`, ``, ``},
	{int32(-5), `-5`, `{"$numberInt":"-5"}`, `-5`, `-5`, ``, `{"$numberInt": "-5"}`},
	{
		int64(1 << 53), `9007199254740992`, `{"$numberLong":"9007199254740992"}`, `9007199254740992`,
		`{"$numberLong": "9007199254740992"}`, `9007199254740992`, `{"$numberLong": "9007199254740992"}`,
	},
	{
		int64(-1<<53 - 1), `{"$numberLong":"-9007199254740993"}`, ``, `"-9007199254740993"`,
		`{"$numberLong": "-9007199254740993"}`, `-9007199254740993`, `{"$numberLong": "-9007199254740993"}`,
	},
	{5.0, `5.0`, `{"$numberDouble":"5.0"}`, `5`, `5.0`, ``, `{"$numberDouble": "5.0"}`},
	{math.NaN(), `{"$numberDouble":"NaN"}`, ``, `"NaN"`, `{"$numberDouble": "NaN"}`, ``, ``},
	{math.Inf(-1), `{"$numberDouble":"-Infinity"}`, ``, `"-Infinity"`, `{"$numberDouble": "-Infinity"}`, ``, ``},
	{bson.NewDecimal128(0x303c<<48, 150), `{"$numberDecimal":"1.50"}`, ``, `"1.50"`, `{"$numberDecimal": "1.50"}`, ``, ``},
	{
		bson.DateTime(1700000000120), `{"$date":"2023-11-14T22:13:20.12Z"}`, `{"$date":{"$numberLong":"1700000000120"}}`,
		`"2023-11-14T22:13:20.120Z"`, `{"$date": 1700000000120}`, `{"$date": "2023-11-14T22:13:20.12Z"}`,
		`{"$date": {"$numberLong": "1700000000120"}}`,
	},
	{
		bson.DateTime(-1), `{"$date":{"$numberLong":"-1"}}`, ``, `"1969-12-31T23:59:59.999Z"`,
		`{"$date": -1}`, `{"$date": {"$numberLong": "-1"}}`, ``,
	},
	{
		bson.Timestamp{T: math.MaxUint32, I: 2}, `{"$timestamp":{"t":4294967295,"i":2}}`, ``, `{"t":4294967295,"i":2}`,
		`{"$timestamp": {"t": 4294967295,"i": 2}}`, ``, ``,
	},
	{
		bson.Binary{Subtype: 0x8a, Data: []byte{1}}, `{"$binary":{"base64":"AQ==","subType":"8a"}}`, ``, `"AQ=="`,
		`{"$binary": "AQ==","$type": "8A"}`, `{"$binary": {"base64": "AQ==","subType": "8A"}}`, ``,
	},
	{
		uuid, `{"$binary":{"base64":"c//SZESzTGmQ6OfR38A11A==","subType":"04"}}`, ``, `"73ffd264-44b3-4c69-90e8-e7d1dfc035d4"`,
		`{"$binary": "c//SZESzTGmQ6OfR38A11A==","$type": "04"}`, `{"$binary": {"base64": "c//SZESzTGmQ6OfR38A11A==","subType": "04"}}`, ``,
	},
	{
		bson.RawValue{Type: bson.TypeRegex, Value: []byte("\\d\x00mi\x00")},
		`{"$regularExpression":{"pattern":"\\d","options":"im"}}`, ``, `"/\\d/im"`,
		`{"$regex": "\\d","$options": "im"}`, `{"$regularExpression": {"pattern": "\\d","options": "im"}}`, ``,
	},
	{bson.JavaScript("f()"), `{"$code":"f()"}`, ``, `"f()"`, `{"$code": "f()"}`, ``, ``},
	{
		bson.CodeWithScope{Code: "f()", Scope: bson.M{"x": true}}, `{"$code":"f()","$scope":{"x":true}}`, ``,
		`{"code":"f()","scope":{"x":true}}`, `{"$code": "f()","$scope": {"x": true}}`, ``, ``,
	},
	{bson.Symbol("s"), `{"$symbol":"s"}`, ``, `"s"`, `{"$symbol": "s"}`, ``, ``},
	{
		bson.DBPointer{DB: "d.c", Pointer: id}, `{"$dbPointer":{"$ref":"d.c","$id":{"$oid":"665f1c2ab9e77a0001a4d2c3"}}}`, ``,
		`{"$ref":"d.c","$id":"665f1c2ab9e77a0001a4d2c3"}`, `{"$ref": "d.c","$id": {"$oid": "665f1c2ab9e77a0001a4d2c3"}}`, ``,
		`{"$dbPointer": {"$ref": "d.c","$id": {"$oid": "665f1c2ab9e77a0001a4d2c3"}}}`,
	},
	{bson.Undefined{}, `{"$undefined":true}`, ``, `null`, `{"$undefined": true}`, ``, ``},
	{bson.MinKey{}, `{"$minKey":1}`, ``, `"MinKey"`, `{"$minKey": 1}`, ``, ``},
	{bson.MaxKey{}, `{"$maxKey":1}`, ``, `"MaxKey"`, `{"$maxKey": 1}`, ``, ``},
	{
		value:   bson.D{{Key: "a", Value: bson.A{false, bson.A{}}}, {Key: "a", Value: bson.D{}}, {Key: "é\"", Value: ""}},
		relaxed: `{"a":[false,[]],"a":{},"é\"":""}`, strict: `{"a": [false,[]],"a": {},"é\"": ""}`,
	},
}

func TestForms(t *testing.T) {
	for _, form := range forms {
		v, want := rawValue(t, form.value), ""
		for _, column := range []struct{ dialect, text string }{
			{"relaxed", form.relaxed}, {"canonical", form.canonical}, {"plain", form.plain},
			{"debeziumStrict", form.strict}, {"debeziumRelaxed", form.java}, {"debeziumExtended", form.extended},
		} {
			want = cmp.Or(column.text, want)
			require.Equal(t, want, render(t, dialects[column.dialect], v), column.dialect)
		}
		loose := strings.ReplaceAll(render(t, extjson.DebeziumRelaxed, v), ",", ", ")
		require.Equal(t, loose, render(t, extjson.DebeziumLoose, v))
		requireSound(t, v)
	}
}

func TestTextIsPlainWithoutQuotes(t *testing.T) {
	for _, form := range forms {
		v := rawValue(t, form.value)
		want := render(t, extjson.Plain, v)
		if want[0] == '"' {
			require.NoError(t, json.Unmarshal([]byte(want), &want))
		}
		got, err := extjson.AppendText([]byte(`"`), v)
		require.NoError(t, err)
		require.Equal(t, `"`+want, string(got))
	}
}

func TestEscapes(t *testing.T) {
	for _, c := range []struct{ text, standard, java string }{
		{"\"\\\b\f\n\r\t", `\"\\\b\f\n\r\t`, `\"\\\b\f\n\r\t`},
		{"\x00\x1f\x7f", `\u0000\u001f` + "\x7f", `\u0000\u001f\u007f`},
		{"/<>& !#é日\u00a0", "/<>& !#é日\u00a0", "/<>& !#é日\u00a0"},
		{"e\u0301ー\u2028\ue000😀", "e\u0301ー\u2028\ue000😀", `e\u0301\u30fc\u2028\ue000\ud83d\ude00`},
		{"\xff\"\xc3", "\ufffd\\\"\ufffd", "\ufffd\\\"\ufffd"},
	} {
		for offset := range 17 { // every position in a word
			pad := strings.Repeat("x", offset)
			v := rawValue(t, pad+c.text+pad)
			require.Equal(t, `"`+pad+c.standard+pad+`"`, render(t, extjson.Relaxed, v))
			require.Equal(t, `"`+pad+c.standard+pad+`"`, string(extjson.AppendString(nil, pad+c.text+pad)))
			require.Equal(t, `"`+pad+c.java+pad+`"`, render(t, extjson.DebeziumStrict, v))
			requireSound(t, v)
		}
	}
}

func TestEveryPairOfBytes(t *testing.T) {
	for pair := range 1 << 16 {
		text := string([]byte{'a', byte(pair >> 8), byte(pair)}) + "bcdefg"
		out, err := extjson.Relaxed.AppendValue(nil, bson.RawValue{Type: bson.TypeString, Value: bsoncore.AppendString(nil, text)})
		require.NoError(t, err)
		var back string
		require.NoError(t, json.Unmarshal(out, &back))
		require.True(t, utf8.Valid(out))
		require.Equal(t, string([]rune(text)), back)
	}
}

func TestCorruptBSONIsRefused(t *testing.T) {
	refused := func(v bson.RawValue, cause string) {
		t.Helper()
		out, err := extjson.Relaxed.Quoted().AppendValue([]byte("kept"), v)
		require.ErrorIs(t, err, extjson.ErrCorrupt)
		require.ErrorContains(t, err, cause)
		require.Equal(t, "kept", string(out))
		_, err = extjson.AppendText(nil, v)
		require.ErrorIs(t, err, extjson.ErrCorrupt)
	}
	for _, form := range forms {
		v := rawValue(t, form.value)
		for size := range v.Value {
			refused(bson.RawValue{Type: v.Type, Value: v.Value[:size]}, "length")
		}
	}
	refused(bson.RawValue{}, "type")
	refused(bson.RawValue{Type: bson.TypeBoolean, Value: []byte{2}}, "boolean")
	refused(rawValue(t, nested(extjson.MaxDepth+1)), "deep")
	requireSound(t, rawValue(t, nested(extjson.MaxDepth)))
}

func nested(depth int) any {
	switch {
	case depth == 0:
		return 1
	case depth%2 == 0:
		return bson.D{{Key: "down", Value: nested(depth - 1)}}
	default:
		return bson.A{nested(depth - 1)}
	}
}

func TestOldBinaryWithoutItsInnerLengthIsKept(t *testing.T) {
	v := bson.RawValue{Type: bson.TypeBinary, Value: []byte("\x03\x00\x00\x00\x02abc")}
	require.Equal(t, `{"$binary":{"base64":"YWJj","subType":"02"}}`, render(t, extjson.Relaxed, v))
}

func TestNothingIsAllocated(t *testing.T) {
	buffer, text := make([]byte, 0, 1<<20), strings.Repeat("long é\n", 50)
	for _, shape := range shapes(t) {
		for name, d := range dialects {
			require.Zero(t, testing.AllocsPerRun(3, func() {
				_, _ = d.AppendDocument(buffer, shape.doc)
				_, _ = d.Quoted().AppendDocument(buffer, shape.doc)
				extjson.AppendString(buffer, text)
			}), "%s, %s", shape.name, name)
		}
	}
}

func TestDebeziumEnvelopeEscapesInUpperCase(t *testing.T) {
	require.Equal(t, `"é \uD83D\uDE00 \u001F\n"`, render(t, extjson.DebeziumEnvelope, rawValue(t, "é 😀 \x1f\n")))
}
