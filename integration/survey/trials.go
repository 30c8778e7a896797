//go:build linux

package main

// A trial is one case of the survey.
type trial struct {
	name string
	// job names a Go job in jobs.go, and its twin in jobs.tmpl.
	job string
	// size is the large size, in records or, for check, in steps.
	size int

	// command is check or test. With none, the job runs on Kafka, as the other fields say.
	command    string
	feed       feed
	partitions int32 // 8 if not given
	broker     broker
	flags      []string
}

const longJob = 200 // steps

var drain = []string{"--drain"}

var trials = []trial{
	{name: "json", job: "double", size: 3_000_000, feed: doubled(20, event.json)},
	{name: "csv", job: "csv", size: 3_000_000, feed: doubled(20, event.csv)},
	{name: "avro", job: "avro", size: 3_000_000, feed: doubled(20, event.avro)},
	{name: "protobuf", job: "protobuf", size: 1_500_000, feed: doubled(0, event.protobuf)},
	{name: "10-kb", job: "double", size: 80_000, feed: doubled(10_000, event.json)},
	{name: "500-kb", job: "double", size: 1600, feed: doubled(500_000, event.json)},
	{name: "1-partition", job: "double", size: 2_000_000, feed: doubled(20, event.json), partitions: 1},
	{name: "256-partitions", job: "double", size: 2_000_000, feed: doubled(20, event.json), partitions: 256},
	{name: "keyed", job: "count", size: 2_000_000, feed: counted(0)},
	{name: "keyed-1-partition", job: "count", size: 2_000_000, feed: counted(0), partitions: 1},
	{name: "keyed-256-partitions", job: "count", size: 1_000_000, feed: counted(0), partitions: 256},
	{name: "hot-key", job: "count", size: 2_000_000, feed: counted(0.9)},
	{name: "large-state", job: "remember", size: 400_000, feed: remembered, flags: []string{"--memory", "4MiB"}},
	{name: "timers", job: "remind", size: 1_000_000, feed: reminded, flags: drain},
	{name: "sessions", job: "sessions", size: 600_000, feed: inSessions, flags: drain},
	{name: "sliding", job: "sliding", size: 1_000_000, feed: inSlidingWindows, flags: drain},
	{name: "join", job: "join", size: 600_000, feed: joined, flags: drain},
	{name: "broadcast", job: "broadcast", size: 2_000_000, feed: lookedUp},
	{name: "dead-letters", job: "double", size: 2_000_000, feed: oneInTenBad},
	{name: "embedded", job: "double", size: 2_000_000, feed: doubled(20, event.json), broker: embedded},
	{name: "embedded-tls", job: "double", size: 2_000_000, feed: doubled(20, event.json), broker: embeddedTLS},
	{name: "200-steps", job: "chain", size: 300_000, feed: chained},
	{name: "check", job: "chain", size: longJob, command: "check"},
	{name: "check-long", job: "chain", size: 10 * longJob, command: "check"},
	{name: "test", job: "test", size: 10_000, command: "test"},
	{name: "test-unordered", job: "test unordered", size: 10_000, command: "test"},
}

func trialNames() (names []string) {
	for _, t := range trials {
		names = append(names, t.name)
	}
	return names
}
