// Package integration tests Braid from outside, on Kafka. docs/testing.md says how to run it.
package integration
