//go:build race

package codecs_test

const raceDetector = true
