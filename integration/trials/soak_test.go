//go:build linux

package trials

import (
	"testing"
	"time"
)

// One instance runs for half an hour. The other restarts each minute, by turns killed and stopped.
func TestSoak(t *testing.T) {
	const (
		minutes   = 30
		perSecond = 264 // orders, which with their payments are 500 records
		speed     = 20  // of event time against the clock
	)
	j := ofExample(t, "unpaid", shopTopics...)
	s := shop{opening: time.Now().Add(-speed * minutes * time.Minute), tick: speed * time.Second / perSecond, ticks: minutes * 60 * perSecond}
	steady, restless := j.start(), j.start()
	fed := j.feed(s.ticks, perSecond, s.records)

	var steadyUsage, restlessUsage usage
	every := time.NewTicker(10 * time.Second)
	for minute := range minutes {
		for range 6 {
			<-every.C
			steadyUsage.sample(steady)
			restlessUsage.sample(restless)
		}
		t.Logf("minute %d: steady %.1f, restarted %.1f, load %s", minute+1, steadyUsage.latest(), restlessUsage.latest(), loadAverage(t))
		if minute%2 == 0 {
			restless.Kill()
		} else {
			restless.Stop()
		}
		restless.spawn()
	}
	<-fed
	restless.awaitReady()
	restless.Stop()
	steady.Stop()
	s.drainAndCheck(steady)
	steadyUsage.expectLevel(t, "the steady instance")
	restlessUsage.expectLevel(t, "the restarted instance")
}
