package template_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/template"
)

// documentScope resolves paths in one document.
type documentScope struct{ doc bson.RawValue }

func (s *documentScope) Lookup(path []string) bson.RawValue { return template.Descend(s.doc, path) }

func scopeOf(raw []byte) *documentScope {
	return &documentScope{bson.RawValue{Type: bson.TypeEmbeddedDocument, Value: raw}}
}

func sample(t testing.TB) *documentScope {
	var raw bson.Raw
	require.NoError(t, bson.UnmarshalExtJSON([]byte(`{
		"_id": {"$oid": "665f1c2ab9e77a0001a4d2c3"}, "region": "eu", "number": 1042, "op": "d",
		"long": {"$numberLong": "9007199254740993"}, "double": 5.0, "price": {"$numberDecimal": "1.50"},
		"at": {"$date": "2026-01-05T09:07:03.045Z"}, "stamp": {"$timestamp": {"t": 86400, "i": 1}},
		"zero": 0, "nan": {"$numberDouble": "NaN"}, "no": false, "nil": null, "empty": "", "none": [],
		"tags": ["a", "b"], "grid": [[1, 2], [], [3]], "items": [{"sku": "x", "n": 1}, {"sku": "y", "n": 2}],
		"address": {"city": "Zürich", "zip": 8001}, "a b": "spaced", "hash": "field", "pointer": "address.zip",
		"link": "a b/c?d=é&'", "dollar": "$1"
	}`), false, &raw))
	return scopeOf(raw)
}

func render(t testing.TB, source string, escaping template.Escaping, scope template.Scope) (string, error) {
	compiled, err := template.Compile(source, escaping)
	require.NoError(t, err, source)
	out, err := compiled.Append([]byte("kept:"), scope)
	text, kept := strings.CutPrefix(string(out), "kept:")
	require.True(t, kept)
	return text, err
}

type example struct{ source, want string }

func requireRendered(t *testing.T, escaping template.Escaping, examples []example) {
	scope := sample(t)
	for _, e := range examples {
		got, err := render(t, e.source, escaping, scope)
		require.NoError(t, err, e.source)
		require.Equal(t, e.want, got, e.source)
	}
}

var pathExamples = []example{
	{``, ``},
	{`{{_id}} {{long}} {{double}} {{price}} {{at}} {{no}}`, `665f1c2ab9e77a0001a4d2c3 9007199254740993 5 1.50 2026-01-05T09:07:03.045Z false`},
	{`{{tags}} {{address}}`, `["a","b"] {"city":"Zürich","zip":8001}`},
	{`[{{gone}}{{nil}}{{gone.a}}{{region.a}}{{tags.[2]}}]`, `[]`},
	{`{{items.[1].sku}} {{[a b]}} {{"a b"}} {{address/city}} {{this.op}} {{@root.op}}`, `y spaced spaced Zürich d d`},
	{`{{hash}}`, `field`},
	{"a {{~ region ~}} b{{! note }} \\{{op}} {{join\r\n'-' 1 2}}", `aeub {{op}} 1-2`},
}

func TestPaths(t *testing.T) { requireRendered(t, template.Verbatim, pathExamples) }

var blockExamples = []example{
	{`{{#if number}}y{{else}}n{{/if}}{{#if address}}y{{/if}}{{#if price}}y{{/if}}{{#if "0"}}y{{/if}}{{#if _id}}y{{/if}}`, `yyyyy`},
	{`{{#or zero nan no nil empty none gone}}y{{else}}n{{/or}}`, `n`},
	{`{{#if zero}}a{{else if (eq op "d")}}b{{else}}c{{/if}}`, `b`},
	{`{{#unless zero}}y{{/unless}}{{#unless op}}y{{else}}n{{/unless}}{{^if zero}}!{{/if}}`, `yn!`},
	{`{{#compare op "===" "d"}}gone{{else}}live{{/compare}}`, `gone`},
	{`{{#and op number}}y{{/and}}{{#and op zero}}y{{/and}}{{#not zero}}!{{/not}}`, `y!`},
	{`{{#each items}}{{@index}}{{sku}}{{../region}}{{#unless @last}},{{/unless}}{{/each}}`, `0xeu,1yeu`},
	{`{{#each address}}{{#if @first}}?{{else}}&{{/if}}{{@key}}={{this}}{{/each}}`, `?city=Zürich&zip=8001`},
	{`{{#each grid as |row i|}}{{#each row}}{{i}}{{@../index}}{{.}} {{else}}- {{/each}}{{/each}}`, `001 002 - 223 `},
	{`{{#each gone}}x{{else}}{{op}}{{/each}}{{#each region}}x{{/each}}`, `d`},
	{`{{#with address}}{{city}} {{../op}} {{op}}{{#each ../tags}}{{.}}{{../zip}}{{/each}}{{/with}}`, `Zürich d a8001b8001`},
	{`{{#with (uppercase op) as |big|}}{{big}}{{this}}{{/with}}{{#with gone}}x{{else}}-{{/with}}{{#with zero}}{{.}}{{/with}}`, `DD-0`},
	{`{{#each items}}{{#with sku}}{{.}}{{@index}}{{../n}}{{/with}}{{/each}}`, `x01y12`},
}

