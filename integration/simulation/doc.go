// Package simulation runs random jobs through random histories of faults, on the real runtime and an
// embedded broker, and compares their output with that of a plain sequential model.
//
//	go test ./integration/simulation                                # a few hundred histories
//	go test ./integration/simulation -histories 10000 -timeout 0    # more, from a random seed on
//	go test ./integration/simulation -seed 42 -histories 1 -v       # one, with its story and logs
//	go test ./integration/simulation -run Teeth -teeth              # break the runtime, and see it noticed
//
// The clock is virtual, so waiting costs nothing. A seed fixes the job, its input and the faults, but not
// how goroutines interleave: -repeat runs each seed several times. TMPDIR=/dev/shm saves the disk's syncs.
package simulation
