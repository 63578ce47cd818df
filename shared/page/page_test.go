package page_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/page"
)

func TestAPageSurvivesItsTypesByteForByte(t *testing.T) {
	const text = `{"listener":"orders","instance":"7kq2m9xw","page":17,"events":[` +
		`{"seq":18446744073709551615,"op":"u","ns":"shop.orders","key":{"$oid":"665f1c2ab9e77a0001a4d2c3"},"traceKey":"a&b",` +
		`"dataURI":"https://example.com/?a=1&b=2","record":{"after":{"z":"<b>","a":1.0}}},` +
		`{"seq":2,"op":"d","ns":"shop.orders","key":null,"left":true,"traceKey":"","recordRef":{"bucket":"b","name":"n","bytes":9}}],` +
		`"notice":{"type":"snapshot_finished","namespaces":[],"fromSeq":1,"complete":false,"rows":0}}`
	var p page.Page
	require.NoError(t, json.Unmarshal([]byte(text), &p))
	written, err := page.Marshal(p)
	require.NoError(t, err)
	require.Equal(t, text, string(written))
}

func TestThePublicNames(t *testing.T) {
	require.Equal(t,
		[]string{"MONGOCDC_PAGES_a", "mongocdc.pages.a", "mongocdc.notices.a", "mongocdc.errors.a", "MONGOCDC_RETRIES_a", "mongocdc.retries.a.b"},
		[]string{page.Stream("a"), page.Subject("a"), page.NoticeSubject("a"), page.ErrorSubject("a"), page.RetryStream("a"), page.RetrySubject("a", "b")})
}
