// Package flink checks Braid's semantics against Apache Flink's: seeded random inputs go through
// the same programs on both, and the outputs must be equal. It needs Java 17 and Maven, and runs with
//
//	BRAID_FLINK=1 go test ./integration/flink
package flink