func TestBlocks(t *testing.T) { requireRendered(t, template.Verbatim, blockExamples) }

func TestURLEscaping(t *testing.T) {
	requireRendered(t, template.URL, []example{
		{`https://example.com/?q={{link}}`, `https://example.com/?q=a%20b%2Fc%3Fd%3D%C3%A9%26%27`},
		{`{{{link}}}`, `a b/c?d=é&'`},
		{`{{encodeURI "a b"}}`, `a%20b`},
		{`{{#each tags}}/{{join " " . "-._~"}}{{/each}}`, `/a%20-._~/b%20-._~`},
	})
}

func TestPathsAreListed(t *testing.T) {
	for source, want := range map[string][][]string{
		`text`:                              nil,
		`{{a.b}}{{join "_" a.b [c d] 1}}`:   {{"a", "b"}, {"c d"}},
		`{{getValue "a.b[0]" c}}`:           {{"a", "b", "0"}, {"c"}},
		`{{getValue a}}`:                    {nil, {"a"}},
		`{{this}}`:                          {nil},
		`{{#with a}}{{b}}{{/with}}`:         {{"a"}, {"a", "b"}},
		`{{#each a}}{{b}}{{../c}}{{/each}}`: {{"a"}, {"c"}},
	} {
		compiled, err := template.Compile(source, template.Verbatim)
		require.NoError(t, err)
		require.Equal(t, want, compiled.Paths(), source)
	}
}

var refusals = []example{
	{`{{a`, `not valid Handlebars`},
	{`{{items.0}}`, `items.[0]`},
	{`{{#if a}}x{{/each}}`, `if doesn't match each`},
	{`{{upperCase a}}`, `did you mean uppercase?`},
	{`{{frobnicate a}}`, `use one of and, base64Encode`},
	{`{{#unles a}}{{/unles}}`, `did you mean unless?`},
	{`{{if a}}`, `write {{#if value}}`},
	{`{{#if a b}}{{/if}}`, `#if takes one value`},
	{`{{replace a "b"}}`, `replace: too few arguments (2); its form is {{replace text old new}}`},
	{`{{trim a b}}`, `too many arguments`},
	{`{{trim a side="left"}}`, `side=`},
	{`{{> header}}`, `partials`},
	{`{{join “_” a b}}`, `curly quote`},
	{`{{../a}}`, `climbs out`},
	{`{{@index}}`, `inside #each`},
	{`{{substring a "one"}}`, `not a whole number, but "one"`},
	{`{{padLeft a 99999}}`, `length is over`},
	{`{{regexMatch a "(?=b)"}}`, `RE2`},
	{`{{regexMatch a b}}`, `pattern must be written in the template`},
	{`{{regexReplace a "" "b" "gy"}}`, `flags "gy"`},
	{`{{hash "crc" "hex" a}}`, `md5, sha1`},
	{`{{base64Encode a "utf7"}}`, `base64, hex`},
	{`{{#compare a "=" b}}{{/compare}}`, `"=" is not one of`},
	{`{{dateFormat "yyyy" a}}`, `"yyyy" is not supported`},
	{`{{dateFormat "YYYY" a "Q"}}`, `"Q" is not supported`},
	{`{{dateFormat "YYYY" a "2006"}}`, `has a digit`},
	{`{{dateFormat "YYYY" a "" "Local"}}`, `not a time zone`},
	{strings.Repeat("x", template.MaxSource+1), `shorten it`},
	{`{{trim ` + strings.Repeat("(trim ", 33) + "a" + strings.Repeat(")", 33) + `}}`, `nest more than 32`},
	{strings.Repeat("{{#if a}}", 33) + strings.Repeat("{{/if}}", 33), `nest more than 32`},
}

