package spine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/testbed"
)

// eachScope makes listeners on orders that watch the collection, its database and the whole deployment. MongoDB ends
// each kind of stream at different events.
func (s *shop) eachScope() map[string]*testbed.Subscriber {
	return map[string]*testbed.Subscriber{
		"collection": s.listen("collection", "collections: orders"),
		"database":   s.listen("database", "collections: orders, users"),
		"deployment": s.listen("deployment", "collections: orders, "+s.db.Name()+"_other.users"),
	}
}

func TestDropsAreAnnouncedAndTheListenerGoesOn(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	listeners := s.eachScope()
	expectDrop := func(id int) {
		for scope, pages := range listeners {
			event := expect(t, pages, inserted("orders", id)...)[0]
			notice := pages.Notice("drop")
			require.Equal(t, []string{s.db.NS("orders")}, notice.Namespaces, scope)
			require.Equal(t, event.Seq, notice.AfterSeq, scope)
		}
	}

	s.insert("unwatched", 1)
	s.insert("orders", 1)
	require.NoError(t, s.db.Collection("orders").Drop(t.Context()))
	s.insert("orders", 2)
	expectDrop(1)
	require.NoError(t, s.db.Drop(t.Context()))
	expectDrop(2)

	s.Main.Restart()
	s.insert("orders", 3)
	s.crash(func() {
		require.NoError(t, s.db.Drop(t.Context()))
		s.insert("orders", 4)
	})
	expectDrop(3)
	for scope, pages := range listeners {
		expect(t, pages, "c orders 4")
		require.Empty(t, pages.UnreadNotices(), scope)
	}
}

func TestRenamesAreAnnouncedAndTheListenerGoesOn(t *testing.T) {
	t.Parallel()
	s := separateServices(t)
	listeners := s.eachScope()

	s.insert("orders", 1)
	s.db.Rename("orders", "archive")
	s.insert("archive", 2)
	s.insert("orders", 3)
	s.db.Rename("archive", "drafts")
	s.db.Rename("drafts", "orders")
	s.insert("orders", 4)

	for scope, pages := range listeners {
		events := expect(t, pages, inserted("orders", 1, 3, 4)...)
		for i, names := range [][2]string{{"orders", "archive"}, {"drafts", "orders"}} {
			notice := pages.Notice("rename")
			require.Equal(t, []string{s.db.NS(names[0]), s.db.NS(names[1])}, []string{notice.From, notice.To}, scope)
			require.Equal(t, []string{s.db.NS("orders")}, notice.Namespaces, scope)
			require.Equal(t, events[i].Seq, notice.AfterSeq, scope)
		}
		require.Empty(t, pages.UnreadNotices(), scope)
	}
}

func TestANoticeClosesItsPageAtOnce(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	s.insert("users", 1)
	pages := s.listen("orders", "maxWaitTime: 300")

	s.insert("orders", 1)
	require.NoError(t, s.db.Collection("orders").Drop(t.Context()))
	require.NoError(t, s.db.Collection("users").Drop(t.Context()))

	page := pages.NextPage()
	require.Equal(t, inserted("orders", 1), describe(page.Events))
	require.Equal(t, []string{s.db.NS("orders")}, page.Notice.Namespaces)
	page = pages.NextPage()
	require.Contains(t, string(page.Raw), `"events":[]`)
	require.Equal(t, []string{s.db.NS("users")}, page.Notice.Namespaces)
}
