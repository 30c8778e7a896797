package monitor

import (
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/braid/braid/codecs"
	"github.com/braid/braid/kafkaio"
	tp "github.com/braid/braid/topology"
)

const markup = `<b id="x">&</b>`

// watched returns the monitor of a job that has read 100 records a second for two seconds, and its status.
func watched(t *testing.T) (*Monitor, *kafkaio.Status) {
	t.Helper()
	var g tp.Graph
	split := tp.Split(tp.Source(&g, "words", codecs.Text()), func(s string) string { return s }).Named("constructor")
	split.Select(markup).Sink("odd", codecs.Text())
	plan, err := g.Plan()
	if err != nil {
		t.Fatal(err)
	}
	source, sink := plan.Steps[0].Name, plan.Steps[2].Name
	status := &kafkaio.Status{}
	m := New(Job{ID: "words", Version: "v1", Plan: plan, Status: func() kafkaio.Status { return *status }})
	for second := range int64(3) {
		*status = kafkaio.Status{
			JobTasks: 4, Commits: 10 * second, CommitTime: time.Duration(second) * 70 * time.Millisecond, Counts: make([]int64, len(plan.Counters)),
			Tasks: []kafkaio.TaskStatus{
				{Index: 0, Phase: kafkaio.Running, Lag: map[string]int64{source: 5}, Watermarks: map[string]time.Time{"w": time.Unix(90, 0)}},
				{Index: 2, Phase: kafkaio.Restoring, Restored: 30, ToRestore: 120, Lag: map[string]int64{source: 6}, Watermarks: map[string]time.Time{"w": time.Unix(60, 0)}},
			},
		}
		for counter, rate := range map[tp.Counter]int64{
			{Step: source, Kind: tp.Read}: 100, {Step: source, Kind: tp.Undecodable}: 2, {Step: source, Kind: tp.Emitted}: 98,
			{Step: "constructor", Kind: tp.Emitted, Branch: markup}: 40, {Step: "constructor", Kind: tp.Dropped}: 58, {Step: sink, Kind: tp.Written}: 40,
		} {
			status.Counts[slices.Index(plan.Counters, counter)] = rate * second
		}
		m.history.add(time.Unix(second, 0), m.read())
	}
	return m, status
}

func request(m *Monitor, method, path string) (int, string) {
	response := httptest.NewRecorder()
	m.handler().ServeHTTP(response, httptest.NewRequest(method, path, nil))
	return response.Code, response.Body.String()
}

func TestProbes(t *testing.T) {
	m, status := watched(t)
	for _, c := range []struct {
		notReady, method, path string
		code                   int
		body                   string
	}{
		{"", "GET", "/readyz", http.StatusOK, "ready\n"},
		{"restoring", "GET", "/readyz", http.StatusServiceUnavailable, "not ready: restoring\n"},
		{"restoring", "GET", "/healthz", http.StatusOK, "ok\n"},
		{"", "POST", "/status.json", http.StatusMethodNotAllowed, "Method Not Allowed\n"},
	} {
		status.NotReady = c.notReady
		if code, body := request(m, c.method, c.path); code != c.code || body != c.body {
			t.Errorf("%+v: got %d %q", c, code, body)
		}
	}
}

func TestMetrics(t *testing.T) {
	m, status := watched(t)
	_, text := request(m, "GET", "/metrics")
	names := strings.NewReplacer("SOURCE", m.job.Plan.Steps[0].Name, "SINK", m.job.Plan.Steps[2].Name)
	for want := range strings.Lines(names.Replace(`braid_ready 1
braid_records_in_total{step="SOURCE"} 200
braid_records_in_total{step="constructor"} 196
braid_records_out_total{branch="<b id=\"x\">&</b>",step="constructor"} 80
braid_records_out_total{branch="",step="SINK"} 80
braid_records_dropped_total{step="constructor"} 116
braid_dead_letters_total{cause="undecodable",step="SOURCE"} 4
braid_dead_letters_total{cause="late",step="SOURCE"} 0
braid_lag_offsets{step="SOURCE"} 11
braid_watermark_timestamp_seconds{step="w"} 60
braid_commit_duration_seconds_sum 0.14
braid_commit_duration_seconds_count 20
braid_tasks{phase="restoring"} 1
braid_restore_remaining_offsets 90
`)) {
		if !strings.Contains(text, "\n"+want) {
			t.Errorf("missing: %s", want)
		}
	}
	*status = kafkaio.Status{NotReady: "connecting"}
	if code, text := request(m, "GET", "/metrics"); code != http.StatusOK || !strings.Contains(text, "\nbraid_ready 0\n") {
		t.Errorf("before the job starts: %d %s", code, text)
	}
}

func TestTheDocsNameTheMetricsThatExist(t *testing.T) {
	m, _ := watched(t)
	_, served := request(m, "GET", "/metrics")
	read := func(name string) string {
		text, err := os.ReadFile("../../docs/" + name)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	manual := read("operations.md")
	for _, name := range regexp.MustCompile(`\bbraid_\w+`).FindAllString(manual+read("alerts.yml"), -1) {
		if !regexp.MustCompile(`\b` + name + `\b`).MatchString(served) {
			t.Errorf("the docs name %s, which is not served", name)
		}
	}
	for _, family := range regexp.MustCompile(`# TYPE (braid_\w+)`).FindAllStringSubmatch(served, -1) {
		if !strings.Contains(manual, "`"+family[1]+"`") {
			t.Errorf("docs/operations.md lacks %s", family[1])
		}
	}
}

func TestHistoryIsBounded(t *testing.T) {
	var h history
	for i := range int64(1000) {
		h.add(time.Unix(i, 0), reading{totals: map[tp.Count]int64{tp.Read: 7 * i}})
	}
	if _, points := h.get(); len(points) != keptPoints || len(h.recent) != rateSamples+1 || points[keptPoints-1] != (point{Time: 999_000, Read: 7}) {
		t.Errorf("%d points and %d samples, ending in %+v", len(points), len(h.recent), points[len(points)-1])
	}
}
