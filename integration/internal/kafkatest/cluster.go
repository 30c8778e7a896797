// Package kafkatest gives tests a Kafka cluster, its topics, and processes to run against it.
package kafkatest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
)

// Patience bounds every wait. It is far above what any needs, so that a busy machine fails no test.
const Patience = 2 * time.Minute

// A Cluster is a running Kafka.
type Cluster struct {
	Brokers []string
	// Nodes are its containers, if it runs in any.
	Nodes []*Node
	// Embedded says that it is franz-go's fake broker, not Apache Kafka.
	Embedded bool

	claims sync.Map // of a *sync.Mutex by topic
}

// atExit undoes what all tests share.
var atExit struct {
	sync.Mutex
	funcs []func() error
}

func onExit(f func() error) {
	atExit.Lock()
	defer atExit.Unlock()
	atExit.funcs = append(atExit.funcs, f)
}

// Main runs a package's tests and then removes the shared cluster and the built programs.
func Main(m *testing.M) int {
	code := m.Run()
	for _, undo := range atExit.funcs {
		if err := undo(); err != nil {
			fmt.Fprintln(os.Stderr, "cleaning up:", err)
			code = 1
		}
	}
	return code
}

// Shared returns the cluster that all of a package's tests use: Apache Kafka in a container, or
// else the embedded broker. BRAID_TEST_BROKERS names a running scratch broker to use instead.
func Shared(t *testing.T) *Cluster {
	t.Helper()
	c, err := shared()
	Must(t, err)
	return c
}

var shared = sync.OnceValues(func() (*Cluster, error) {
	if brokers := os.Getenv("BRAID_TEST_BROKERS"); brokers != "" {
		return &Cluster{Brokers: strings.Split(brokers, ",")}, nil
	}
	err := docker()
	switch {
	case err == nil:
		c, stop, err := startContainers(context.Background(), Spec{Nodes: 1})
		onExit(stop)
		return c, err
	case InCI():
		return nil, fmt.Errorf("CI must test on Apache Kafka, and no Docker engine answers: %w", err)
	}
	announce("No Docker engine answers, so the integration tests run on the embedded broker, not on Apache Kafka.")
	fake, err := kfake.NewCluster(kfake.GroupMinSessionTimeout(time.Second))
	if err != nil {
		return nil, err
	}
	onExit(func() error { fake.Close(); return nil })
	return &Cluster{Brokers: fake.ListenAddrs(), Embedded: true}, nil
})

// announce also writes to the terminal, as go test hides the output of a package that passes.
func announce(text string) {
	fmt.Fprintln(os.Stderr, text)
	if terminal, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil {
		defer terminal.Close()
		fmt.Fprintln(terminal, text)
	}
}

// InCI reports whether a missing tool is a failure, not a reason to skip.
func InCI() bool { return os.Getenv("CI") == "true" }

// Need skips the test if err says that something is missing. In CI it fails the test.
func Need(t *testing.T, what string, err error) {
	t.Helper()
	switch {
	case err == nil:
	case InCI():
		t.Fatalf("CI needs %s: %v", what, err)
	default:
		t.Skipf("this test needs %s: %v", what, err)
	}
}

// Must fails the test on any error.
func Must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// Eventually repeats try until it gives no error.
func Eventually(t *testing.T, try func() error) {
	t.Helper()
	Must(t, retry(context.Background(), try))
}

func retry(ctx context.Context, try func() error) error {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	for {
		err := try()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting: %w", err)
		case <-time.After(50 * time.Millisecond):
		}
	}
}
