package flink

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	tp "github.com/braid/braid/topology"
	"github.com/braid/braid/topology/topologytest"
)

const (
	trials         = 12
	eventsPerTrial = 400
	// outputs is how many of the programs' outputs the trials must reach: all but the four late
	// outputs of the punctual windows.
	outputs = 24
)

// A trial is an input and the programs' parameters. Its times are a few milliseconds,
// so that many records fall exactly on a bound.
type trial struct {
	bound, tightBound, size, slide, offset, gap, lateness, lower, upper int64
	events                                                              []string
}

func newTrial(seed uint64) trial {
	random := rand.New(rand.NewPCG(seed, 0))
	between := func(low, high int64) int64 { return low + random.Int64N(high-low+1) }
	tr := trial{bound: 30, tightBound: between(0, 10), size: between(2, 16), gap: between(1, 10), lateness: between(1, 12), lower: between(-12, 6)}
	tr.slide, tr.upper = between(1, tr.size), tr.lower+between(0, 12)
	tr.offset = between(1-tr.slide, tr.slide-1)
	var now int64
	for range eventsPerTrial {
		now += between(0, 3)
		at, side := max(0, now-between(0, between(0, tr.bound))), []string{"left", "right"}[random.IntN(2)]
		tr.events = append(tr.events, fmt.Sprintf("k%d,%d,%d,%s", random.IntN(4), at, between(1, 1e9), side))
	}
	return tr
}

func (tr trial) file() string {
	return fmt.Sprintln(tr.bound, tr.tightBound, tr.size, tr.slide, tr.offset, tr.gap, tr.lateness, tr.lower, tr.upper) + strings.Join(tr.events, "\n")
}

func TestBraidGivesWhatFlinkGives(t *testing.T) {
	if os.Getenv("BRAID_FLINK") != "1" && os.Getenv("CI") != "true" {
		t.Skip("the comparison with Flink needs Java and Maven; set BRAID_FLINK=1 to run it")
	}
	dir := t.TempDir()
	var files []string
	for seed := range uint64(trials) {
		files = append(files, filepath.Join(dir, fmt.Sprint(seed)))
		must(t, os.WriteFile(files[seed], []byte(newTrial(seed).file()), 0o600))
	}
	classpath := dir + string(os.PathListSeparator) + filepath.Join(fetchJars(t), "*")
	run(t, "javac", "-cp", classpath, "-d", dir, "testdata/Programs.java")
	run(t, "java", append([]string{"-XX:TieredStopAtLevel=1", "-cp", classpath, "Programs"}, files...)...)

	reached, total := map[string]bool{}, 0
	for seed, file := range files {
		text, err := os.ReadFile(file + ".out")
		must(t, err)
		theirs := strings.Split(strings.TrimSpace(string(text)), "\n")
		for _, line := range theirs {
			reached[strings.Fields(line)[0]] = true
		}
		total += len(theirs)
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			tr := newTrial(uint64(seed))
			compare(t, append(tr.onBraid(t, 3, tr.punctual), tr.onBraid(t, 1, tr.tardy)...), theirs)
		})
	}
	if len(reached) != outputs {
		t.Errorf("the trials reached %d outputs, not %d: %v", len(reached), outputs, reached)
	}
	t.Logf("compared %d records of %d outputs", total, len(reached))
}

func (tr trial) onBraid(t *testing.T, partitions int, program func(*tp.Graph)) []string {
	t.Helper()
	j := topologytest.StartWith(t, topologytest.Options{Partitions: partitions}, program)
	half := len(tr.events) / 2
	j.SendText("in", tr.events[:half]...)
	j.Restart()
	j.SendText("in", tr.events[half:]...)
	j.Drain()
	return j.Driver.ReadText("out")
}

// compare ignores order, as Flink's outputs race.
func compare(t *testing.T, ours, theirs []string) {
	t.Helper()
	surplus := map[string]int{}
	for _, line := range ours {
		surplus[line]++
	}
	for _, line := range theirs {
		surplus[line]--
	}
	shown := 0
	for _, line := range append(ours, theirs...) {
		if surplus[line] != 0 && shown < 10 {
			t.Errorf("Braid gives %+d of: %s", surplus[line], line)
			surplus[line], shown = 0, shown+1
		}
	}
}

// fetchJars returns a folder of Flink's jars, which it keeps in the user's cache.
func fetchJars(t *testing.T) string {
	t.Helper()
	pom, err := os.ReadFile("testdata/pom.xml")
	must(t, err)
	cache, err := os.UserCacheDir()
	must(t, err)
	jars := filepath.Join(cache, "braid", fmt.Sprintf("flink-%.8x", sha256.Sum256(pom)))
	complete := filepath.Join(jars, "complete")
	if _, err := os.Stat(complete); err != nil {
		run(t, "mvn", "-q", "-B", "-f", "testdata/pom.xml", "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies",
			"-DoutputDirectory="+jars, "-DmarkersDirectory="+t.TempDir())
		must(t, os.WriteFile(complete, nil, 0o600))
	}
	return jars
}

func run(t *testing.T, program string, args ...string) {
	t.Helper()
	if output, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
}

func must(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}
