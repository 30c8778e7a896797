package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/braid/braid/internal/playground"
)

var codeBlock = regexp.MustCompile("(?s)```(\\w+) ?(\\S*)\n(.*?)```")

// The tutorial's blocks that name a file are saved. Its console blocks are run, and must print what
// they show, where a line of three dots stands for any lines.
func TestTheTutorial(t *testing.T) {
	tutorial := read(t, "../../docs/tutorial.md")
	t.Chdir(t.TempDir())
	broker, err := playground.Start(0, 3, nil)
	check(t, err)
	defer broker.Close()

	ran := 0
	for _, block := range codeBlock.FindAllStringSubmatch(tutorial, -1) {
		language, file, text := block[1], block[2], block[3]
		if file != "" {
			check(t, os.WriteFile(file, []byte(text), 0o600))
		}
		if language != "console" {
			continue
		}
		for _, exchange := range regexp.MustCompile(`(?m)^\$ `).Split(text, -1)[1:] {
			line, want, _ := strings.Cut(exchange, "\n")
			if kcat := regexp.MustCompile(`^kcat .* -P -t (\S+) -l (\S+)$`).FindStringSubmatch(line); kcat != nil {
				_, err := broker.Load(t.Context(), kcat[1], strings.NewReader(read(t, kcat[2])), "")
				check(t, err)
				continue
			}
			got := command(t, strings.NewReplacer("processor ", "", "localhost:9092", broker.Address()).Replace(line), "", 0)
			if pattern := strings.ReplaceAll(regexp.QuoteMeta(want), `\.\.\.`+"\n", "(?s:.*)"); !regexp.MustCompile("^" + pattern + "$").MatchString(got) {
				t.Errorf("%s printed\n%s\nand the tutorial shows\n%s", line, got, want)
			}
			ran++
		}
	}
	if want := strings.Count(tutorial, "\n$ processor"); ran != want || ran == 0 {
		t.Errorf("ran %d of the tutorial's %d commands", ran, want)
	}
}

func TestTheManualAndTheHelpHaveTheSameFlags(t *testing.T) {
	var help, manual string
	for _, name := range []string{"demo", "init", "test", "run", "check", "graph", "dead-letters", "reset", "schema"} {
		help += command(t, name+" --help", "", 0, "Examples:\n  processor "+name)
	}
	for _, page := range []string{"command", "security", "operations"} {
		manual += read(t, "../../docs/"+page+".md")
	}
	manual = strings.ReplaceAll(manual, "--from-file", "") // kubectl's
	flag := regexp.MustCompile(`--[a-z][a-z-]+`)
	for _, c := range []struct{ name, text, other string }{{"manual", manual, help}, {"help", help, manual}} {
		others := flag.FindAllString(c.other, -1)
		for _, name := range flag.FindAllString(c.text, -1) {
			if !slices.Contains(others, name) {
				t.Errorf("only the %s has %s", c.name, name)
			}
		}
	}
}

func TestThePublishedSchemaIsCurrent(t *testing.T) {
	if command(t, "schema", "", 0) != read(t, "../../docs/job.schema.json") {
		t.Error("run: go run ./cmd/processor schema > docs/job.schema.json")
	}
}
