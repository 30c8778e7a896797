//go:build linux

package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

func printHeading() {
	fmt.Println("| Case | Form | Small | Seconds | A second | Large | Seconds | A second | CPU s | Peak MiB |" +
		" Time, large/small | CPU, large/small | Rate, YAML/Go |")
	fmt.Println("|---|---|" + strings.Repeat("--:|", 11))
}

// printRows prints a row for each form. CPU, memory and YAML/Go are those of the large size.
func printRows(name string, small, large map[string]cost) {
	for _, form := range slices.Sorted(maps.Keys(large)) {
		s, l, againstGo := small[form], large[form], ""
		if inGo, ran := large["go"]; ran && form != "go" {
			againstGo = fmt.Sprintf("%.2f", inGo.seconds/l.seconds)
		}
		fmt.Printf("| %s | %s | %s | %s | %.2f | %d | %.1f | %.1f | %s |\n",
			name, form, s.cells(), l.cells(), l.cpuSeconds, l.peakBytes>>20, l.seconds/s.seconds, l.cpuSeconds/s.cpuSeconds, againstGo)
	}
}

func (c cost) cells() string {
	return fmt.Sprintf("%s | %.2f | %s", humanize.Comma(int64(c.size)), c.seconds, humanize.Comma(int64(float64(c.size)/c.seconds)))
}
