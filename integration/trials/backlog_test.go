//go:build linux

package trials

import (
	"fmt"
	"math"
	"syscall"
	"testing"
	"time"

	"github.com/braid/braid/integration/internal/kafkatest"
)

// The freeze is far longer than the quiet bound, so it would pass for silence if a backlog could be quiet.
func TestABacklogWithAFrozenInstance(t *testing.T) {
	const freeze, tick = 30 * time.Second, 50 * time.Millisecond
	for name, sessionTimeout := range map[string]string{"its tasks move": "10s", "it keeps its tasks": "60s"} {
		t.Run(name, func(t *testing.T) {
			j := ofEditedExample(t, "unpaid", shopTopics, "quiet: 1m", "quiet: 3s")
			s := shop{opening: time.Now().Add(-25 * time.Hour), tick: tick, ticks: int(24 * time.Hour / tick)}
			<-j.feed(s.ticks, math.MaxInt32, s.records)

			began := time.Now()
			awake, frozen := j.start("--session-timeout", sessionTimeout), j.start("--session-timeout", sessionTimeout)
			done := j.awaitRead("orders", 0.25)
			tasks := frozen.metrics()["braid_tasks"]
			frozen.Signal(syscall.SIGSTOP)
			if done > 0.75 || tasks == 0 {
				t.Fatalf("the freeze missed the replay: %.0f%% was read, and the instance had %.0f tasks", 100*done, tasks)
			}
			time.Sleep(freeze)
			t.Logf("an instance with %.0f tasks froze at %.0f%% of %d orders, and thawed at %.0f%%", tasks, 100*done, s.ticks, 100*j.shareRead("orders"))
			frozen.Signal(syscall.SIGCONT)

			j.awaitRead("orders", 1)
			j.awaitRead("payments", 1)
			t.Logf("the replay took %v, at a load of %s", time.Since(began).Round(time.Second), loadAverage(t))
			frozen.Stop()
			awake.Stop()
			s.drainAndCheck(awake)
		})
	}
}

// awaitRead waits until the job has read a share of an input, for as long as it gets further.
func (j *trial) awaitRead(topic string, share float64) (read float64) {
	j.t.Helper()
	for read < share {
		before := read
		kafkatest.Eventually(j.t, func() error {
			time.Sleep(200 * time.Millisecond) // asking is costly
			if read = j.shareRead(topic); read <= before {
				return fmt.Errorf("the job is stuck at %.1f%% of %s", 100*read, topic)
			}
			return nil
		})
	}
	return read
}

// shareRead returns how much of an input the job has committed, from 0 to 1.
func (j *trial) shareRead(topic string) float64 {
	topic = j.prefix + topic
	_, ends := j.kafka.Bounds(j.t, topic)
	admin := j.kafka.Admin(j.t)
	defer admin.Close()
	committed, _ := admin.FetchOffsets(j.t.Context(), j.id) // a group that does not exist yet has read nothing
	var read, total int64
	for p, end := range ends {
		read, total = read+max(0, committed[topic][p].At), total+end.Offset
	}
	return float64(read) / float64(total)
}
