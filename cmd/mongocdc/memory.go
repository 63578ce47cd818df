package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/mongocdc/mongocdc/shared/pace"
)

const (
	// Soft limits on the heap. Nearly all of it is short-lived buffers without pointers, which cost little to collect.
	runMemory     = 380 << 20
	serviceMemory = 110 << 20
	// minGarbage is how much may pile up before a collection. By Go's own rule, a small heap would have one every few pages.
	minGarbage = 32 << 20
)

// tuneCollector follows the live heap, unless GOMEMLIMIT or GOGC is set. The soft limit stays well above it, since
// the collector would otherwise run without pause.
func tuneCollector(ctx context.Context, limit int64) {
	if os.Getenv("GOMEMLIMIT")+os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	_ = pace.Every(ctx, time.Second, func() error {
		metrics.Read(samples)
		live := max(int64(samples[0].Value.Uint64()), 4<<20) // Go counts a smaller heap as this much
		scanned := int64(samples[1].Value.Uint64())          // what makes a collection costly
		debug.SetMemoryLimit(max(limit, live+max(live/4, scanned)+minGarbage))
		debug.SetGCPercent(int(max(100, 100*minGarbage/live)))
		return nil
	})
}
