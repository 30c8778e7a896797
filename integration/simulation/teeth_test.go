package simulation

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/braid/braid/integration/simulation/testbed"
)

var teeth = flag.Bool("teeth", false, "run the simulation on broken copies of the runtime")

// An edit replaces some text in a file of kafkaio.
type edit struct{ file, old, new string }

var mutants = map[string][]edit{
	"no fencing": {{
		"internal/txn/offsets.go", "= m.Member, m.Instance, m.Generation", `= "", nil, -1`,
	}},
	"restoring to the last stable offset": {{
		"restore.go", "start, end, err := w.cluster.Bounds(w.running, s.changelog)",
		`start, _, err := w.cluster.Bounds(w.running, s.changelog)
		if err == nil {
			stable, listing := w.cluster.Admin.ListCommittedOffsets(w.running, s.changelog.Topic)
			found, _ := stable.Lookup(s.changelog.Topic, s.changelog.Index)
			if end, err = found.Offset, listing; err == nil {
				err = stable.Error()
			}
		}`,
	}},
	"a crew's members committing apart": {{
		"crew.go", "w.place.Deliver(w.ctx, own)", `func() (<-chan struct{}, error) {
			if _, err := w.place.Deliver(w.ctx, nil); err != nil {
				return nil, err
			}
			time.Sleep(time.Duration(w.index) * w.pace.fetch)
			return w.committer.submit(own)
		}()`,
	}},
	"an inbox overtaking the shuffle topic": {{
		"crew.go", " || !w.hasRead(w.gate)", "",
	}},
	"committing fetched offsets": {{
		"deliver.go", "Offset: f.delivered,", "Offset: max(f.delivered, f.cursor.Fetched()),",
	}, {
		"internal/fetch/cursor.go", "func (c *Cursor) Pop()",
		`func (c *Cursor) Fetched() int64 {
			if c == nil {
				return 0
			}
			c.fetcher.mu.Lock()
			defer c.fetcher.mu.Unlock()
			return c.next
		}
		func (c *Cursor) Pop()`,
	}},
}

// mutate returns the edited files by their paths.
func mutate(t *testing.T, edits []edit) map[string]string {
	files := map[string]string{}
	for _, e := range edits {
		path := testbed.Must(filepath.Abs(filepath.Join("..", "..", "kafkaio", e.file)))
		source := string(testbed.Must(os.ReadFile(path)))
		if strings.Count(source, e.old) != 1 {
			t.Fatalf("%s no longer has %q just once; bring the mutant up to date", e.file, e.old)
		}
		files[path] = strings.Replace(source, e.old, e.new, 1)
	}
	return files
}

func TestTeeth(t *testing.T) {
	for name, edits := range mutants {
		t.Run(name, func(t *testing.T) {
			dir, files := t.TempDir(), mutate(t, edits)
			if !*teeth {
				t.Skip("the edits still apply; -teeth builds and runs them")
			}
			replace, overlay := map[string]string{}, filepath.Join(dir, "overlay.json")
			for path, source := range files {
				replace[path] = filepath.Join(dir, filepath.Base(path))
				testbed.Check(os.WriteFile(replace[path], []byte(source), 0o600))
			}
			testbed.Check(os.WriteFile(overlay, testbed.Must(json.Marshal(struct{ Replace map[string]string }{replace})), 0o600))
			out, _ := exec.CommandContext(t.Context(), "go", "test", "-overlay", overlay, "-vet", "off", "-run", "Histories", "-timeout", "0", ".",
				"-histories", "5000").CombinedOutput()
			if !strings.Contains(string(out), "the output is not the model's") {
				t.Errorf("no history gave wrong output")
			}
			t.Logf("%s", out)
		})
	}
}
