package cli

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/brine-cm/brine/internal/pause"
)

// Go lets garbage grow to the size of all that is in use. A large master, whose memory is mostly
// idle connections, keeps it to this many bytes, or to this percentage if that is more.
const (
	maxGarbage        = 80 << 20
	minGarbagePercent = 17
)

// boundGarbage adjusts the collector until ctx ends, unless the operator has set it.
func boundGarbage(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	inUse := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	for current := 100; pause.For(ctx, time.Second); {
		metrics.Read(inUse)
		wanted := int(100 * maxGarbage / (1 + inUse[0].Value.Uint64() + inUse[1].Value.Uint64()))
		if wanted = min(100, max(minGarbagePercent, wanted)); wanted != current {
			current = wanted
			debug.SetGCPercent(current)
		}
	}
}

// relaxCollector trades memory for speed in a process that lives for one job.
func relaxCollector() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
}
