//go:build unix

package integration

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/braid/braid/integration/internal/kafkatest"
)

// Each loss returns the topic that the job must name.
var losses = map[string]func(*testing.T, *ledger) string{
	"expired offsets": func(t *testing.T, l *ledger) string {
		deleted, err := l.kafka.Admin(t).DeleteGroup(t.Context(), l.id)
		must(t, err, deleted.Err)
		return l.input
	},
	"recreated input": recreateInput,
	"recreated changelog": func(t *testing.T, l *ledger) string {
		changelog := l.changelog()
		l.kafka.Delete(t, changelog)
		l.kafka.CreateWith(t, ledgerPartitions, compacted, changelog)
		return changelog
	},
	"deleted changelog": func(t *testing.T, l *ledger) string {
		changelog := l.changelog()
		l.kafka.Delete(t, changelog)
		return changelog
	},
	"retention past the committed offset": func(t *testing.T, l *ledger) string {
		l.feed(5)
		admin := l.kafka.Admin(t)
		ends, err := admin.ListEndOffsets(t.Context(), l.input)
		must(t, err)
		deleted, err := admin.DeleteRecords(t.Context(), ends.Offsets())
		must(t, err, deleted.Error())
		return l.input
	},
}

func recreateInput(t *testing.T, l *ledger) string {
	l.kafka.Delete(t, l.input)
	l.kafka.Create(t, ledgerPartitions, l.input)
	return l.input
}

// stopsAfter checks that a loss stops the job with the topic's name, before it writes anything more.
func stopsAfter(t *testing.T, l *ledger, lose func(*testing.T, *ledger) string, running func() *kafkatest.Process) {
	rounds := l.rounds.Load()
	topic := lose(t, l)
	l.feed(20) // past the committed offsets, so that these look valid
	mentions(t, running().Fails(), topic, "reset")
	l.rounds.Store(rounds)
	l.verify()
}

func TestLostDataStopsTheNextStart(t *testing.T) {
	t.Parallel()
	for name, lose := range losses {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLedger(t, kafkatest.Shared(t))
			l.feed(5)
			l.runToEnd()
			stopsAfter(t, l, lose, func() *kafkatest.Process { return l.start("run") })
		})
	}
}

func TestARecreatedInputStopsARunningJob(t *testing.T) {
	t.Parallel()
	l := newLedger(t, kafkatest.Shared(t))
	l.feed(5)
	p := l.start("run")
	l.awaitOutput()
	stopsAfter(t, l, recreateInput, func() *kafkatest.Process { return p })
}

func TestAStaleForeignOrCorruptDiskIsRebuilt(t *testing.T) {
	t.Parallel()
	l, other := newLedger(t, kafkatest.Shared(t)), newLedger(t, kafkatest.Shared(t))
	other.feed(3)
	other.runToEnd()
	runOn := func(dir string) {
		l.dir = dir
		l.feed(2)
		l.runToEnd()
		l.verify()
	}
	first := l.dir
	runOn(first)
	runOn(t.TempDir())
	runOn(first)
	runOn(other.dir)
	must(t, filepath.WalkDir(first, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return os.WriteFile(path, []byte(noise(4096)), 0o600)
	}))
	runOn(first)
}
