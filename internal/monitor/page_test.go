package monitor

import (
	"context"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func TestThePageInABrowser(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("the page is not tested, since chromium is not installed")
	}
	m, status := watched(t)
	status.NotReady, status.Instance = "restoring "+markup, markup
	server := httptest.NewServer(m.handler())
	defer server.Close()

	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var console strings.Builder
	browser := exec.CommandContext(ctx, chromium, "--headless", "--no-sandbox", "--disable-gpu", "--user-data-dir="+t.TempDir(),
		"--disable-background-networking", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--enable-logging=stderr", "--virtual-time-budget=2500", "--dump-dom", server.URL)
	browser.Stderr = &console
	output, err := browser.Output()
	if err != nil {
		t.Fatal(err, console.String())
	}
	for line := range strings.Lines(console.String()) {
		if strings.Contains(line, ":CONSOLE") { // an exception, or something that the content policy blocked
			t.Error(line)
		}
	}

	page := string(output)
	const asText = `&lt;b id="x"&gt;&amp;&lt;/b&gt;`
	for _, want := range []string{
		">not ready<", ">restoring " + asText + "<", "Restoring state: 30 of 120 offsets", "2 of the job's 4 run here",
		">constructor</text>", `>98/s<`, asText + ` <tspan class="rate">40/s<`, // the graph
		"<strong>100<small>/s", "<strong>7<small>ms", `<g class="read"><path`, `<g class="lag"><path`,
		"<td>could not be decoded</td><td>4</td>", "<td>1970-01-01 00:01:00Z</td>",
	} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %s", want)
		}
	}
	for _, unwanted := range []string{"<b ", "NaN", "undefined"} {
		if strings.Contains(page, unwanted) {
			t.Errorf("the page has %s", unwanted)
		}
	}
	if t.Failed() {
		t.Log(page)
	}
}
