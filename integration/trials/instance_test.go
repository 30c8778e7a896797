//go:build linux

package trials

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/braid/braid/integration/internal/kafkatest"
)

// An instance keeps its directory, address and flags from one process to the next.
type instance struct {
	*trial
	*kafkatest.Process
	dir, address string
	flags        []string
}

func (j *trial) start(flags ...string) *instance {
	address, err := kafkatest.FreeAddress()
	must(j.t, err)
	in := &instance{trial: j, dir: j.t.TempDir(), address: address.String(), flags: flags}
	in.spawn()
	return in
}

func (in *instance) spawn(flags ...string) {
	in.Process = kafkatest.Spawn(in.t, nil, slices.Concat(in.command, []string{
		"--brokers", strings.Join(in.kafka.Brokers, ","), "--id", in.id, "--state-dir", in.dir, "--http", in.address,
	}, in.flags, flags)...)
}

func (in *instance) get(path string) (string, error) {
	response, err := (&http.Client{Timeout: kafkatest.Patience}).Get("http://" + in.address + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}

func (in *instance) awaitReady() {
	in.t.Helper()
	kafkatest.Eventually(in.t, func() error {
		_, err := in.get("/readyz")
		return err
	})
}

func (in *instance) awaitTasks(n int) {
	in.t.Helper()
	in.awaitReady()
	kafkatest.Eventually(in.t, func() error {
		if tasks := int(in.metrics()["braid_tasks"]); tasks != n {
			return fmt.Errorf("the instance has %d tasks, want %d", tasks, n)
		}
		return nil
	})
}

// metrics returns each metric's sum over its labels.
func (in *instance) metrics() map[string]float64 {
	in.t.Helper()
	text, err := in.get("/metrics")
	must(in.t, err)
	sums := map[string]float64{}
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); fields[0] != "#" {
			name, _, _ := strings.Cut(fields[0], "{")
			value, err := strconv.ParseFloat(fields[len(fields)-1], 64)
			must(in.t, err)
			sums[name] += value
		}
	}
	return sums
}

func (in *instance) diskBytes() (size int64) {
	must(in.t, filepath.Walk(in.dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			size += info.Size()
		} else if !errors.Is(err, fs.ErrNotExist) { // the store deletes files as it goes
			return err
		}
		return nil
	}))
	return size
}
