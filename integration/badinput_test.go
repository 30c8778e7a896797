//go:build unix

package integration

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/braid/braid/integration/internal/kafkatest"
)

// expectLetters checks that the bad values, and no others, are dead letters whose reasons have the given words.
func (j *job) expectLetters(bad map[string]string) {
	j.t.Helper()
	var values []string
	for _, letter := range j.deadLetters() {
		values = append(values, string(letter.Value))
		mentions(j.t, letter.Reason, bad[string(letter.Value)])
	}
	same(j.t, "the dead letters", values, slices.Collect(maps.Keys(bad)))
}

func TestABadRowBecomesADeadLetterAndTheNextGoesOn(t *testing.T) {
	inBothForms(t, "temperature", temperatureTopics, func(t *testing.T, j *job) {
		j.kafka.Create(t, 1, "sensors")
		j.kafka.WriteLines(t, "sensors", "a,1,", "b,2,warm", "c,3", "d,4,40", "\ufeff\"e\", 5 , +7.5\r")
		j.runToEnd()
		j.expect("temperature-all", `{"id":"d","timestamp":4,"temperature":40}`, `{"id":"e","timestamp":5,"temperature":7.5}`)
		j.expectLetters(map[string]string{"a,1,": "temperature", "b,2,warm": "temperature", "c,3": "temperature"})
		for i, letter := range j.deadLetters() {
			if letter.Topic != "sensors" || letter.Offset != int64(i) {
				t.Errorf("letter %d is from %s at offset %d", i, letter.Topic, letter.Offset)
			}
		}
	})
}

const largeMessage = 4 << 20

var roomy = map[string]string{"max.message.bytes": strconv.Itoa(largeMessage)}

// noise returns text that does not compress.
func noise(size int) string {
	random := make([]byte, size/4*3)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random) // it never fails
	return base64.StdEncoding.EncodeToString(random)
}

// amongGood writes a million good records, with the bad values spread among them, and returns how many were good.
func amongGood(t *testing.T, j *job, topic string, good func(i int) string, bad map[string]string) int {
	n := 1_000_000
	if testing.Short() {
		n = 20_000
	}
	for part, poison := range slices.Sorted(maps.Keys(bad)) {
		var records []*kgo.Record
		for i := part; i < n; i += len(bad) {
			records = append(records, keyed(topic, strconv.Itoa(i), good(i)))
		}
		j.kafka.WriteWith(t, slices.Insert(records, len(records)/2, keyed(topic, "poison", poison)), kgo.ProducerBatchMaxBytes(largeMessage))
	}
	return n
}

// expectEachOnce checks that the topics together have each of n good records once.
func expectEachOnce(t *testing.T, j *job, n int, want func(i int) string, topics ...string) {
	seen, total := make([]bool, n), 0
	for _, topic := range topics {
		j.kafka.Scan(t, topic, func(r *kgo.Record) {
			i, err := strconv.Atoi(string(r.Key))
			if err != nil || seen[i] || string(r.Value) != want(i) {
				t.Fatalf("%s has a wrong or repeated record: %s=%.200s", topic, r.Key, r.Value)
			}
			seen[i] = true
			total++
		})
	}
	if total != n {
		t.Errorf("%d of %d good records arrived", total, n)
	}
}

func TestPoisonAmongAMillionCSVRecords(t *testing.T) {
	inBothForms(t, "route", []string{"sensors-east", "sensors-west", "temperature-low", "temperature-high"}, func(t *testing.T, j *job) {
		bad := map[string]string{
			"": "", "s,1": "temperature", "s,1,7,5": "column", "s,1,warm": "temperature", "s,1,NaN": "temperature", "s,1,1e999": "temperature",
			"s,9223372036854775808,1": "timestamp", "s,1.5,1": "timestamp", "\xff,1,1": "UTF-8", `"s,1,1`: "quote",
			noise(2<<20) + ",1,1": "", // a fine record, but larger than the output topic takes
		}
		j.kafka.CreateWith(t, 4, roomy, "sensors-east", "sensors-west")
		n := amongGood(t, j, "sensors-east", func(i int) string { return fmt.Sprintf("s,%d,%d.5", i, i%100) }, bad)
		j.runToEnd()
		expectEachOnce(t, j, n, func(i int) string { return fmt.Sprintf(`{"id":"s","timestamp":%d,"temperature":%d.5}`, i, i%100) },
			"temperature-low", "temperature-high")
		j.expectLetters(bad)
	})
}

