package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/braid/braid/internal/cli"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// command runs a command line, and returns all that it printed.
func command(t *testing.T, line, stdin string, code int, wants ...string) string {
	t.Helper()
	var out strings.Builder
	p := &cli.Process{Context: t.Context(), Args: strings.Fields(line), Stdin: strings.NewReader(stdin), Stdout: &out, Stderr: &out}
	if got := processor(p); got != code {
		t.Fatalf("%s: exit code %d, want %d\n%s", line, got, code, &out)
	}
	for _, want := range wants {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%s: want %q in\n%s", line, want, &out)
		}
	}
	return out.String()
}

func TestDemo(t *testing.T) {
	command(t, "demo", "", 0, "temperature-low: 3 records", "temperature-high: 8 records", "temperature-all: 11 records",
		"temperature-labelled: 11 records", `{"id":"sensor_2","temperature":97.45845640790921,"status":"warning"}`)
}

func TestDemoOnASample(t *testing.T) {
	const thresholds, readings = "demo ../../examples/thresholds/job.yaml ", "demo --input sensors=-"
	command(t, readings, "\ufeffa,1,2\r\n\r\nb,1,\x1b[2J", 0, "Loaded 2 records", `{"id":"a","timestamp":1,"temperature":2}`, `"b,1,\x1b[2J"`)
	command(t, readings, "", 0, "temperature-all: 0 records")
	command(t, readings+" --key-separator :", "k:a,1,2\ngone:", 0, `k => {"id":"a"`, "gone => (tombstone)")
	command(t, readings, "a\n"+strings.Repeat("x", 2<<20), 2, "line 2 is longer than 1 MB")
	command(t, thresholds, "", 2, "add --input", "readings, limits")
	command(t, thresholds+"--input reading=-", "", 2, "readings, limits")
	command(t, thresholds+"--input readings=missing.txt", "", 2, "missing.txt")
	command(t, "demo ../../examples/tenants/job.yaml --input events.eu=-", "hello", 0, "tenant.unknown: 1 record\n  hello")
}

func TestDemoServesOtherClients(t *testing.T) {
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	output, stdout := io.Pipe()
	exit := make(chan int, 1)
	go func() {
		exit <- processor(&cli.Process{Context: ctx, Args: []string{"demo", "--serve"}, Stdout: stdout, Stderr: io.Discard})
		_ = stdout.Close()
	}()
	banner := ""
	for lines := bufio.NewScanner(output); !strings.Contains(banner, "Ctrl-C") && lines.Scan(); {
		banner += lines.Text() + "\n"
	}
	found := regexp.MustCompile(`page +(http://127\S+)\n +Broker +(127\S+)`).FindStringSubmatch(banner)
	if found == nil {
		t.Fatalf("no addresses in\n%s", banner)
	}

	client, err := kgo.NewClient(kgo.SeedBrokers(found[2]), kgo.ConsumeTopics("temperature-all"), kgo.MetadataMinAge(50*time.Millisecond))
	check(t, err)
	defer client.Close()
	check(t, client.ProduceSync(ctx, &kgo.Record{Topic: "sensors", Value: []byte("mine,1,2")}).FirstErr())
	for mine, live := false, false; !mine || !live; check(t, ctx.Err()) {
		for record := range client.PollFetches(ctx).RecordsAll() {
			mine, live = mine || strings.Contains(string(record.Value), "mine"), live || record.Key != nil
		}
	}
	response, err := http.Get(found[1] + "/status.json")
	check(t, err)
	status, err := io.ReadAll(response.Body)
	check(t, errors.Join(err, response.Body.Close()))
	if !strings.Contains(string(status), `"Name":"temperature"`) || strings.Contains(string(status), "sensor_") {
		t.Errorf("the page should name the job and no record: %s", status)
	}
	stop()
	if code := <-exit; code != 0 {
		t.Errorf("exit code %d", code)
	}
}

func TestMistakesInAJobFile(t *testing.T) {
	t.Chdir(t.TempDir())
	command(t, "init", "", 0)
	command(t, "init", "", 2, "exists already")
	edit := func(old, replacement string) {
		check(t, os.WriteFile("job.yaml", []byte(strings.Replace(string(starter), old, replacement, 1)), 0o600))
	}
	edit(">= 10000", "> 10000")
	command(t, "test job.yaml", "", 1, "FAIL 10000 cents is large", "1 of 1 test failed")
	edit("cents >=", "cent >=")
	for _, name := range []string{"check", "test", "graph", "run", "demo", "reset", "dead-letters"} {
		command(t, name+" job.yaml", "", 2, "job.yaml:26:", `"cents"`)
	}
	edit("types:", "settings: {brokers: [unreachable.invalid], memroy: 1GB}\ntypes:")
	command(t, "check job.yaml", "", 2, `did you mean "memory"`)
	edit("types:", "settings: {brokers: [unreachable.invalid], sasl: plain}\ntypes:")
	command(t, "check job.yaml", "", 0, "is valid")
}
