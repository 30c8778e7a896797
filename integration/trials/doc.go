// Package trials holds long tests of real processes on a real broker, which log their figures.
// They run only on request:
//
//	BRAID_TRIALS=1 go test -v -timeout 2h ./integration/trials
package trials
