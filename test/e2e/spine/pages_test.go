package spine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/testbed"
)

const maxPageBytes = 5_000_000

func TestAPageClosesAt250Events(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	pages := s.listen("orders", "maxWaitTime: 300")
	ids := testbed.UpTo(750)

	s.insert("orders", ids[:620]...)
	require.Len(t, pages.NextPage().Events, 250)
	require.Len(t, pages.NextPage().Events, 250)

	s.Main.Restart()
	s.insert("orders", ids[620:]...)
	require.Equal(t, inserted("orders", ids[500:]...), describe(pages.NextPage().Events))
}

func TestAPageClosesBeforeItPassesItsBytes(t *testing.T) {
	inBothShapes(t, func(t *testing.T, s *shop) {
		limit := min(maxPageBytes, int(s.js.Conn().MaxPayload()))
		pages := s.listen("orders", "maxWaitTime: 300")

		for _, id := range testbed.UpTo(11) {
			s.db.Insert("orders", padded(id, limit*19/100))
			if id == 8 {
				s.awaitCursor("orders")
				for _, process := range s.processes() {
					process.Restart()
				}
			}
		}

		for range 2 {
			page := pages.NextPage()
			require.Len(t, page.Events, 5)
			require.LessOrEqual(t, len(page.Raw), limit)
			require.Nil(t, page.Events[0].RecordRef)
		}
	})
}

func TestAPageClosesOnceItsFirstEventHasWaited(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	const wait = 2 * time.Second
	pages := s.listen("orders", "maxWaitTime: 2s")

	began := time.Now()
	s.insert("orders", 1, 2)
	page := pages.NextPage()
	require.Equal(t, inserted("orders", 1, 2), describe(page.Events))
	require.GreaterOrEqual(t, page.Stored.Sub(began), wait)
}

func TestRestartsDoNotBeginAPagesWaitAgain(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	const wait = 3 * time.Second
	pages := s.listen("orders", "maxWaitTime: 3s")
	began := time.Now()
	s.insert("orders", 1)
	s.awaitCursor("orders")

	// No run lasts as long as the wait.
	var page testbed.Page
	testbed.Retry(t, "a page", func() (err error) {
		s.crash(func() {})
		page, err = pages.PageWithin(wait / 2)
		return err
	})

	require.Equal(t, inserted("orders", 1), describe(page.Events))
	require.GreaterOrEqual(t, page.Stored.Sub(began), wait)
}

func TestAnOpenPageSurvivesACrashAfterTheCursorHasPassedIt(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	pages := s.listen("orders", "collections: orders", "pageSize: 4", "maxWaitTime: 300", quickIdle)
	s.insert("orders", 1, 2, 3)
	s.insert("unwatched", 1)
	s.awaitCursor("orders")

	s.crash(func() { s.insert("orders", 4) })

	require.Equal(t, inserted("orders", 1, 2, 3, 4), describe(pages.NextPage().Events))
}

func TestPagesGoOnCountingAfterTheirStreamIsPurgedOrWrittenTo(t *testing.T) {
	t.Parallel()
	s := oneProcess(t)
	pages := s.listen("orders")
	stream, err := s.js.Stream(t.Context(), "MONGOCDC_PAGES_orders")
	require.NoError(t, err)
	s.insert("orders", 1)
	expect(t, pages, "c orders 1")

	require.NoError(t, stream.Purge(t.Context()))
	_, err = s.js.Publish(t.Context(), "mongocdc.notices.orders", []byte("from a stranger"))
	require.NoError(t, err)
	s.insert("orders", 2)
	expect(t, pages, "c orders 2")

	require.NoError(t, stream.Purge(t.Context()))
	s.Main.Restart()
	pages.ExpectNoMore(s.db, "orders")
}
