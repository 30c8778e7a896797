package kafkaio

import "time"

// A pace is how often the periodic things happen. All follow a short session timeout, so that
// one setting speeds up a test.
type pace struct {
	commit, fetch, mark, heartbeat, watch, checkpoint time.Duration
}

func paceOf(sessionTimeout time.Duration) pace {
	d := min(sessionTimeout, 10*time.Second)
	return pace{commit: d / 1000, fetch: d / 100, mark: d / 50, heartbeat: d / 20, watch: d / 2, checkpoint: d}
}

// markAmong is the time between a task's marks. Every instance reads all marks, so a large job writes
// no more in a second than one of 250 tasks does.
func (p pace) markAmong(tasks int) time.Duration { return max(p.mark, p.mark*time.Duration(tasks)/250) }

// afterCommit is the rest after a transaction. One that begins before the last one's markers are written
// is held up for longer; half the last one's time is a guess at that. Brokers also pay for each partition
// that it has, and an instance that shuffles may write to one for every task of the job.
func (p pace) afterCommit(took time.Duration, partitions int) time.Duration {
	const fewest = 15
	return max(min(took/2, p.commit*2/5), p.commit*time.Duration(max(partitions, fewest))/50-took)
}
