package topology_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestMisusesDoNotCompile(t *testing.T) {
	source, err := os.ReadFile("testdata/misuse/misuse.go")
	if err != nil {
		t.Fatal(err)
	}
	// -e lifts the limit of ten errors.
	output, _ := exec.CommandContext(t.Context(), "go", "build", "-gcflags=-e", "./testdata/misuse").CombinedOutput()
	for i, line := range strings.Split(string(source), "\n") {
		refused := strings.Contains(string(output), fmt.Sprintf("misuse.go:%d:", i+1))
		if refused != strings.Contains(line, "// misuse:") {
			t.Errorf("refused is %v for %s\n%s", refused, line, output)
		}
	}
}
