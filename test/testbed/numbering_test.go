package testbed

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNumberingCatchesGapsAndRepeats(t *testing.T) {
	page := func(instance string, number uint64, seqs ...uint64) Page {
		page := Page{Instance: instance, Page: number}
		for _, seq := range seqs {
			page.Events = append(page.Events, Event{Seq: seq})
		}
		return page
	}
	for complaint, second := range map[string]Page{
		"page 3 follows page 1":  page("a", 3, 3),
		"page 1 follows page 1":  page("a", 1, 1, 2),
		"seq 4 follows seq 2":    page("a", 2, 4, 3),
		"seq 3 follows seq 3":    page("a", 2, 3, 3),
		`instance "b" after "a"`: page("b", 2, 3),
	} {
		var numbers numbering
		require.NoError(t, numbers.check(page("a", 1, 1, 2)))
		require.ErrorContains(t, numbers.check(second), complaint)
	}
}
