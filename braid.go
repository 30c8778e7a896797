// Package braid turns a graph of typed streams into a service on Kafka.
//
// A job's main function is one call to [Main]. Build the graph with the packages
// [github.com/braid/braid/topology] and [github.com/braid/braid/codecs].
package braid

import (
	"os"

	"github.com/braid/braid/internal/cli"
	"github.com/braid/braid/topology"
)

// Main runs the job that build describes, and exits the process. The program takes the flags and
// BRAID_ variables of "processor run", and has its signals, logs, metrics, page and exit codes.
// With check, graph, reset or dead-letters as its first argument, it does that instead.
//
// The name is the default of --id: the consumer group, and the prefix of the job's own topics.
func Main(name string, build func(g *topology.Graph)) {
	os.Exit(cli.GoJob(cli.OS(), name, build))
}
