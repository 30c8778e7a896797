package simulation

import (
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/braid/braid/integration/simulation/testbed"
)

// strike does one thing to the job. It leaves at least one instance alive.
func (h *history) strike() {
	pick(h.fate, h.crash, h.crash, h.crash, h.freeze, h.freeze, h.deafen, h.stop, h.stop, h.join, h.lose, h.lose, h.refuse, h.refuse, h.move)(
		pick(h.fate, h.alive...))
}

// moment favours the steps of a transaction.
func (h *history) moment() testbed.Moment {
	key := pick(h.fate, kmsg.Produce, kmsg.Produce, kmsg.Produce, kmsg.TxnOffsetCommit, kmsg.TxnOffsetCommit, kmsg.TxnOffsetCommit,
		kmsg.EndTxn, kmsg.EndTxn, kmsg.Fetch, kmsg.JoinGroup, kmsg.SyncGroup, kmsg.OffsetFetch, kmsg.ListOffsets, kmsg.InitProducerID)
	return testbed.Moment{Key: key, After: h.fate.IntN(2) == 0}
}

// ambush acts at a random moment of an instance's, or soon if that does not come.
func (h *history) ambush(in *testbed.Instance, what string, act func()) {
	moment := h.moment()
	select {
	case <-in.At(moment, func() bool { act(); return false }):
		h.tell("%s %s %v", nameOf(in), what, moment)
	case <-time.After(timeout / 15):
		in.At(moment, func() bool { return false })
		act()
		h.tell("%s %s", nameOf(in), what)
	}
}

// evict mostly saves the wait for the session to time out. A transaction can then outlast its owner's membership,
// as it can on Kafka, which ends stale transactions late.
func (h *history) evict(in *testbed.Instance) {
	if h.fate.IntN(8) > 0 {
		h.tell("%s is evicted", nameOf(in))
		h.cluster.Evict(jobID, in.Status().Instance)
	}
}

func (h *history) remove(in *testbed.Instance) {
	h.alive = slices.DeleteFunc(h.alive, func(other *testbed.Instance) bool { return other == in })
}

func (h *history) crash(in *testbed.Instance) {
	h.ambush(in, "crashes", in.Cut)
	h.remove(in)
	if again := in.Settings; h.fate.IntN(2) == 0 {
		again.StateDir = h.newDir()
		in.Kill(again.StateDir)
		h.start(again)
		return
	}
	in.Kill("")
	h.replace(in)
}

// replace goes on without an instance's disk.
func (h *history) replace(in *testbed.Instance) {
	next := h.newcomer()
	if in.Settings.Instance != "" && h.fate.IntN(2) == 0 {
		next.Instance = in.Settings.Instance
		h.start(next)
		return
	}
	if h.evict(in); len(h.alive) == 0 || h.fate.IntN(2) == 0 {
		h.start(next)
	}
}

func (h *history) stop(in *testbed.Instance) {
	h.tell("%s stops", nameOf(in))
	in.Stop()
	h.await(in)
	if h.remove(in); h.fate.IntN(2) == 0 {
		h.start(in.Settings)
	} else {
		h.replace(in)
	}
}

func (h *history) join(*testbed.Instance) {
	if len(h.alive) < 4 {
		h.start(h.newcomer())
	}
}

func (h *history) outage() time.Duration {
	return between(h.fate, pick(h.fate, timeout/5, timeout/5, timeout/5, timeout/5, timeout/5, timeout/2, 3*timeout/2))
}

// freeze makes a zombie: an instance that wakes up to find its tasks gone.
func (h *history) freeze(in *testbed.Instance) {
	d := h.outage()
	h.ambush(in, "freezes for "+d.String(), func() { in.Freeze(d) })
	if h.evict(in); len(h.alive) == 1 {
		h.join(in)
	}
}

// deafen makes a zombie that is wide awake: it goes on working, as no heartbeat tells it to stop.
func (h *history) deafen(in *testbed.Instance) {
	d := h.outage()
	h.tell("%s loses its heartbeats for %v", nameOf(in), d)
	in.Lose(kmsg.Heartbeat, d)
	if h.evict(in); len(h.alive) == 1 {
		h.join(in)
	}
}

func (h *history) lose(in *testbed.Instance) {
	for range 1 + h.fate.IntN(3) {
		moment := h.moment()
		h.tell("%s will lose its connection %v", nameOf(in), moment)
		in.At(moment, func() bool { return true })
	}
}

// refusals has what brokers answer when they are in trouble.
var refusals = []struct {
	key    kmsg.Key
	errors []*kerr.Error
}{
	{kmsg.Produce, []*kerr.Error{kerr.RequestTimedOut, kerr.NotEnoughReplicasAfterAppend, kerr.NotLeaderForPartition, kerr.ConcurrentTransactions, kerr.UnknownServerError}},
	{kmsg.AddPartitionsToTxn, []*kerr.Error{kerr.ConcurrentTransactions, kerr.CoordinatorLoadInProgress}},
	{kmsg.TxnOffsetCommit, []*kerr.Error{kerr.ConcurrentTransactions, kerr.RequestTimedOut, kerr.NotCoordinator, kerr.RebalanceInProgress, kerr.UnknownServerError}},
	{kmsg.EndTxn, []*kerr.Error{kerr.ConcurrentTransactions, kerr.CoordinatorNotAvailable, kerr.UnknownServerError}},
	{kmsg.InitProducerID, []*kerr.Error{kerr.ConcurrentTransactions, kerr.CoordinatorLoadInProgress}},
	{kmsg.Heartbeat, []*kerr.Error{kerr.NotCoordinator, kerr.RebalanceInProgress, kerr.UnknownMemberID}},
	{kmsg.SyncGroup, []*kerr.Error{kerr.NotCoordinator, kerr.RebalanceInProgress}},
	{kmsg.OffsetFetch, []*kerr.Error{kerr.UnstableOffsetCommit, kerr.CoordinatorLoadInProgress}},
	{kmsg.ListOffsets, []*kerr.Error{kerr.OffsetNotAvailable, kerr.NotLeaderForPartition}},
	{kmsg.Fetch, []*kerr.Error{kerr.NotLeaderForPartition, kerr.UnknownLeaderEpoch, kerr.OffsetOutOfRange}},
}

func (h *history) refuse(*testbed.Instance) {
	refusal := pick(h.fate, refusals...)
	fault := kfake.Fault{
		Keys: []kmsg.Key{refusal.key}, Err: pick(h.fate, refusal.errors...), Count: 1 + h.fate.IntN(4),
		Partitions: pick(h.fate, nil, nil, []int32{0}), When: isTheJobs,
	}
	h.tell("%s is refused %d times: %s", refusal.key.Name(), fault.Count, fault.Err.Message)
	h.cluster.Fault(fault)
}

// isTheJobs spares the history's own reads and writes.
func isTheJobs(req kmsg.Request) bool {
	switch req := req.(type) {
	case *kmsg.FetchRequest:
		return req.MinBytes > 0
	case *kmsg.ProduceRequest:
		return req.TransactionID != nil && strings.HasPrefix(*req.TransactionID, jobID)
	case *kmsg.InitProducerIDRequest:
		return req.TransactionalID != nil && strings.HasPrefix(*req.TransactionalID, jobID)
	case *kmsg.EndTxnRequest:
		return strings.HasPrefix(req.TransactionalID, jobID)
	}
	return true
}

func (h *history) move(*testbed.Instance) {
	h.tell("leaders and coordinators move")
	h.cluster.ShufflePartitionLeaders()
	h.cluster.RehashCoordinators()
}
