//go:build unix

package integration

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/integration/internal/kafkatest"
	tp "github.com/braid/braid/topology"
)

// The ledger is a job whose output shows any lost, repeated or reordered record, and any wrong state.
// Each account's entries are numbered from 1, and the job writes each with its own count of them.
type (
	entry struct {
		Account string
		Number  int
	}
	counted struct{ Number, Count int }
)

const accounts, ledgerPartitions = 32, 4

// A variant is a version of the ledger job, and the way that an instance of it runs.
type variant struct {
	ID string
	// PanicAt is an entry that the job panics on. Reject is an account whose entries it rejects.
	PanicAt entry
	Reject  string
	// Faulty, if set, runs the job with no command line.
	Faulty *faulty
}

func (v variant) build(g *tp.Graph) {
	entries := tp.Source(g, v.ID+".entries", codecs.CSV[entry]())
	byAccount := tp.KeyBy(entries, func(e entry) string { return e.Account })
	tp.KeyedProcess(byAccount, "balance", func(op *tp.KeyedOp[string, counted]) func(entry) error {
		count := tp.Value[int](op, "count")
		return func(e entry) error {
			if e.Account == v.Reject {
				return tp.Rejectf("the account is closed")
			}
			n, _ := count.Get()
			count.Set(n + 1)
			op.Emit(counted{e.Number, n + 1})
			if e == v.PanicAt {
				panic("out of its depth")
			}
			return nil
		}
	}).Sink(v.ID+".counts", codecs.CSV[counted]())
}

// A ledger feeds and judges one ledger job. Its program is this test binary.
type ledger struct {
	*job
	input, output string
	// rounds is the number of entries that each account has been sent.
	rounds atomic.Int64
	// partitions is how many of the input's partitions are fed.
	partitions int
}

func newLedger(t *testing.T, kafka *kafkatest.Cluster) *ledger {
	program, err := os.Executable()
	must(t, err)
	id := newID("ledger")
	l := &ledger{
		job:   &job{t: t, kafka: kafka, id: id, dir: t.TempDir(), program: program},
		input: id + ".entries", output: id + ".counts", partitions: ledgerPartitions,
	}
	l.edit(variant{})
	kafka.Create(t, ledgerPartitions, l.input, l.output)
	return l
}

// edit sets the variant that the next runs use.
func (l *ledger) edit(v variant) {
	v.ID = l.id
	spec, err := json.Marshal(v)
	must(l.t, err)
	l.env = []string{instanceVariable + "=" + string(spec)}
}

var manualPartitions = kgo.RecordPartitioner(kgo.ManualPartitioner())

// round returns the next entry of each account. Most are not at their key's owner, so they are shuffled.
func (l *ledger) round() (records []*kgo.Record) {
	number := l.rounds.Add(1)
	for account := range accounts {
		r := keyed(l.input, strconv.Itoa(account), fmt.Sprintf("%d,%d", account, number))
		r.Partition = int32(account % l.partitions)
		records = append(records, r)
	}
	return records
}

func (l *ledger) feed(rounds int) {
	l.t.Helper()
	var records []*kgo.Record
	for range rounds {
		records = append(records, l.round()...)
	}
	l.kafka.WriteWith(l.t, records, manualPartitions)
}

// feedSteadily feeds until stop is called, which waits for the broker to have it all.
func (l *ledger) feedSteadily() (stop func()) {
	producer := l.kafka.Client(l.t, manualPartitions)
	ctx, cancel := context.WithCancel(l.t.Context())
	var feeder sync.WaitGroup
	feeder.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			if err := producer.ProduceSync(l.t.Context(), l.round()...).FirstErr(); err != nil && l.t.Context().Err() == nil {
				l.t.Errorf("feeding: %v", err)
				return
			}
		}
	})
	return func() {
		cancel()
		feeder.Wait()
	}
}

func (l *ledger) inTransaction() bool {
	l.t.Helper()
	open, err := l.kafka.Admin(l.t).ListTransactions(l.t.Context(), nil, []string{"Ongoing"})
	must(l.t, err)
	return slices.ContainsFunc(open.TransactionalIDs(), func(id string) bool { return strings.HasPrefix(id, l.id) })
}

func (l *ledger) changelog() string { return l.id + "-balance-changelog" }

// awaitOutput waits until the job has committed as many records as it has been sent by now.
func (l *ledger) awaitOutput() {
	l.t.Helper()
	l.kafka.Await(l.t, l.output, int(l.rounds.Load())*accounts)
}

// awaitMoreOutput waits, while the feed is steady, for output of entries that are not yet sent.
func (l *ledger) awaitMoreOutput() {
	l.t.Helper()
	l.kafka.Await(l.t, l.output, int(l.rounds.Load()+10)*accounts)
}

// verify checks that each entry had its effect once, and in order.
func (l *ledger) verify() {
	l.t.Helper()
	counts := map[string]int64{}
	l.kafka.Scan(l.t, l.output, func(r *kgo.Record) {
		counts[string(r.Key)]++
		if want := fmt.Sprintf("%d,%[1]d", counts[string(r.Key)]); string(r.Value) != want {
			l.t.Fatalf("account %s has the entry and count %s at offset %d, want %s", r.Key, r.Value, r.Offset, want)
		}
	})
	for account := range accounts {
		if got, want := counts[strconv.Itoa(account)], l.rounds.Load(); got != want {
			l.t.Fatalf("account %d has %d of its %d entries", account, got, want)
		}
	}
}

// verifyWithChangelog is verify after one more round on an empty disk, which shows that the changelog is right too.
func (l *ledger) verifyWithChangelog() {
	l.t.Helper()
	l.feed(1)
	l.edit(variant{})
	l.loseDisk()
	l.runToEnd()
	l.verify()
}
