package syntax

import (
	"fmt"
	"regexp"
	"strconv"
	"time"
)

var days = regexp.MustCompile(`^(-?)(\d{1,5})d`)

// Duration reads a duration as Go writes one, or with days. It notes a problem if it cannot.
func (t Text) Duration(problems *Problems) time.Duration {
	if !t.Given() {
		return 0
	}
	d, err := time.ParseDuration(days.ReplaceAllStringFunc(t.Value, func(text string) string {
		parts := days.FindStringSubmatch(text)
		n, _ := strconv.Atoi(parts[2])
		return fmt.Sprintf("%s%dh", parts[1], 24*n)
	}))
	if err != nil {
		problems.Add(t.Position, fmt.Sprintf("%q is not a duration", t.Value), "write one such as 500ms, 5s, 15m, 1h30m or 7d")
	}
	return d
}
