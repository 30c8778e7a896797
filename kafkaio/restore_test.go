package kafkaio_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/braid/braid/integration/simulation/testbed"
	"github.com/braid/braid/kafkaio"
)

// ranOnce returns the state directory of a run over some input.
func (b *bed) ranOnce() string {
	b.Helper()
	b.feed(24)
	return b.runToEnd("").Settings.StateDir
}

func TestARestartWithItsDiskRestoresNoState(t *testing.T) {
	run(t, func(b *bed) {
		dir := b.ranOnce()
		for p := range int32(partitions) { // all but the last marker, so only the disk has the counts
			testbed.Check(b.DeleteRecords(changelog, p, b.PartitionInfo(changelog, p).HighWatermark-1))
		}
		b.feed(24)
		b.runToEnd(dir)
		b.exact()
	})
}

func TestADiskThatMissedATombstoneIsRebuilt(t *testing.T) {
	run(t, func(b *bed) {
		b.Write(input("a")...)
		dir := b.runToEnd("").Settings.StateDir
		b.Write(input("forget")...)
		b.runToEnd("")
		b.Compact()
		time.Sleep(25 * time.Hour) // past delete.retention.ms
		b.Compact()
		if left := b.Read(changelog); len(left) > 0 {
			b.Fatalf("compaction left %d records", len(left))
		}
		b.Write(input("b")...)
		b.runToEnd(dir)
		b.holds("out", "a#1", "b#1")
	})
}

func TestADamagedDiskIsRebuilt(t *testing.T) {
	for name, c := range map[string]struct {
		files  string
		damage func(path string) error
	}{
		"a table overwritten": {"*.sst", func(path string) error {
			return os.WriteFile(path, make([]byte, len(testbed.Must(os.ReadFile(path)))), 0o600)
		}},
		"a table deleted":       {"*.sst", os.Remove},
		"a table cut short":     {"*.sst", func(path string) error { return os.Truncate(path, 20) }},
		"a flipped bit":         {"*.sst", flipBit},
		"a manifest of rubbish": {"MANIFEST-*", func(path string) error { return os.WriteFile(path, []byte("rubbish, and enough of it"), 0o600) }},
		"a manifest deleted":    {"MANIFEST-*", os.Remove},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(b *bed) {
				dir := b.ranOnce()
				files := testbed.Must(filepath.Glob(filepath.Join(dir, "*", c.files)))
				if len(files) == 0 {
					b.Fatal("there is no file to damage")
				}
				for _, file := range files {
					testbed.Check(c.damage(file))
				}
				b.feed(24)
				b.runToEnd(dir)
				b.exact()
			})
		})
	}
}

func flipBit(path string) error {
	data := testbed.Must(os.ReadFile(path))
	data[40] ^= 1
	return os.WriteFile(path, data, 0o600)
}

func TestAnotherJobsDiskIsNotBelieved(t *testing.T) {
	foreign := t.TempDir()
	run(t, func(b *bed) {
		b.feed(60)
		b.runToEnd(foreign)
	})
	run(t, func(b *bed) {
		b.ranOnce()
		b.feed(24)
		b.runToEnd(foreign)
		b.exact()
	})
}

func TestARestoreWaitsOutAnOpenTransaction(t *testing.T) {
	runOnBothProtocols(t, func(b *bed) {
		first := b.underWay(kafkaio.Settings{})
		var strays []*kgo.Record
		for p := range int32(partitions) {
			strays = append(strays, &kgo.Record{Topic: changelog, Partition: p, Key: []byte("stray"), Value: []byte("stray")})
		}
		end := b.Begin("zombie", strays...)
		b.feed(24) // its state commits beyond the last stable offset
		b.exact()
		b.stop(first)
		b.feed(24)
		second := b.start(kafkaio.Settings{})
		time.Sleep(2 * time.Second)
		status := second.Status()
		end(kgo.TryAbort)
		if len(status.Tasks) == 0 || status.Tasks[0].Phase != kafkaio.Restoring {
			b.Errorf("it should still have been restoring: %+v", status.Tasks)
		}
		b.exactAfterRestore()
	})
}

func TestACompactedChangelogRestores(t *testing.T) {
	run(t, func(b *bed) {
		b.ranOnce()
		b.ranOnce()
		before := len(b.Read(changelog))
		if b.Compact(); len(b.Read(changelog)) >= before {
			b.Fatal("nothing was compacted")
		}
		b.exactAfterRestore()
	})
}

func TestARunToTheEndWhateverTheInputEndsIn(t *testing.T) {
	for name, c := range map[string]struct {
		write func(*bed)
		want  []string
	}{
		"nothing":           {func(*bed) {}, nil},
		"a commit marker":   {func(b *bed) { b.Begin("w", input("a", "b")...)(kgo.TryCommit) }, []string{"a#1", "b#2"}},
		"only aborted data": {func(b *bed) { b.Begin("w", input("x")...)(kgo.TryAbort) }, nil},
		"aborted data": {func(b *bed) {
			b.Begin("w", input("x")...)(kgo.TryAbort)
			b.Begin("w", input("a")...)(kgo.TryCommit)
			b.Begin("w", input("y")...)(kgo.TryAbort)
		}, []string{"a#1"}},
		"an open transaction that commits": {func(b *bed) {
			end := b.Begin("w", input("a")...)
			b.Write(input("b")...)
			time.AfterFunc(3*time.Second, func() { end(kgo.TryCommit) })
		}, []string{"a#1", "b#2"}},
		"an open transaction that aborts": {func(b *bed) {
			end := b.Begin("w", input("x")...)
			b.Write(input("b")...)
			time.AfterFunc(3*time.Second, func() { end(kgo.TryAbort) })
		}, []string{"b#1"}},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(b *bed) {
				c.write(b)
				b.runToEnd("")
				b.holds("out", c.want...)
				b.runToEnd("")
				b.holds("out", c.want...)
			})
		})
	}
}

func TestLostDataStopsTheJob(t *testing.T) {
	recreate := func(topic string) func(*bed) {
		return func(b *bed) {
			testbed.Check(b.DeleteTopic(topic))
			testbed.Check(b.CreateTopic(topic, partitions, map[string]string{"cleanup.policy": "compact"}))
		}
	}
	for name, c := range map[string]struct {
		lose    func(*bed)
		words   []string
		running bool
	}{
		"a recreated input":               {recreate("in"), []string{"topic in ", "recreated"}, false},
		"an input recreated meanwhile":    {recreate("in"), []string{"topic in ", "recreated"}, true},
		"a recreated changelog":           {recreate(changelog), []string{changelog, "recreated"}, false},
		"a changelog recreated meanwhile": {recreate(changelog), []string{changelog, "recreated"}, true},
		"retention": {func(b *bed) {
			b.feed(24)
			testbed.Check(b.DeleteRecords("in", 1, 12))
		}, []string{"topic in, partition 1", "retention"}, false},
		"expired offsets": {func(b *bed) {
			testbed.Must(kadm.NewClient(b.Client).DeleteGroup(b.Context(), "job"))
		}, []string{"job has no offset", "expired"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(b *bed) {
				in := b.underWay(kafkaio.Settings{})
				if c.running {
					c.lose(b)
				} else {
					b.stop(in)
					c.lose(b)
					in = b.start(in.Settings)
				}
				b.exits(in, c.words...)
			})
		})
	}
}
