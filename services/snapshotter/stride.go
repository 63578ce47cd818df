package snapshotter

import (
	"cmp"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mongocdc/mongocdc/shared/listener"
)

const (
	minRows, firstRows, defaultMaxRows = 2, 32, 8192
	// minPatience is how long live changes wait for a backfill's step, unless steps cannot be made that quick.
	minPatience, maxPatience = 400 * time.Millisecond, 10 * time.Second
)

// stride sizes a range's steps by the ones before, to fill a frame and stay within the builder's patience.
type stride struct {
	rows     int
	patience time.Duration

	maxRows, frameBytes int
	// fitting is how many of the last documents would fill a frame.
	fitting  int
	floor    time.Duration
	refusals int
}

func newStride(config listener.Snapshot, first bool, frameBytes int) stride {
	s := stride{maxRows: max(cmp.Or(config.ChunkSize, defaultMaxRows), minRows), frameBytes: frameBytes, floor: minPatience}
	if first { // nothing waits for these steps
		s.maxRows, s.floor = max(cmp.Or(config.FetchSize, defaultMaxRows), minRows), maxPatience
	}
	s.rows, s.fitting, s.patience = min(firstRows, s.maxRows), s.maxRows, s.floor
	return s
}

func (s *stride) saw(documents []bson.Raw) {
	bytes := 0
	for _, document := range documents {
		bytes += len(document)
	}
	if bytes > 0 {
		s.fitting = s.frameBytes * len(documents) / bytes
	}
}

func (s *stride) took(elapsed time.Duration) {
	if elapsed < s.patience/4 {
		s.rows *= 8
	}
	s.rows = max(min(s.rows, s.fitting, s.maxRows), minRows)
	s.patience = min(max(s.floor, min(s.patience, 5*elapsed)), maxPatience)
	s.refusals = 0
}

// refused shortens the step. If that did not help last time, the time goes on something else, so it asks for more.
func (s *stride) refused() {
	s.rows = max(s.rows/4, minRows)
	if s.refusals++; s.refusals > 1 {
		s.patience = min(2*s.patience, maxPatience)
	}
}
