package shell_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/shell"
)

// accepted pairs what is typed with the same value in Extended JSON.
var accepted = [][2]string{
	{"\uFEFF{z: 1, a.b: 'x', // why\r\n 'c d':\u00a0[1, 2,], /* and */ größe: null,};", `{"z":1,"a.b":"x","c d":[1,2],"größe":null}`},
	{`'it\'s \x41\u00e9\ud83d\ude00\u{1F600} “quoted”'`, `"it's Aé😀😀 “quoted”"`},
	{`[2147483648, 9007199254740993, -0x10, 1_000, .5, 1e3, +2.]`, `[2147483648,9007199254740993,-16,1000,0.5,1000.0,2.0]`},
	{`18446744073709551617`, `{"$numberDecimal":"18446744073709551617"}`},
	{`[NaN, -Infinity]`, `[{"$numberDouble":"NaN"},{"$numberDouble":"-Infinity"}]`},
	{`/^a[/]\/b/mig`, `{"$regularExpression":{"pattern":"^a[/]\\/b","options":"im"}}`},
	{`new RegExp("^a", "i")`, `{"$regularExpression":{"pattern":"^a","options":"i"}}`},
	{`ObjectId('665f1c2ab9e77a0001a4d2c3')`, `{"$oid":"665f1c2ab9e77a0001a4d2c3"}`},
	{`ISODate("2024-05-31")`, `{"$date":"2024-05-31T00:00:00Z"}`},
	{`ISODate("2024-05-31 12:00:00.25")`, `{"$date":"2024-05-31T12:00:00.250Z"}`},
	{`new Date("2024-05-31T14:00+02:00")`, `{"$date":"2024-05-31T12:00:00Z"}`},
	{`new Date(1717156800000)`, `{"$date":"2024-05-31T12:00:00Z"}`},
	{`[NumberLong(1), Long("9007199254740993"), Int32("7"), Double(1)]`, `[{"$numberLong":"1"},9007199254740993,7,1.0]`},
	{`[NumberDecimal("9.90"), Decimal128(0.1)]`, `[{"$numberDecimal":"9.90"},{"$numberDecimal":"0.1"}]`},
	{`UUID("3b241101-e2bb-4255-8caf-4136c566a962")`, `{"$uuid":"3b241101-e2bb-4255-8caf-4136c566a962"}`},
	{`BinData(5, "AQI=")`, `{"$binary":{"base64":"AQI=","subType":"05"}}`},
	{`HexData(5, "0102")`, `{"$binary":{"base64":"AQI=","subType":"05"}}`},
	{`Binary.createFromBase64("AQI=", 5)`, `{"$binary":{"base64":"AQI=","subType":"05"}}`},
	{`{$type: "05", $binary: "AQI="}`, `{"$binary":{"base64":"AQI=","subType":"05"}}`},
	{`[Timestamp(4000000000, 2), Timestamp({t: 1, i: 2})]`, `[{"$timestamp":{"t":4000000000,"i":2}},{"$timestamp":{"t":1,"i":2}}]`},
	{`[MinKey, MaxKey()]`, `[{"$minKey":1},{"$maxKey":1}]`},
	{`{$date: {$numberLong: '5'}}`, `{"$date":5}`},
	{`{$code: "x", $scope: {x: Long(1)}}`, `{"$code":"x","$scope":{"x":{"$numberLong":"1"}}}`},
	{`{a: {$regex: "^a", $options: "i"}, b: {$type: "string"}}`, `{"a":{"$regex":"^a","$options":"i"},"b":{"$type":"string"}}`},
}

func driverValue(text string) (bson.RawValue, error) {
	var document bson.Raw
	err := bson.UnmarshalExtJSON([]byte(`{"v":`+text+`}`), false, &document)
	return document.Lookup("v"), err
}

