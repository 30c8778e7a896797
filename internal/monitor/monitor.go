// Package monitor serves an instance's probes, metrics and live page. All of it is read-only, and
// is made from the plan and from counts, so it cannot show a key, a payload or a secret.
package monitor

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"time"

	"github.com/rs/zerolog"

	"github.com/braid/braid/kafkaio"
	"github.com/braid/braid/topology"
)

//go:embed page
var files embed.FS

// A Job is what a monitor watches.
type Job struct {
	Name, ID, Version string
	Plan              *topology.Plan
	Status            func() kafkaio.Status
}

// A Monitor answers for one instance.
type Monitor struct {
	job     Job
	began   time.Time
	history history
}

// New returns a job's monitor.
func New(job Job) *Monitor { return &Monitor{job: job, began: time.Now()} }

// Serve answers requests, and samples the job each second, until the context ends.
func (m *Monitor) Serve(ctx context.Context, listener net.Listener, log zerolog.Logger) {
	server := &http.Server{Handler: m.handler(), ReadHeaderTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute}
	defer func() { _ = server.Close() }() // the process is about to end
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error().Err(err).Msg("The page, metrics and probes are no longer served")
		}
	}()
	for ticks := time.Tick(time.Second); ; {
		m.history.add(time.Now(), m.read())
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

func (m *Monitor) handler() http.Handler {
	page, _ := fs.Sub(files, "page") // it fails only for a malformed name
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.Handle("GET /metrics", m.metrics())
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if reason := m.job.Status().NotReady; reason != "" {
			http.Error(w, "not ready: "+reason, http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	})
	mux.HandleFunc("GET /status.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(m.view(time.Now())) // it fails only if the reader has gone
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-cache")
		mux.ServeHTTP(w, r)
	})
}
