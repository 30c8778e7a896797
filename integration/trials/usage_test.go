//go:build linux

package trials

import (
	"slices"
	"testing"
)

// A resource is something of which a job must not take ever more.
type resource struct {
	name string
	// slack is a rise too small to tell from noise.
	slack float64
}

var resources = [...]resource{{"RSS MiB", 4}, {"goroutines", 5}, {"file handles", 5}, {"disk MiB", 1}}

// A usage has the samples of each resource, in order of time.
type usage [len(resources)][]float64

func (u *usage) sample(in *instance) {
	in.t.Helper()
	const mib = 1 << 20
	m := in.metrics()
	for i, value := range [len(resources)]float64{
		m["process_resident_memory_bytes"] / mib, m["go_goroutines"], m["process_open_fds"], float64(in.diskBytes()) / mib,
	} {
		if value == 0 {
			in.t.Fatalf("there is no measure of %s", resources[i].name)
		}
		u[i] = append(u[i], value)
	}
}

// expectLevel compares the peak in the last third of the run with that in the middle third.
// Steady growth from nothing would make it half as much again.
func (u *usage) expectLevel(t *testing.T, who string) {
	t.Helper()
	for i, samples := range u {
		var peaks [6]float64
		for part := range peaks {
			peaks[part] = slices.Max(samples[len(samples)*part/len(peaks) : len(samples)*(part+1)/len(peaks)])
		}
		r, middle, last := resources[i], max(peaks[2], peaks[3]), max(peaks[4], peaks[5])
		t.Logf("%s, %s, peak in each sixth of the run: %.1f", who, r.name, peaks)
		if last > 1.1*middle+r.slack {
			t.Errorf("%s: %s rose from %.1f to %.1f", who, r.name, middle, last)
		}
	}
}

func (u *usage) latest() (values []float64) {
	for _, samples := range u {
		values = append(values, samples[len(samples)-1])
	}
	return values
}
