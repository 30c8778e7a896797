package integration

import (
	"slices"
	"strings"
	"testing"

	"github.com/braid/braid/integration/internal/kafkatest"
)

const module = "github.com/braid/braid"

// mayImport has what each top-level folder may import of the others. The root package is "".
// A folder that is not here must not exist.
var mayImport = map[string][]string{
	"codecs":      {},
	"topology":    {"codecs"},
	"kafkaio":     {"topology"},
	"config":      {"codecs", "topology", "kafkaio"},
	"internal":    {"codecs", "topology", "kafkaio", "config"},
	"":            {"codecs", "topology", "kafkaio", "config", "internal"},
	"examples":    {"codecs", "topology", "config", ""},
	"cmd":         {"codecs", "topology", "kafkaio", "config", "internal", "", "examples"},
	"integration": {"codecs", "topology", "kafkaio", "config", "internal", "", "examples"},
}

func goList(t *testing.T, args ...string) []string {
	t.Helper()
	kafkatest.Must(t, kafkatest.WatchSources())
	out := kafkatest.Output(t, "", append([]string{"go", "list", "-C", kafkatest.Root, "-buildvcs=false"}, args...)...)
	return strings.Split(strings.TrimSpace(out), "\n")
}

func folderOf(pkg string) (folder string, ours bool) {
	rest, ours := strings.CutPrefix(pkg+"/", module+"/")
	folder, _, _ = strings.Cut(rest, "/")
	return folder, ours
}

func TestFoldersImportOnlyTheLayersBelow(t *testing.T) {
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		names := strings.Fields(line)
		from, _ := folderOf(names[0])
		allowed, known := mayImport[from]
		if !known {
			t.Errorf("%s is in a top-level folder that has no place in the layout", names[0])
		}
		for _, imported := range names[1:] {
			if to, ours := folderOf(imported); ours && to != from && !slices.Contains(allowed, to) {
				t.Errorf("%s must not import %s", names[0], imported)
			}
		}
	}
}

func TestTopologyHasNoSocketOrDisk(t *testing.T) {
	for _, imported := range goList(t, "-f", `{{join .Imports "\n"}}`, "./topology/...") {
		if root, _, _ := strings.Cut(imported, "/"); root == "net" || root == "os" || root == "syscall" || strings.Contains(imported, "franz-go") {
			t.Errorf("a package of topology imports %s", imported)
		}
	}
}

func TestAGoJobLinksNoHeavyFormat(t *testing.T) {
	// Pebble's own metrics and errors bring in Protobuf's runtime, which we cannot help.
	byPebble := goList(t, "-deps", "github.com/cockroachdb/pebble/v2")
	for _, linked := range goList(t, "-deps", ".") {
		for _, heavy := range []string{"cel-go", "cel.dev", "avro", "protobuf", "protocompile", "hyperpb"} {
			if strings.Contains(linked, heavy) && !slices.Contains(byPebble, linked) {
				t.Errorf("the root package links %s", linked)
			}
		}
	}
}
