// Package examples embeds the job that "processor demo" runs. Each folder beside this file has
// one job twice: as job.yaml and as main.go.
package examples

import _ "embed" // for the files below

// Temperature is the temperature job's file.
//
//go:embed temperature/job.yaml
var Temperature []byte

// Readings are lines for its topic, sensors.
//
//go:embed temperature/sensors.csv
var Readings []byte