func TestPoisonAmongAMillionJSONRecords(t *testing.T) {
	inBothForms(t, "relay", []string{"events", "events-errors", "events-eu", "events-other"}, func(t *testing.T, j *job) {
		const geo = `"geo":{"country":"DE"}`
		bad := map[string]string{
			"": "", "null": "", "[]": "", "a,b,c": "", `{"level":"info",` + geo: "", `{"level":"info",` + geo + `} {}`: "",
			`{` + geo + `}`: "level", `{"level":null,` + geo + `}`: "level", `{"level":3,` + geo + `}`: "level",
			`{"level":"info","geo":{}}`: "country", `{"level":"` + "\xff" + `",` + geo + `}`: "UTF-8",
			`{"level":"info",` + geo + `,"deep":` + strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000) + `}`: "nest",
		}
		good := func(i int) string { return fmt.Sprintf(`{"level":"info",%s,"n":%d}`, geo, i) }
		j.kafka.CreateWith(t, 4, roomy, "events")
		n := amongGood(t, j, "events", good, bad)
		j.runToEnd()
		expectEachOnce(t, j, n, good, "events-errors", "events-eu", "events-other")
		j.expectLetters(bad)
	})
}

func TestAnInputInTheWrongFormatStopsTheJob(t *testing.T) {
	t.Parallel()
	l := newLedger(t, kafkatest.Shared(t))
	l.kafka.Write(t, kafkatest.Records(l.input, slices.Repeat([]string{`{"not":"csv"}`}, 5000)...)...)
	mentions(t, l.start("run").Fails(), "--max-failure-rate")
}

func TestAnUnreachableBrokerGivesOneMessage(t *testing.T) {
	inBothForms(t, "users", nil, func(t *testing.T, j *job) {
		nowhere, err := kafkatest.FreeAddress()
		must(t, err)
		failsWith(t, j.start("run", "--brokers", nowhere.String(), "--connect-timeout", "1s"), nowhere.String())
	})
}

func TestAMissingInputGivesOneMessage(t *testing.T) {
	inBothForms(t, "users", usersTopics, func(t *testing.T, j *job) {
		j.kafka.Create(t, 1, "users-comma")
		failsWith(t, j.start("run"), "users-underscore")
		if slices.Contains(j.kafka.Topics(t), "users-underscore") {
			t.Error("the job created its own input")
		}
	})
}

func TestAMistypedJobFileGivesOneMessage(t *testing.T) {
	t.Parallel()
	j := newExample(t, kafkatest.Shared(t), "temperature", "yaml")
	text, err := os.ReadFile(j.file)
	must(t, err)
	before, after, found := bytes.Cut(text, []byte(": temperature < 50"))
	if !found {
		t.Fatal("the example no longer has the condition that this test mistypes")
	}
	j.file = filepath.Join(t.TempDir(), "job.yaml")
	must(t, os.WriteFile(j.file, fmt.Appendf(nil, "%s: temprature < 50%s", before, after), 0o600))

	out := j.start("run").Fails()
	mentions(t, out, fmt.Sprintf("job.yaml:%d:", bytes.Count(before, []byte("\n"))+1), "temprature", "temperature")
	if n := strings.Count(out, "job.yaml:"); n != 1 {
		t.Errorf("want one message, got %d", n)
	}
}

func TestAPanicStopsTheJobNamesTheRecordAndLosesNothing(t *testing.T) {
	t.Parallel()
	l := newLedger(t, kafkatest.Shared(t))
	l.feed(20)
	poison := l.round()
	l.kafka.WriteWith(t, poison, manualPartitions)
	l.feed(20)

	l.edit(variant{PanicAt: entry{Account: string(poison[5].Key), Number: 21}})
	mentions(t, l.start("run").Fails(), "balance", "out of its depth",
		fmt.Sprintf("topic %s, partition %d, offset %d", l.input, poison[5].Partition, poison[5].Offset))
	l.edit(variant{})
	l.runToEnd()
	l.verify()
	l.expectLetters(nil)
}