func TestAccepted(t *testing.T) {
	for _, c := range accepted {
		got, err := shell.ParseValue(c[0])
		require.NoError(t, err, c[0])
		want, err := driverValue(c[1])
		require.NoError(t, err, c[1])
		require.Equal(t, want.String(), got.String(), c[0])
	}
}

func TestRefused(t *testing.T) {
	for text, want := range map[string]string{
		"{\n  é: “paid”}":                       "line 2, column 6: “ (U+201C) is a smart quote",
		`{a: "paid”}`:                           "smart quote",
		`{‘a’: 1}`:                              "smart quote",
		`{a: –1}`:                               "typographic dash",
		`{a： 1}`:                                "type a plain :",
		"{a\u200b: 1}":                          "U+200B is an invisible",
		"{a: '\xe9'}":                           "column 6: the text is not UTF-8",
		`{a: paid}`:                             `write "paid"`,
		`{a: True}`:                             "write true",
		`{a: 1 b: 2}`:                           "expected a comma or }",
		`{a: [1, 2}`:                            "expected a comma or ]",
		`{a: {b: 1}`:                            "column 1: this { is never closed",
		`{a: 1} /* x`:                           "comment is never closed",
		`{a: 1}, {b: 1}`:                        "expected the end",
		`{a: 1, a: 2}`:                          "given twice",
		`{a: 60 * 60}`:                          "calculations",
		`{a: 2024-05-31}`:                       "ISODate",
		`{a: 010}`:                              "leading zeros",
		`{a: 1e999}`:                            "no BSON number",
		`{a: "\d"}`:                             `\d is not an escape`,
		`{a: "\ud83d"}`:                         "whole Unicode character",
		`{"\u0000": 1}`:                         "NUL",
		`{a: /x/y}`:                             "flags",
		`{a: /x/ikx}`:                           "flags",
		`{a: new Date()}`:                       "each start",
		`{a: new Date(Date.now() - 5)}`:         "each start",
		`{a: new Date(2024, 4, 31)}`:            "time zone",
		`{a: new Date("2024-05-31T12:00:00")}`:  "time zone",
		`{a: ISODate("2024-02-30")}`:            "not an ISO 8601 date",
		`{a: ObjectId("12")}`:                   `like ObjectId("665f`,
		`{a: NumberInt(2147483648)}`:            "out of range",
		`{a: NumberLong(1.5)}`:                  "invalid syntax",
		`{a: {$oid: 5}}`:                        "not valid Extended JSON",
		`db.orders.watch([])`:                   "code is not run",
		`[1]`:                                   "expected a document",
		``:                                      "ends too early",
		strings.Repeat("[", shell.MaxDepth+1):   "nest more than 100",
		strings.Repeat("Long(", shell.MaxDepth): "never closed",
		strings.Repeat(" ", shell.MaxSize+1):    "the limit is",
	} {
		_, err := shell.ParseDocument(text)
		require.ErrorContains(t, err, want, "%.80s", text)
		require.IsType(t, &shell.Error{}, err)
	}
}

// The driver rounds integers beyond 64 bits, and does not know the version 1 binary with $type first.
var knownDifferences = regexp.MustCompile(`\d{19}|(?s)\$type.*\$binary`)

// FuzzParseValue checks that any text gives well-formed BSON or an *Error, and that JSON means what the driver says.
func FuzzParseValue(f *testing.F) {
	for _, c := range accepted {
		f.Add(c[0])
		f.Add(c[1])
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := shell.ParseValue(text)
		if err != nil {
			require.IsType(t, &shell.Error{}, err)
		} else {
			var decoded any
			require.NoError(t, got.Unmarshal(&decoded))
		}
		if !json.Valid([]byte(text)) || knownDifferences.MatchString(text) {
			return
		}
		want, driverErr := driverValue(text)
		switch {
		case driverErr != nil:
		case err != nil:
			require.Regexp(t, "given twice|not UTF-8|whole Unicode|nest more|NUL", err.Error())
		default:
			require.Equal(t, want.String(), got.String())
		}
	})
}
