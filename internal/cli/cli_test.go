package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/internal/playground"
	tp "github.com/braid/braid/topology"
	"github.com/braid/braid/topology/wire"
)

// A bench is a broker, and a job that copies numbers from "in" to "out" if its judge lets them.
type bench struct {
	*testing.T
	broker   *playground.Broker
	stateDir string
	judge    func(int) error
	stdin    string
}

func newBench(t *testing.T, input string) *bench {
	t.Helper()
	broker, err := playground.Start(0, 1, []string{"in"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(broker.Close)
	if _, err := broker.Load(t.Context(), "in", strings.NewReader(input), ""); err != nil {
		t.Fatal(err)
	}
	return &bench{T: t, broker: broker, stateDir: t.TempDir(), judge: func(int) error { return nil }}
}

func (b *bench) build(g *tp.Graph) {
	tp.Process(tp.Source(g, "in", codecs.Number[int]()), "judge", func(op *tp.Op[int]) func(int) error {
		return func(n int) error {
			err := b.judge(n)
			if err == nil {
				op.Emit(n)
			}
			return err
		}
	}).Sink("out", codecs.Number[int]())
}

// run runs a command line, in which KAFKA stands for the bench's flags, and returns its output.
func (b *bench) run(line string, code int, wants ...string) string {
	b.Helper()
	var args []string
	for arg := range strings.FieldsSeq(line) {
		if arg == "KAFKA" {
			args = append(args, "--brokers", b.broker.Address(), "--state-dir", b.stateDir)
		} else {
			args = append(args, arg)
		}
	}
	var out strings.Builder
	if got := GoJob(&Process{b.Context(), args, strings.NewReader(b.stdin), &out, &out}, "copy", b.build); got != code {
		b.Fatalf("%s: exit code %d, want %d\n%s", line, got, code, &out)
	}
	for _, want := range wants {
		if !strings.Contains(out.String(), want) {
			b.Errorf("%s: want %q in\n%s", line, want, &out)
		}
	}
	return out.String()
}

func (b *bench) expectOutput(want string) {
	b.Helper()
	var out strings.Builder
	if err := b.broker.PrintTopics(b.Context(), &out, func(topic string) bool { return topic == "out" }); err != nil {
		b.Fatal(err)
	}
	if got := strings.Join(strings.Fields(out.String())[3:], " "); got != want {
		b.Errorf("out holds %q, want %q", got, want)
	}
}

func TestCommandsThatNeedNoBroker(t *testing.T) {
	b := newBench(t, "")
	b.run("--help", 0, "--until-end", "BRAID_BROKERS", "Examples:", "dead-letters")
	b.run("--version", 0, "copy, Braid ")
	b.run("graph", 0, "flowchart LR", "judge")
	b.run("check", 0, "copy is valid: 3 steps.")
	b.run("check --compression zip", exitMistake, `not "zip"`)
	b.run("", exitMistake, "--brokers")
	b.run("--brokres x", exitMistake, `did you mean "--brokers"`, "See copy run --help")
	b.run("KAFKA --drain", exitMistake, "--until-end")
	b.run("KAFKA --http 8080", exitMistake, "--http")
	if help := b.run("reset --help", 0, "--yes", "--from"); strings.Contains(help, "--drain") {
		t.Errorf("reset's help has flags that mean nothing to it:\n%s", help)
	}
}

func TestCheckConnectsAndPrintsTheNeeds(t *testing.T) {
	b := newBench(t, "")
	b.run("check KAFKA --id other", 0, "other-dead-letters", "other-meta", "cleanup.policy=compact", "topic in: Read", "Connected")
	b.broker.Close()
	b.run("check KAFKA --connect-timeout 200ms", exitFailure, b.broker.Address())
}

func TestDeadLettersAreListedAndReplayedOnce(t *testing.T) {
	b := newBench(t, "1\n20\nx\n30\n2\n")
	b.judge = func(n int) error {
		if n > 9 {
			return tp.Rejectf("%d is too large", n)
		}
		return nil
	}
	b.run("KAFKA --until-end", 0)
	b.expectOutput("1 2")
	b.run("dead-letters KAFKA", 0, "3 dead letters waiting, 0 replayed",
		"2 rejected at step judge\n  20 is too large\n  first from in, partition 0, offset 1\n\n1 undecodable")

	b.judge = func(int) error { return nil }
	b.run("dead-letters KAFKA --replay", 0, "Handed 3 dead letters")
	b.run("dead-letters KAFKA --replay", 0, "Handed 0 dead letters")
	b.run("KAFKA --until-end", 0)
	b.expectOutput("1 2 20 30")
	b.run("dead-letters KAFKA", 0, "1 dead letter waiting, 3 replayed")
}

func TestReasonsAreGroupedByKindAndBounded(t *testing.T) {
	var summary letterSummary
	for _, reason := range []string{`field "a" is "x", not 1`, `field "b" is "x", not 1`, `field "b" is "y", not 2.5`, "\x1b[2J"} {
		summary.add(&wire.Letter{Step: "s", Cause: "rejected", Reason: reason}, false)
	}
	for i := range 1000 {
		summary.add(&wire.Letter{Step: "s", Cause: "rejected", Reason: fmt.Sprint("user", i)}, false)
	}
	var out strings.Builder
	summary.print(&out)
	for _, want := range []string{"\n2 rejected at step s\n  field \"b\"", "\n1 rejected at step s\n  field \"a\"", `"\x1b[2J"`, "953 rejected at step s\n  other reasons"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("want %q in\n%s", want, &out)
		}
	}
}

func TestResetAsksFirst(t *testing.T) {
	b := newBench(t, "1\n2\n")
	b.run("KAFKA --until-end", 0)
	for _, b.stdin = range []string{"", "n\n"} {
		b.run("reset KAFKA", exitFailure, "the topic copy-meta", "nothing was deleted")
	}
	b.run("KAFKA --until-end", 0)
	b.expectOutput("1 2")

	b.stdin = "Y\r\n"
	b.run("reset KAFKA", 0, "the earliest offsets", "copy is reset")
	b.run("KAFKA --until-end", 0)
	b.expectOutput("1 2 1 2")

	b.stdin = ""
	b.run("reset KAFKA --yes --from latest", 0, "the latest offsets")
	b.run("KAFKA --until-end", 0)
	b.expectOutput("1 2 1 2")
}

func TestAFailedStepHasItsOwnCodeAndOneMessage(t *testing.T) {
	b := newBench(t, "1\n")
	b.judge = func(int) error { return errors.New("out of cheese") }
	if out := b.run("KAFKA --until-end", exitStepFailure, `{"level":"error"`, "offset 0"); strings.Count(out, "out of cheese") != 1 {
		t.Errorf("want one message in\n%s", out)
	}
}

func TestTheProfileIsWrittenOnStop(t *testing.T) {
	b := newBench(t, "1\n")
	t.Setenv("BRAID_CPU_PROFILE", filepath.Join(t.TempDir(), "cpu"))
	b.run("KAFKA --until-end", 0)
	if profile, err := os.ReadFile(os.Getenv("BRAID_CPU_PROFILE")); len(profile) == 0 {
		t.Errorf("no profile: %v", err)
	}
}