func TestBadTemplatesAreRefused(t *testing.T) {
	for _, e := range refusals {
		_, err := template.Compile(e.source, template.Verbatim)
		require.ErrorContains(t, err, e.want, e.source)
	}
}

func TestAFailureAffectsOneDocument(t *testing.T) {
	raw, err := bson.Marshal(bson.M{
		"big": strings.Repeat("a", 100_000), "many": make([]int, 1000), "word": "private", "wide": 1 << 30,
		"broken": bson.RawValue{Type: bson.TypeBoolean, Value: []byte{7}},
	})
	require.NoError(t, err)
	for _, e := range []example{
		{`{{big}}`, `longer than 16384 bytes`},
		{`{{#each many}}more than sixteen bytes{{/each}}`, `longer than 16384 bytes`},
		{`{{#each many}}{{#each ../many}}{{#each ../../many}}{{/each}}{{/each}}{{/each}}`, `fewer loops`},
		{`{{replace big "a" big}}`, `smaller fields`},
		{`{{regexReplace (substring big 0 9999) big "a" "g"}}`, `smaller fields`},
		{`{{join big many}}`, `smaller fields`},
		{`{{regexMatch big "b"}}`, `cut it with substring`},
		{`{{padLeft word wide}}`, `padLeft: the length is over`},
		{`{{substring big word}}`, `not a whole number`},
		{`{{dateFormat "YYYY" word}}`, `not a date`},
		{`{{broken}}`, `corrupt BSON`},
	} {
		got, err := render(t, "x"+e.source, template.Verbatim, scopeOf(raw))
		require.ErrorContains(t, err, e.want, e.source)
		require.NotContains(t, err.Error(), "private")
		require.Empty(t, got)

		got, err = render(t, `{{substring big 0 3}}`, template.Verbatim, scopeOf(raw))
		require.NoError(t, err)
		require.Equal(t, "aaa", got)
	}
}

func TestConcurrentUse(t *testing.T) {
	compiled, err := template.Compile(`{{join "_" (uppercase "n") n}}`, template.Verbatim)
	require.NoError(t, err)
	var group sync.WaitGroup
	results := make([][]byte, 4)
	for n := range results {
		raw, err := bson.Marshal(bson.M{"n": n})
		require.NoError(t, err)
		group.Go(func() {
			for range 1000 {
				results[n], _ = compiled.Append(results[n], scopeOf(raw))
			}
		})
	}
	group.Wait()
	for n, want := range []string{"N_0", "N_1", "N_2", "N_3"} {
		require.Equal(t, strings.Repeat(want, 1000), string(results[n]))
	}
}

func FuzzCompileAndAppend(f *testing.F) {
	for _, e := range slices.Concat(pathExamples, blockExamples, helperExamples, refusals) {
		f.Add(e.source, sample(f).doc.Value)
	}
	f.Fuzz(func(t *testing.T, source string, raw []byte) {
		compiled, err := template.Compile(source, template.URL)
		if err != nil {
			return
		}
		first, firstErr := compiled.Append(nil, scopeOf(raw))
		second, secondErr := compiled.Append(nil, scopeOf(raw))
		require.LessOrEqual(t, len(first), template.MaxOutput)
		require.Equal(t, first, second)
		require.Equal(t, firstErr, secondErr)
	})
}

func BenchmarkAppend(b *testing.B) {
	for _, c := range []struct{ name, source string }{
		{"traceKey", `{{join "_" region number}}`},
		{"dataURI", `https://admin.example.com/orders/{{_id}}`},
		{"helpers", `{{#compare op "===" "d"}}{{uppercase region}}-{{padLeft number 8 "0"}}{{/compare}}`},
		{"date", `{{dateFormat "YYYY/MM/DD" at}}`},
		{"hash", `{{hash "md5" "hex" region}}`},
	} {
		b.Run(c.name, func(b *testing.B) {
			compiled, err := template.Compile(c.source, template.URL)
			require.NoError(b, err)
			scope, buffer := sample(b), []byte(nil)
			b.ReportAllocs()
			for b.Loop() {
				buffer, err = compiled.Append(buffer[:0], scope)
			}
			require.NoError(b, err)
		})
	}
}
