package template_test

import (
	"testing"

	"github.com/mongocdc/mongocdc/shared/template"
)

var helperExamples = []example{
	{`{{join "_" region number}}`, `eu_1042`},
	{`{{join ", " tags grid long 1.5 true}}`, `a, b, 1, 2, 3, 9007199254740993, 1.5, true`},
	{`{{join "_" gone region null}}|{{join "_" gone nil}}|{{join "_" none}}`, `_eu_||`},
	{`{{replace "a.b.c" "." "/"}} {{replacefirst "a.b.c" "." "/"}} {{replace number 0 ""}} {{replace op "" "x"}}`, `a/b/c a/b.c 142 d`},
	{`{{substring address.city 1 3}} {{substring _id 20 99}} {{substring "abc" 1}} {{substring "abc" 2 -1}}`, `ür d2c3 bc ab`},
	{`{{uppercase address.city}} {{lowercase "ÉU-1"}}{{uppercase nil}}`, `ZÜRICH éu-1`},
	{`[{{trim " x "}}][{{trimLeft " x "}}][{{trimRight " x "}}]`, `[x][x ][ x]`},
	{`{{split "a.b" "." 1}} {{split "a.b" "."}} {{split "aéc" "" 1}} [{{split "a.b" "." 2}}{{split "a.b" "." -1}}]`, `b a é []`},
	{`{{padLeft 42 5 "0"}} [{{padRight "é" 3}}] {{padLeft number 2}} {{padLeft op 4 "→-"}}{{padLeft gone 3 "0"}}`, `00042 [é  ] 1042 →-→d`},
	{`{{encodeURI "a b/c,?:@&=+$#(é)"}}`, `a%20b%2Fc%2C%3F%3A%40%26%3D%2B%24%23(%C3%A9)`},
	{`{{base64Encode "Bob"}} {{base64Encode "Bob" "hex"}}`, `Qm9i 426f62`},
	{`{{hash "md5" "hex" "Bob"}}{{hash "md5" "hex" gone}}`, `2fc1c0beb992cd7096975cfebf9d5c3b`},
	{`{{hash "SHA1" "hex" "abc"}}`, `a9993e364706816aba3e25717850c26c9cd0d89d`},
	{`{{hash "sha256" "base64" "abc"}}`, `ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=`},
	{`{{substring (hash "sha512" "hex" "abc") 0 16}}`, `ddaf35a193617aba`},
	{`{{jsonSerialize tags}} {{jsonStringify region}} {{jsonSerialize 'a"'}} {{jsonSerialize nil}}{{jsonSerialize gone}}`, `["a","b"] "eu" "a\"" null`},
	{`{{getValue "address.city" "-"}} {{getValue "nil" "-"}} {{getValue "zero" "-"}}{{getValue "gone"}}`, `Zürich - 0`},
	{`{{getValue "items.1.sku"}} {{getValue "items[0].sku"}} {{getValue "a b"}} {{getValue pointer}} {{getValue gone "-"}}`, `y x spaced 8001 -`},
	{`{{regexMatch "a12b34" "[0-9]+" 1}} {{regexMatch "a12" "\d+"}} {{regexMatch "aB" "b" 0 "gi"}}{{regexMatch "a" "a" 1}}`, `34 12 B`},
	{`{{regexReplace "a-b-c" "" "-" "g"}} {{regexReplace "a-b-c" "+" "-"}}`, `abc a+b-c`},
	{`{{regexReplace "ab" "$2_$<x>$&$$$z" "(?<x>a)(b)"}} {{regexReplace "ab" dollar "(a)"}}`, `b_aab$$z $1b`},

	{`{{eq 7 "7"}} {{eq double 5}} {{eq price 1.5}} {{eq _id "665f1c2ab9e77a0001a4d2c3"}} {{eq gone null}} {{eq no 0}}`, `true true true true true true`},
	{`{{eq "7" "7.0"}} {{eq long 9007199254740992}} {{eq nan nan}} {{eq gone 0}} {{eq op 0}}`, `false false false false false`},
	{`{{compare 9 "<" 10}} {{compare "9" ">" "10"}} {{compare "9" "<=" 10}} {{compare at ">=" "2026-01"}}`, `true true true true`},
	{`{{compare 7 "==" "7"}} {{compare 7 "===" "7"}} {{compare 7 "!=" "7"}} {{compare 7 "!==" "7"}}`, `true false false true`},
	{`{{compare gone "<" 1}} {{compare gone "!=" 1}} {{compare double "===" 5}} {{compare long "==" "9007199254740993"}}`, `false true true true`},

	{`{{dateFormat "YYYY/MM/DD" "2026-01-05T10:00:00Z"}} {{dateFormat "" "2026-01-05"}}`, `2026/01/05 2026-01-05T00:00:00+00:00`},
	{`{{dateFormat "YY M D H:m:s h hh A a S SS SSS [at 1] X x" at}}`, `26 1 5 9:7:3 9 09 AM am 0 04 045 at 1 1767604023 1767604023045`},
	{`{{dateFormat "dddd ddd d E MMMM MMM Do Q DDD DDDD GGGG-[W]WW W" at}}`, `Monday Mon 1 1 January Jan 5th 1 5 005 2026-W02 2`},
	{`{{dateFormat "YYYYMMDDTHHmmss Z ZZ z" at "" "Asia/Tokyo"}} {{dateFormat "HH" at "America/New_York"}}`, `20260105T180703 +09:00 +0900 JST 04`},
	{`{{dateFormat "YYYY-MM-DD HH:mm" "05/01/2026 9:30 +01:00" "DD/MM/YYYY H:mm Z"}} {{dateFormat "MMM" 20260305 "YYYYMMDD"}}`, `2026-01-05 08:30 Mar`},
	{`{{dateFormat "D" 86400000}} {{dateFormat "D" "86400" "X"}} {{dateFormat "D" stamp}} {{dateFormat "YYYY" _id}}{{dateFormat "D" gone}}`, `2 2 2 2024`},
}

func TestHelpers(t *testing.T) { requireRendered(t, template.Verbatim, helperExamples) }
