package env

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// usualBudget, with the program itself and SQLite's memory, keeps a load within 128 MiB.
const usualBudget = 50 << 20

// TuneCollector has Go fill a budget of memory before it collects, unless the user has said otherwise.
// The budget grows with what is in use, since one that is nearly spent would have Go do little but collect.
func TuneCollector() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(usualBudget)
	go func() {
		inUse := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
		for range time.Tick(20 * time.Millisecond) {
			metrics.Read(inUse)
			heap, stacks := inUse[0].Value.Uint64(), inUse[1].Value.Uint64()
			debug.SetMemoryLimit(max(usualBudget, int64(2*heap+4*stacks))) //nolint:gosec // Sizes of memory fit.
		}
	}()
}
