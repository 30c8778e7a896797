package terminal

import (
	"strings"
	"testing"
	"time"

	"github.com/braid/braid/kafkaio"
)

func TestTheBarEstimatesFromItsPace(t *testing.T) {
	restoring := func(done int64) kafkaio.TaskStatus {
		return kafkaio.TaskStatus{Phase: kafkaio.Restoring, Restored: done, ToRestore: 1000}
	}
	var bar progressBar
	for i, step := range []struct {
		status     kafkaio.Status
		start, end string
	}{
		{kafkaio.Status{Tasks: []kafkaio.TaskStatus{restoring(0), restoring(0)}, Total: 50}, "restoring ░", "0% of 2,000"},
		{kafkaio.Status{Tasks: []kafkaio.TaskStatus{restoring(500), restoring(0)}, Total: 50}, "restoring ██████░", "25% of 2,000, about 30s left"},
		{kafkaio.Status{Tasks: []kafkaio.TaskStatus{{Phase: kafkaio.Running}, restoring(0)}}, "restoring", "about 20s left"},
		{kafkaio.Status{Done: 10, Total: 50}, "processing", "20% of 50"},
		{kafkaio.Status{Done: 30, Total: 50}, "processing", "60% of 50, about 10s left"},
		{kafkaio.Status{Done: 51, Total: 50}, "processing", "100% of 50, about 0s left"},
	} {
		if got := bar.draw(step.status, time.Unix(int64(10*i), 0)); !strings.HasPrefix(got, step.start) || !strings.HasSuffix(got, step.end) {
			t.Errorf("got %q, want %q ... %q", got, step.start, step.end)
		}
	}
	if got := bar.draw(kafkaio.Status{}, time.Now()); got != "" {
		t.Errorf("a job with no end has the bar %q", got)
	}
}

func TestLogsAreJSONUnlessOnATerminal(t *testing.T) {
	var piped, screen strings.Builder
	log := New(&piped).Logger("info", "auto")
	log.Debug().Msg("hidden")
	log.Info().Msg("hello")
	if got := piped.String(); !strings.HasPrefix(got, `{"level":"info"`) || strings.Contains(got, "hidden") {
		t.Errorf("piped: %q", got)
	}
	console := &Console{out: &screen, width: func() int { return 80 }}
	console.setBar("bar")
	log = console.Logger("info", "auto")
	log.Info().Msg("hello")
	if got := screen.String(); !strings.HasPrefix(got, clearLine+"bar"+clearLine) || !strings.Contains(got, "INF") || !strings.HasSuffix(got, "\nbar") {
		t.Errorf("on a terminal: %q", got)
	}
}

func TestTextStaysText(t *testing.T) {
	for text, want := range map[string]string{`{"città": 1}`: `{"città": 1}`, "a\x1b[2J": `"a\x1b[2J"`, "\xff": `"\xff"`, "a\nb": `"a\nb"`} {
		if got := Text(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
