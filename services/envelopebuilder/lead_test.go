package envelopebuilder

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/bus"
)

func TestTheLeadLeavesOutTheOldestFrameHoweverLarge(t *testing.T) {
	frames := lead{
		{bus.Span{First: 1, Last: 1}, 1},
		{bus.Span{First: 2, Last: 9}, 2 * backfillLead},
		{bus.Span{First: 10, Last: 10}, 30},
		{bus.Span{First: 11, Last: 11}, 40},
	}
	require.EqualValues(t, 70, frames.after(2))
	require.Zero(t, frames.after(11))
	require.Empty(t, frames)
}
