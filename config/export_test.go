package config

import "github.com/braid/braid/topology/topologytest"

// RunTestsInMemory is RunTests with state that stays in memory, where it could be changed by mistake.
func (j *Job) RunTestsInMemory() []TestResult { return j.runTests(topologytest.Options{Lenient: true}) }
