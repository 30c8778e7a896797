package cli

import (
	"cmp"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/braid/braid/kafkaio"
)

// tuneMemory sets up the garbage collector and returns the bytes of state to keep in memory.
// Asked is the user's figure for that, or 0.
func tuneMemory(asked int) int {
	if os.Getenv("GOGC") == "" {
		pacing.Do(func() { go paceCollector() })
	}
	limit, err := memlimit.FromCgroup()
	if err != nil { // there is no container, or it has no limit
		return cmp.Or(asked, kafkaio.DefaultMemory)
	}
	_, _ = memlimit.Set() // 90% of the limit, unless GOMEMLIMIT is set; on an error Go's default stays
	return cmp.Or(asked, int(min(kafkaio.DefaultMemory, limit/4)))
}

var pacing sync.Once

// paceCollector lets garbage reach half the live heap, or 64 MiB if that is more. Go's default would
// double the memory of a full state cache, and collect a small heap far too often.
func paceCollector() {
	const headroom = 64 << 20
	live, current := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, 100
	for range time.Tick(500 * time.Millisecond) {
		metrics.Read(live)
		if percent := int(min(max(100*headroom/max(live[0].Value.Uint64(), 1), 50), 200)); percent != current {
			debug.SetGCPercent(percent)
			current = percent
		}
	}
}
