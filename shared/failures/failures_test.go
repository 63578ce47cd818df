package failures

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/page"
)

func TestKeysAreComparedByValue(t *testing.T) {
	long := strings.Repeat("x", 500)
	groups := [][]string{
		{`1`, `1.0`, `1e0`},
		{`"1"`},
		{`9007199254740992`},
		{`9007199254740993`},
		{`"é<"`, `"\u00e9\u003c"`},
		{`{"$oid":"ab"}`, `{ "$oid": "ab" }`},
		{`{"a":1,"b":[2,3]}`, `{"b": [2.0, 3], "a": 1}`},
		{`{"a":1,"b":[3,2]}`},
		{`{"a":1,"b":[23]}`},
		{`null`},
		{`"` + long + `a"`},
		{`"` + long + `b"`},
	}
	for i, group := range groups {
		for j, other := range groups {
			for _, key := range group {
				require.Equal(t, i == j, sameKey([]byte(key), []byte(other[0])), "%s and %s", key, other[0])
			}
		}
	}
}

func TestWhatStandsInTheWayOfARetry(t *testing.T) {
	const nothing = ""
	event := func(seq int, ns, key, traceKey string) string {
		return fmt.Sprintf(`"events":[{"seq":%d,"op":"u","ns":%q,"key":%s,"traceKey":%q,"record":{"seq":99,"key":7}}]`, seq, ns, key, traceKey)
	}
	notice := func(members string) string { return `"events":[],"notice":{` + members + `}` }
	for members, want := range map[string]string{
		event(11, "shop.orders", `7`, "other"):                                                         "seq 11",
		event(12, "shop.orders", `8`, "eu_7"):                                                          "seq 12",
		event(10, "shop.orders", `7`, "eu_7"):                                                          nothing,
		event(11, "shop.orders", `"7"`, "7"):                                                           nothing,
		event(11, "shop.carts", `7`, "eu_7"):                                                           nothing,
		notice(`"type":"drop","namespaces":["shop.orders"]`):                                           "dropped",
		notice(`"type":"rename","namespaces":["shop.carts"]`):                                          nothing,
		notice(`"type":"gap","namespaces":["shop.orders"]`):                                            nothing,
		notice(`"type":"snapshot_finished","all":true,"fromSeq":11,"complete":true`):                   "snapshot",
		notice(`"type":"snapshot_finished","namespaces":["shop.orders"],"fromSeq":10,"complete":true`): nothing,
		notice(`"type":"snapshot_finished","all":true,"fromSeq":11,"complete":false`):                  nothing,
	} {
		s := scanner{watchlist: newWatchlist(), sightings: newSightings()}
		s.add(&entry{
			Error:    Error{ID: "a-10", Event: page.Event{Seq: 10, NS: "shop.orders", TraceKey: "eu_7"}},
			Identity: appendKey(nil, parse([]byte("7"))), Position: 3,
		})
		require.NoError(t, s.scanPage(t.Context(), []byte(`{"page":4,`+members+`}`), 4))
		obstacle := s.obstacle(s.errors["a-10"], 2)
		require.Contains(t, obstacle, want, members)
		require.Equal(t, want == nothing, obstacle == "", members)
	}
}

func TestProgressCoversOnlyTheErrorsThatItKnew(t *testing.T) {
	p := progress{"a": {Revision: 5, Position: 40}}
	require.EqualValues(t, 40, p.cleared(&entry{Error: Error{Subscriber: "a"}, First: 5, Position: 10}))
	require.EqualValues(t, 9, p.cleared(&entry{Error: Error{Subscriber: "a"}, First: 6, Position: 10}))
	require.EqualValues(t, 9, p.cleared(&entry{Error: Error{Subscriber: "b"}, First: 5, Position: 10}))
}

const goodReport = `{"subscriber":"a","event":{"seq":1,"ns":"a.b","key":1},"message":"no","code":422}`

func TestParseReport(t *testing.T) {
	report, err := ParseReport([]byte(goodReport))
	require.NoError(t, err)
	require.Equal(t, "422", report.Code)

	for want, change := range map[string][2]string{
		"not JSON":                          {`}`, ``},
		"event.seq cannot be a JSON string": {`"seq":1`, `"seq":"1"`},
		"subscriber must be":                {`"a"`, `"a.>"`},
		"seq and ns":                        {`"seq":1,`, ``},
		"message must say":                  {`"no"`, `" "`},
		"message is too long":               {`no`, strings.Repeat("x", page.MaxMessage+1)},
		"retryOf":                           {`"key"`, `"retryOf":"b-1","key"`},
		"not both":                          {`"code"`, `"confirm":"a-1","code"`},
	} {
		_, err := ParseReport([]byte(strings.Replace(goodReport, change[0], change[1], 1)))
		require.ErrorContains(t, err, want)
		require.True(t, IsRefusal(err))
	}
}

func FuzzParseReport(f *testing.F) {
	f.Add([]byte(goodReport))
	f.Add([]byte(strings.Replace(goodReport, `"key":1`, `"key":{"b":[1.5,"é"],"a":null}`, 1)))
	f.Fuzz(func(t *testing.T, data []byte) {
		report, err := ParseReport(data)
		if err != nil {
			require.True(t, IsRefusal(err))
		} else if report.Event != nil && report.Event.Key != nil {
			require.Regexp(t, idPattern, idOf(report.Subscriber, report.Event.Seq))
			respelled, err := json.MarshalIndent(report.Event.Key, "", " ")
			require.NoError(t, err)
			require.True(t, sameKey(report.Event.Key, respelled))
		}
	})
}
