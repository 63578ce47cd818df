package console_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestTheOverviewAsksNATSNoMoreForMoreListeners(t *testing.T) {
	t.Parallel()
	db, d := testbed.SharedMongo(t).NewDatabase(), testbed.RunServices(t, testbed.Options{}, testbed.Console)
	c, conn := connect(t, d.Services[0]), d.NATS.Connect().Conn()

	// The least of several counts leaves out the tidying that follows an earlier request.
	requestsFor := func(listeners int) int {
		file := fmt.Sprintf("connections: [{name: shop, uri: %q}]\nlisteners:\n", db.URI())
		for i := range listeners {
			file += fmt.Sprintf("  - name: l%d\n", i)
		}
		c.expect(ok, "POST /api/v1/apply", file)
		least := 1 << 20
		for range 5 {
			requests, err := conn.SubscribeSync("$JS.API.>")
			require.NoError(t, err)
			require.NoError(t, conn.Flush())
			require.Equal(t, listeners, strings.Count(c.expect(ok, "GET /", "").text, `<th scope="row">`))
			require.NoError(t, conn.Flush())
			count, _, err := requests.Pending()
			require.NoError(t, err)
			require.NoError(t, requests.Unsubscribe())
			least = min(least, count)
		}
		return least
	}
	few := requestsFor(1)
	require.Positive(t, few)
	require.Less(t, requestsFor(11), few+10)
}
