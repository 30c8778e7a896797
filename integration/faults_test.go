//go:build unix

package integration

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/braid/braid/integration/internal/kafkatest"
	"github.com/braid/braid/kafkaio"
)

// commitPoints are after the records, after the offsets, and after the commit but before the disk.
var commitPoints = []string{"Produce", "TxnOffsetCommit", "EndTxn"}

const shortTimeout = 3 * time.Second

func onBothProtocols(t *testing.T, test func(t *testing.T, protocol int)) {
	t.Parallel()
	for _, protocol := range []int{1, 2} {
		t.Run(fmt.Sprint("protocol-", protocol), func(t *testing.T) {
			t.Parallel()
			test(t, protocol)
		})
	}
}

func TestKillAtEachPointOfACommit(t *testing.T) {
	onBothProtocols(t, func(t *testing.T, protocol int) {
		l := newLedger(t, kafkatest.Shared(t))
		stopFeeding := l.feedSteadily()
		for _, keepsDisk := range []bool{true, false} {
			for _, point := range commitPoints {
				l.spawn(faulty{Protocol: protocol, Timeout: shortTimeout, FreezeAfter: point}).Kill()
				if !keepsDisk {
					l.loseDisk()
				}
			}
		}
		last := l.spawn(faulty{Protocol: protocol, Timeout: shortTimeout})
		l.awaitMoreOutput()
		last.Stop()
		stopFeeding()
		l.verifyWithChangelog()
	})
}

// A frozen instance loses its tasks, wakes with work in hand, and must commit none of it.
func TestAZombieIsFencedAndThenRejoins(t *testing.T) {
	onBothProtocols(t, func(t *testing.T, protocol int) {
		l := newLedger(t, kafkatest.Shared(t))
		stopFeeding := l.feedSteadily()
		// In a transaction, its timeout ends the zombie's work. Between two, only the group's generation does.
		for _, point := range append([]string{betweenCommits}, commitPoints...) {
			zombie := l.spawn(faulty{Protocol: protocol, Timeout: shortTimeout, FreezeAfter: point})
			l.loseDisk()
			successor := l.spawn(faulty{Protocol: protocol, Timeout: shortTimeout})
			l.awaitMoreOutput()
			zombie.Signal(syscall.SIGCONT)
			l.awaitMoreOutput()
			successor.Stop()
			l.awaitMoreOutput() // from the zombie, whose disk is now stale
			zombie.Stop()
		}
		stopFeeding()
		l.verifyWithChangelog()
	})
}

func TestInstancesJoinAndLeaveUnderLoadWithNoAbort(t *testing.T) {
	t.Parallel()
	l := newLedger(t, kafkatest.Shared(t))
	join := func() (leave func()) {
		var log kafkatest.Log
		service, err := newService(variant{ID: l.id}.build, kafkaio.Settings{Brokers: l.kafka.Brokers, ID: l.id, StateDir: t.TempDir()}, zerolog.New(&log))
		must(t, err)
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error, 1)
		go func() { ended <- service.Run(ctx) }()
		kafkatest.Eventually(t, func() error {
			if status := service.Status(); len(status.Tasks) == 0 || status.Commits == 0 {
				return fmt.Errorf("the instance has no work:\n%s", &log)
			}
			return nil
		})
		return func() {
			l.awaitMoreOutput()
			cancel()
			if err, aborts := <-ended, service.Status().Aborts; err != nil || aborts > 0 {
				t.Errorf("an instance ended with %v after %d aborts:\n%s", err, aborts, &log)
			}
		}
	}
	stopFeeding := l.feedSteadily()
	first, second, third := join(), join(), join()
	first()
	fourth := join()
	third()
	second()
	fourth()
	stopFeeding()
	l.verifyWithChangelog()
}

// inMidTransaction starts a ledger on each protocol, and runs the fault while both have a transaction open.
// They then go on, and must catch up before the fault is mended.
func inMidTransaction(t *testing.T, ledgers [2]*ledger, fault func() (mend func())) {
	var instances []*kafkatest.Process
	for i, l := range ledgers {
		kafkatest.Eventually(t, func() error {
			// The timeout keeps the first transaction open until the second is.
			p := l.spawn(faulty{Protocol: i + 1, Timeout: 20 * time.Second, FreezeAfter: "Produce"})
			if !l.inTransaction() { // the answer was to try again, as the last one's markers were not yet written
				p.Kill()
				return errors.New("the instance froze with no transaction open")
			}
			instances = append(instances, p)
			return nil
		})
	}
	mend, began := fault(), time.Now()
	for _, p := range instances {
		p.Signal(syscall.SIGCONT)
	}
	for _, l := range ledgers {
		l.awaitMoreOutput()
	}
	t.Log("caught up after", time.Since(began).Round(time.Second))
	mend()
	for _, p := range instances {
		p.Stop()
	}
}

func underBrokerFaults(t *testing.T, kafka *kafkatest.Cluster, faults ...func() (mend func())) {
	ledgers := [2]*ledger{newLedger(t, kafka), newLedger(t, kafka)}
	stops := [2]func(){ledgers[0].feedSteadily(), ledgers[1].feedSteadily()}
	for _, fault := range faults {
		inMidTransaction(t, ledgers, fault)
	}
	for i, l := range ledgers {
		stops[i]()
		l.verifyWithChangelog()
	}
}

func TestTheOnlyBrokerRestartsInMidTransaction(t *testing.T) {
	kafka := kafkatest.Start(t, kafkatest.Spec{Nodes: 1})
	underBrokerFaults(t, kafka, func() func() {
		kafka.Nodes[0].Kill(t)
		kafka.Nodes[0].Restart(t)
		return func() {}
	})
}

// Each broker leads some of the partitions and coordinates some of the groups and transactions.
// The faults come in turn, as a cluster of three has no quorum with two gone.
func TestOfThreeBrokersOneIsKilledAndOnePausedInMidTransaction(t *testing.T) {
	kafka := kafkatest.Start(t, kafkatest.Spec{Nodes: 3, Properties: []string{"request.timeout.ms=5000"}})
	underBrokerFaults(t, kafka, func() func() {
		kafka.Nodes[0].Kill(t)
		return func() {
			kafka.Nodes[0].Restart(t)
			kafka.AwaitReplicas(t)
		}
	}, func() func() {
		return kafka.Nodes[1].Pause(t)
	})
}
