package kafkaio

import (
	"fmt"
	"slices"
	"time"

	"github.com/braid/braid/kafkaio/internal/cluster"
	"github.com/braid/braid/topology"
	"github.com/braid/braid/topology/progress"
)

// open finds out where the task stands, restores its state, and starts it.
func (w *worker) open() error {
	w.listFeeds()
	var partitions, committable []cluster.Partition
	for _, f := range w.feeds {
		if partitions = append(partitions, f.Partition); !f.broadcast {
			committable = append(committable, f.Partition)
		}
	}
	// This waits out the last owner's last commit. All of that then lies below the high watermarks
	// which the marks and changelogs are read up to.
	commits, err := w.cluster.Committed(w.running, w.settings.ID, committable...)
	if err != nil {
		return err
	}
	if err := w.follower.catchUp(w.running); err != nil {
		return err
	}
	earliest, err := w.cluster.Offsets(w.running, cluster.Start, partitions...)
	if err != nil {
		return err
	}
	latest := make([]int64, len(w.feeds))
	for i, f := range slices.Backward(w.feeds) { // inputs first, as a loss is best told of them
		if latest[i], err = w.resume(f, commits, earliest[f.Partition]); err != nil {
			return err
		}
	}
	if err := w.restore(); err != nil {
		return err
	}

	w.now = time.Now()
	w.schedule.eagerSince, w.outbox = w.now, newOutbox(w)
	w.task, err = w.plan.NewTask(w.calls, w.outbox, topology.TaskOptions{Index: w.index, Tasks: w.layout.tasks, Now: w.now.UnixMilli()})
	if err != nil {
		return err
	}
	for i, f := range w.feeds {
		if f.process == nil {
			f.intake = w.task.Intake(f.Topic, latest[i])
			f.process = f.intake.Process
		}
		if len(f.waitsFor) == 0 {
			w.startFeed(f)
		}
	}
	if err := w.task.Fit(w.stateBudget()); err != nil {
		return err
	}
	return w.announce()
}

// announce commits the task's first mark with its offsets. From then on, a mark without offsets
// means that they have expired.
func (w *worker) announce() error {
	if err := w.updateMark(true); err != nil {
		return err
	}
	w.schedule.markedAt = time.Time{}
	if err := w.deliver(); err != nil || !w.settings.UntilEnd {
		return err
	}
	// An earlier mark may be at the end already, though the offsets have been moved back since.
	if err := w.settle(); err != nil {
		return err
	}
	err := w.follower.catchUp(w.running)
	w.started.Store(err == nil)
	w.follower.bell.Ring()
	return err
}

// resume sets where a feed goes on from, and returns the greatest event time before that.
func (w *worker) resume(f *feed, commits map[cluster.Partition]cluster.Commit, earliest int64) (latest int64, err error) {
	marked, wasMarked := w.follower.marked(w.index, f.Partition)
	commit, committed := commits[f.Partition]
	switch starts := w.layout.meta.Topics[f.Topic].Start; {
	case committed:
		f.delivered, latest = commit.Offset, latestIn(commit.Metadata)
	case wasMarked && f.broadcast:
		f.delivered, latest = marked.Offset, marked.Latest
	case wasMarked:
		return 0, cluster.Fatalf("the job has read topic %s, partition %d, to about offset %d, but group %s has no offset for it: "+
			"it has expired or was deleted. Set the group's offsets with kafka-consumer-groups to go on from there. %s",
			f.Topic, f.Index, marked.Offset, w.settings.ID, resetAdvice)
	case f.shuffle && w.follower.hasRun(w.index, f.name):
		_, end, err := w.cluster.Bounds(w.running, f.Partition)
		if err == nil && end > earliest {
			err = cluster.Fatalf("group %s has lost its offset for topic %s, partition %d, whose records may or may not have been processed: "+
				"it has expired or was deleted. If the job was last stopped cleanly they were not, so set it to the earliest. %s",
				w.settings.ID, f.Topic, f.Index, resetAdvice)
		}
		f.delivered = earliest
		return progress.Start, err
	case int(f.Index) < len(starts):
		f.delivered, latest = starts[f.Index], progress.Start
	default:
		f.delivered, latest = earliest, progress.Start
	}
	if f.delivered < earliest {
		return 0, cluster.Fatalf("topic %s, partition %d, is to be read from offset %d, but retention or a deletion has removed all before %d. %s",
			f.Topic, f.Index, f.delivered, earliest, f.gapAdvice())
	}
	return latest, nil
}

// An offset's metadata holds its partition's greatest event time.
const offsetMetadataFormat = "braid 1 latest=%d"

func offsetMetadata(latest int64) string {
	if latest == progress.Start {
		return ""
	}
	return fmt.Sprintf(offsetMetadataFormat, latest)
}

// latestIn gives Start for an offset that a tool has set.
func latestIn(metadata string) (latest int64) {
	if _, err := fmt.Sscanf(metadata, offsetMetadataFormat, &latest); err != nil {
		return progress.Start
	}
	return latest
}
