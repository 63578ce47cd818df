package stored

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

const upgrade = "has format 99, and this mongocdc reads up to"

// downgraded is a listener with one page, and no service running, so that a test can stand in for a later release.
type downgraded struct {
	*testbed.Deployment
	db *testbed.Database
	js jetstream.JetStream
}

func newDowngraded(t *testing.T) downgraded {
	t.Parallel()
	db := testbed.SharedMongo(t).NewDatabase()
	d := testbed.Run(t, testbed.Options{NATS: testbed.StartNATS(t, testbed.NATSOptions{})})
	pages := d.Listen(db, "orders")
	db.Insert("orders", bson.M{"_id": 1})
	pages.Event()
	d.Main.Stop()
	db.Insert("orders", bson.M{"_id": 2})
	return downgraded{d, db, d.NATS.Connect()}
}

// expectRefusal starts the services, and waits for the status to say why they do not deliver.
func (d downgraded) expectRefusal(t *testing.T) {
	d.Main.Restart()
	testbed.Eventually(t, "status to ask for an upgrade", func() bool {
		output := d.CLI("status", "orders").Output()
		return strings.Contains(output, upgrade) && strings.Contains(output, "upgrade mongocdc")
	})
}

func TestANewerListenerOrCursorIsRefusedAndLeftUntouched(t *testing.T) {
	t.Parallel()
	for bucket, prefix := range map[string]string{"MONGOCDC_LISTENERS": "listener.orders", "MONGOCDC_CURSORS": "orders"} {
		t.Run(bucket, func(t *testing.T) {
			d := newDowngraded(t)
			kv, err := d.js.KeyValue(t.Context(), bucket)
			require.NoError(t, err)
			keys, err := kv.Keys(t.Context())
			require.NoError(t, err)
			key := keys[slices.IndexFunc(keys, func(key string) bool { return strings.HasPrefix(key, prefix) })]
			entry, err := kv.Get(t.Context(), key)
			require.NoError(t, err)
			revision, err := kv.Put(t.Context(), key, regexp.MustCompile(`^\{"version":\d+`).ReplaceAll(entry.Value(), []byte(`{"version":99`)))
			require.NoError(t, err)

			d.expectRefusal(t)
			for _, refused := range []testbed.Result{
				d.TryApply(d.db.ListenerFile("orders", "collections: orders")), d.CLI("cursor", "reset", "orders", "--yes"),
				d.CLI("snapshot", "orders", "--detach"), d.CLI("pause", "orders"), d.CLI("delete", "orders", "--yes"),
			} {
				assert.NotZero(t, refused.ExitCode, refused.Output())
				assert.Contains(t, refused.Stderr, upgrade)
			}
			entry, err = kv.Get(t.Context(), key)
			require.NoError(t, err)
			require.Equal(t, revision, entry.Revision())
			require.Equal(t, uint64(1), stream(t, d.js, "MONGOCDC_PAGES").CachedInfo().State.LastSeq)
		})
	}
}

func TestANewerFrameOrPageIsRefusedAndLeftUntouched(t *testing.T) {
	t.Parallel()
	for prefix, newer := range map[string]*nats.Msg{
		"MONGOCDC_CHANGES": {Data: []byte{99, 0, 0, 0, 0}},
		"MONGOCDC_EVENTS":  {Data: []byte{99, 0, 0, 0, 0}},
		"MONGOCDC_PAGES":   {Data: []byte("{}"), Header: nats.Header{"Mongocdc-Position": {"99 of another shape"}}},
	} {
		t.Run(prefix, func(t *testing.T) {
			d := newDowngraded(t)
			s := stream(t, d.js, prefix)
			last, err := s.GetMsg(t.Context(), s.CachedInfo().State.LastSeq)
			require.NoError(t, err)
			newer.Subject = last.Subject
			ack, err := d.js.PublishMsg(t.Context(), newer)
			require.NoError(t, err)
			pages := stream(t, d.js, "MONGOCDC_PAGES").CachedInfo().State.LastSeq

			d.expectRefusal(t)
			d.WaitState("orders", "failed")
			kept, err := s.GetMsg(t.Context(), ack.Sequence)
			require.NoError(t, err)
			require.Equal(t, newer.Data, kept.Data)
			require.Equal(t, pages, stream(t, d.js, "MONGOCDC_PAGES").CachedInfo().State.LastSeq)
		})
	}
}
