//go:build unix

package integration

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/braid/braid/integration/internal/kafkatest"
)

var usersTopics = []string{"users-comma", "users-underscore", "users"}

func TestFromPlacesANewJobOnly(t *testing.T) {
	inBothForms(t, "users", usersTopics, func(t *testing.T, j *job) {
		noon := time.Now().Add(-time.Hour).Truncate(time.Second)
		j.kafka.Create(t, 2, "users-comma", "users-underscore")
		j.kafka.Write(t, at(noon.Add(-time.Millisecond), keyed("users-comma", "k", "before")), at(noon, keyed("users-comma", "k", "at")),
			at(noon.Add(-time.Minute), keyed("users-underscore", "k", "all-before")))
		j.runToEnd("--from", noon.Format(time.RFC3339))
		j.expect("users", "at")

		j.id = newID("users")
		j.loseDisk()
		j.runToEnd("--from", "latest")
		j.expect("users", "at")
		// The job is no longer new, though it has processed nothing, so it must not skip this.
		j.kafka.Write(t, keyed("users-comma", "k", "while-down"))
		j.runToEnd("--from", "latest")
		j.expect("users", "at", "while-down")
	})
}

func TestSIGTERMCommitsAndLeavesTheGroup(t *testing.T) {
	t.Parallel()
	l := newLedger(t, kafkatest.Shared(t))
	stopFeeding := l.feedSteadily()
	p := l.start("run")
	l.awaitMoreOutput()
	p.Stop()
	stopFeeding()

	groups, err := l.kafka.Admin(t).DescribeGroups(t.Context(), l.id)
	must(t, err, groups.Error())
	if members := groups[l.id].Members; len(members) > 0 {
		t.Errorf("the group still has %d members", len(members))
	}
	if l.inTransaction() {
		t.Error("a transaction is still open")
	}
	l.verifyWithChangelog()
}

func TestUntilEndTakesOnlyCommittedInput(t *testing.T) {
	t.Parallel()
	l := newLedger(t, kafkatest.Shared(t))
	l.runToEnd() // on empty partitions
	producer := l.kafka.Client(t, manualPartitions, kgo.TransactionalID(newID("upstream")))
	transact := func(end kgo.TransactionEndTry) {
		must(t, producer.BeginTransaction())
		must(t, producer.ProduceSync(t.Context(), l.round()...).FirstErr(), producer.EndTransaction(t.Context(), end))
		if end == kgo.TryAbort {
			l.rounds.Add(-1)
		}
	}
	for _, last := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort} {
		transact(kgo.TryAbort)
		transact(kgo.TryCommit)
		transact(last)
		l.runToEnd()
		l.verify()
	}
}

func TestEveryCompressionInAndOut(t *testing.T) {
	t.Parallel()
	j := newExample(t, kafkatest.Shared(t), "users", "go")
	j.kafka.Claim(t, usersTopics...)
	j.kafka.Create(t, 1, usersTopics...)
	// In the order of their numbers in a batch's attributes.
	names := []string{"none", "gzip", "snappy", "lz4", "zstd"}
	inputs := []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()}
	var want []string
	for _, out := range names {
		for in, codec := range inputs {
			var values []string
			for i := range 200 {
				value := fmt.Sprintf("%s,%s,%d,%s", out, names[in], i, strings.Repeat("padding", 50))
				values, want = append(values, value), append(want, strings.ReplaceAll(value, ",", "-"))
			}
			j.kafka.WriteWith(t, kafkatest.Records("users-comma", values...), kgo.ProducerBatchCompression(codec))
		}
		j.runToEnd("--compression", out)
	}
	for _, r := range j.kafka.Read(t, "users") {
		if got := names[r.Attrs.CompressionType()]; !strings.HasPrefix(string(r.Value), got+"-") {
			t.Fatalf("%.20s is compressed with %s", r.Value, got)
		}
	}
	j.expect("users", want...)
	if len(j.kafka.Nodes) == 0 {
		t.Log("Java's consumer is not tried, as it runs in the broker's container")
		return
	}
	same(t, "what Java's consumer read", j.kafka.Nodes[0].Consume(t, "users", len(want)), want)
}

func TestAddedPartitionsArePickedUpAndKeysStayRight(t *testing.T) {
	t.Parallel()
	l := newLedger(t, kafkatest.Shared(t))
	l.feed(10)
	p := l.start("run")
	l.awaitOutput()
	grow := func(partitions int) {
		grown, err := l.kafka.Admin(t).UpdatePartitions(t.Context(), partitions, l.input)
		must(t, err, grown.Error())
		kafkatest.Eventually(t, func() error {
			if _, ends := l.kafka.Bounds(t, l.input); len(ends) < partitions {
				return fmt.Errorf("the topic has %d partitions", len(ends))
			}
			return nil
		})
		l.partitions = partitions
		l.feed(10)
	}
	grow(7)
	l.awaitOutput()
	p.Stop()
	grow(9) // while the job is down
	l.verifyWithChangelog()
}

func TestDeadLettersAreReplayedOnce(t *testing.T) {
	t.Parallel()
	l := newLedger(t, kafkatest.Shared(t))
	l.feed(5)
	l.edit(variant{Reject: "7"})
	l.runToEnd()
	mentions(t, l.do("dead-letters"), "5 dead letters waiting", "balance", "the account is closed")

	l.edit(variant{})
	for _, handed := range []string{"Handed 5 ", "Handed 0 "} {
		mentions(t, l.do("dead-letters", "--replay"), handed)
		l.runToEnd()
		l.verify()
	}
	mentions(t, l.do("dead-letters"), "0 dead letters waiting, 5 replayed")
	if n := len(l.kafka.Read(t, l.input)); n != 5*accounts {
		t.Errorf("other readers of the input now see %d records, not %d", n, 5*accounts)
	}
	l.verifyWithChangelog()
}

func TestResetAsksFirstAndStartsAfresh(t *testing.T) {
	t.Parallel()
	l := newLedger(t, kafkatest.Shared(t))
	l.feed(5)
	p := l.start("run")
	l.awaitOutput()
	mentions(t, l.start("reset", "--yes").Fails(), "running")
	p.Stop()
	mentions(t, l.start("reset").Fails(), l.changelog(), "nothing was deleted")
	l.verifyWithChangelog()

	// The old state is still on the disk, and must not be used.
	l.do("reset", "--yes")
	l.kafka.Delete(t, l.output)
	l.runToEnd()
	l.verify()

	l.do("reset", "--yes", "--from", "latest")
	l.kafka.Delete(t, l.output)
	l.rounds.Store(0)
	l.feed(3)
	l.runToEnd()
	l.verify()
}
