package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/mongocdc/mongocdc/shared/pace"
)

// Soft limits on the heap. Nearly all of it is short-lived buffers without pointers, so collecting often costs little.
const (
	runMemory     = 380 << 20
	serviceMemory = 110 << 20
)

// limitMemory sets a soft limit, unless GOMEMLIMIT does. The limit stays a quarter above what is in use, since the
// collector would otherwise run without pause.
func limitMemory(ctx context.Context, bytes int64) {
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	_ = pace.Every(ctx, 500*time.Millisecond, func() error {
		metrics.Read(live)
		debug.SetMemoryLimit(max(bytes, int64(live[0].Value.Uint64())/4*5))
		return nil
	})
}
