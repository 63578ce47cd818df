package snapshots

import (
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestWhereShowsNoValueOfADocumentThatWentBeforeItCouldBeMatched(t *testing.T) {
	s := newShop(t)
	s.db.CreateWithPreImages("orders")
	s.add("orders", `{"_id": 1, "status": "private"}`)
	lines := []string{"where: {status: paid}", "fields: [after, updateDescription]"}
	plain := s.Listen(s.db, "plain", lines...)
	images := s.Listen(s.db, "images", append(lines, "properties: {capture.mode: change_streams_update_full_with_pre_image}")...)
	s.MustCLI("pause", "plain")
	s.MustCLI("pause", "images")
	s.set("orders", 1, "note", "secret")
	s.db.Delete("orders", 1)

	for name, pages := range map[string]*testbed.Subscriber{"plain": plain, "images": images} {
		s.MustCLI("resume", name)
		events := pages.Drain(s.db, "orders", bson.E{Key: "status", Value: "paid"})
		require.NotEmpty(t, events, "the delete")
		for _, event := range events {
			require.NotContains(t, event.String(), "secret", name)
		}
	}
}
