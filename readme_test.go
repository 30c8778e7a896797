package braid_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/braid/braid/config"
)

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// The example's own tests then vouch for what the README shows.
func TestReadmeShowsTheTemperatureExample(t *testing.T) {
	job, err := config.Load("examples/temperature/job.yaml")
	if err != nil {
		t.Fatal(err)
	}
	plan, err := job.Graph.Plan()
	if err != nil {
		t.Fatal(err)
	}
	for language, source := range map[string]string{
		"go": readText(t, "examples/temperature/main.go"), "yaml": readText(t, "examples/temperature/job.yaml"), "mermaid": plan.Mermaid(),
	} {
		_, snippet, _ := strings.Cut(readText(t, "README.md"), "```"+language+"\n")
		if snippet, _, _ = strings.Cut(snippet, "```"); snippet == "" || !strings.Contains(source, snippet) {
			t.Errorf("the README's %s is not the example's:\n%s", language, source)
		}
	}
}

func TestLinksInTheDocsLeadToFiles(t *testing.T) {
	pages, err := filepath.Glob("docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	link := regexp.MustCompile(`\]\(([\w./-]+\.\w+)(#[\w-]+)?\)`)
	for _, page := range append(pages, "README.md", "CHANGELOG.md") {
		for _, match := range link.FindAllStringSubmatch(regexp.MustCompile("(?s)```.*?```|`.*?`").ReplaceAllString(readText(t, page), ""), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), match[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
