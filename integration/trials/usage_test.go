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

// expectLevel compares the last third of the run with the middle third. Steady growth from nothing would
// make it half as much again. The median counts too, since one spike in the middle would hide that.
func (u *usage) expectLevel(t *testing.T, who string) {
	t.Helper()
	for i, samples := range u {
		var medians, peaks [3]float64
		for third := range 3 {
			part := slices.Sorted(slices.Values(samples[len(samples)*third/3 : len(samples)*(third+1)/3]))
			medians[third], peaks[third] = part[len(part)/2], part[len(part)-1]
		}
		r := resources[i]
		t.Logf("%s, %s in each third of the run: median %.1f, peak %.1f", who, r.name, medians, peaks)
		if medians[2] > 1.1*medians[1]+r.slack || peaks[2] > 1.1*peaks[1]+r.slack {
			t.Errorf("%s: %s went on rising", who, r.name)
		}
	}
}

func (u *usage) latest() (values []float64) {
	for _, samples := range u {
		values = append(values, samples[len(samples)-1])
	}
	return values
}
