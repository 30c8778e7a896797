// Package suggest words the advice for a name that is not known.
package suggest

import (
	"fmt"
	"slices"
	"strings"
)

const longestList = 16

// For names the choice that looks like a mistyped name, or else lists the choices.
func For(name string, choices []string) string {
	if near, ok := Nearest(name, choices); ok {
		return fmt.Sprintf("did you mean %q?", near)
	}
	if len(choices) == 0 {
		return ""
	}
	sorted := slices.Compact(slices.Sorted(slices.Values(choices)))
	if len(sorted) > longestList {
		sorted = append(sorted[:longestList], "...")
	}
	return "choose from " + strings.Join(sorted, ", ")
}

// Nearest returns the choice that is the fewest edits from name, if it is close enough to be a slip.
func Nearest(name string, choices []string) (nearest string, ok bool) {
	fewest := min(max(len(name)/3, 1), 4) + 1
	for _, choice := range slices.Sorted(slices.Values(choices)) {
		if max(len(name)-len(choice), len(choice)-len(name)) >= fewest {
			continue
		}
		if n := edits(strings.ToLower(name), strings.ToLower(choice)); n < fewest {
			nearest, fewest, ok = choice, n, true
		}
	}
	return nearest, ok
}

// edits counts the insertions, deletions, replacements and swaps of neighbours that turn a into b.
func edits(a, b string) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := range len(a) {
		row[0] = i + 1
		for j := range len(b) {
			row[j+1] = min(last[j+1], row[j], last[j]) + 1
			if a[i] == b[j] {
				row[j+1] = last[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}
