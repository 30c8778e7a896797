// Package topology describes a job as a graph of typed streams, and runs it as tasks.
//
//	readings := tp.Source(g, "sensors", codecs.CSV[Reading]())
//	readings.Filter(func(r Reading) bool { return r.Temperature >= 50 }).Sink("hot", codecs.JSON[Reading]())
//
// # Functions
//
// A job has several tasks, and they call your functions concurrently. A variable that a function
// captures is therefore shared between them, and it is neither durable nor seen by other
// instances. Keep what must last in state: [Value], [List], [MapOf] or [BroadcastMap].
//
// A setup function, as [Process] takes, runs once for each task, and once more when the graph is
// checked. Its variables belong to that task. It must declare the same things each time.
//
// After a crash a function sees records again whose effects were not committed, so effects outside
// Kafka happen at least once. Branches share a value: do not change one in place.
//
// # Errors
//
// An error from [Reject] makes the record a dead letter. One from [Retry] has the call repeated.
// Any other error, or a panic, stops the job, and nothing of that record is committed.
//
// # Tombstones
//
// A record with a null value never reaches a function that takes a value. A step without state
// passes it to every branch, and a step with state counts and skips it, unless the step has a
// handler: see [Op.OnTombstone].
package topology
