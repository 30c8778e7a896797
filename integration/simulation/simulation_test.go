package simulation

import (
	"flag"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

var (
	histories = flag.Uint64("histories", 200, "how many seeds to run")
	firstSeed = flag.Uint64("seed", 0, "the first seed (default random)")
	repeat    = flag.Uint64("repeat", 1, "how many times to run each seed")
)

func TestHistoriesGiveTheModelsOutput(t *testing.T) {
	first := *firstSeed
	if first == 0 {
		first = 1 + rand.Uint64N(1e12)
	}
	t.Logf("seeds from %d", first)
	defer debug.SetGCPercent(debug.SetGCPercent(800))
	var started, passed atomic.Uint64
	defer func() { t.Logf("%d histories passed", passed.Load()) }()
	// One bubble for all, since Pebble's pools would carry channels from one to another.
	synctest.Test(t, func(t *testing.T) {
		var runners sync.WaitGroup
		for range 2 * runtime.GOMAXPROCS(0) {
			runners.Go(func() {
				for n := started.Add(1) - 1; n < *histories**repeat && !t.Failed(); n = started.Add(1) - 1 {
					seed, alone := first + n / *repeat, *histories == 1
					story, err := runHistory(seed, alone)
					if err != nil {
						t.Errorf("-seed %d -histories 1 fails:\n%s%v", seed, story, err)
						return
					}
					if passed.Add(1); alone && *repeat == 1 {
						t.Log(story)
					}
				}
			})
		}
		runners.Wait()
		time.Sleep(patience) // for what is still frozen, as a bubble must end empty
	})
}
