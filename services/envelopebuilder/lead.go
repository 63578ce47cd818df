package envelopebuilder

import (
	"slices"

	"github.com/mongocdc/mongocdc/shared/bus"
)

// backfillLead is how much JSON may wait for the batcher during a backfill, since live changes queue behind it.
// It is well above a page: an open page keeps its frames from being trimmed.
const backfillLead = 16 << 20

// lead is the frames of a backfill that may still be in EVENTS. It counts them before compression, as the time
// that they take to publish goes by that.
type lead []written

type written struct {
	bus.Span
	bytes int
}

// after forgets the frames that begin at or before a sequence, and returns the size of the rest.
func (l *lead) after(seq uint64) (bytes uint64) {
	*l = slices.DeleteFunc(*l, func(frame written) bool { return frame.First <= seq })
	for _, frame := range *l {
		bytes += uint64(frame.bytes)
	}
	return bytes
}
