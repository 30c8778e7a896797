//go:build unix

package integration

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/braid/braid/integration/internal/kafkatest"
)

var temperatureTopics = []string{"sensors", "temperature-low", "temperature-high", "temperature-all", "temperature-labelled", "temperature-status"}

func TestTemperature(t *testing.T) {
	inBothForms(t, "temperature", temperatureTopics, func(t *testing.T, j *job) {
		file, err := os.ReadFile(kafkatest.Root + "/examples/temperature/sensors.csv")
		must(t, err)
		rows := append(strings.Fields(string(file)), "edge,9007199254740993,50")
		j.kafka.Create(t, 3, "sensors")
		j.kafka.WriteLines(t, "sensors", rows...)
		j.runToEnd()

		var low, high, labelled, status []string
		for _, row := range rows {
			cells := strings.Split(row, ",")
			band, label, health := &high, "Warning", "warning"
			if cells[0] == "sensor_1" || cells[0] == "sensor_3" {
				band, label, health = &low, "Normal", "healthy"
			}
			const withStatus = `{"id":%q,"temperature":%s,"status":%q}`
			*band = append(*band, fmt.Sprintf(`{"id":%q,"timestamp":%s,"temperature":%s}`, cells[0], cells[1], cells[2]))
			labelled = append(labelled, fmt.Sprintf(withStatus, cells[0], cells[2], label))
			status = append(status, fmt.Sprintf(withStatus, cells[0], cells[2], health))
		}
		if len(low) != 3 || len(high) != 9 {
			t.Fatalf("the reference readings have changed: %d low and %d high", len(low), len(high))
		}
		j.expect("temperature-low", low...)
		j.expect("temperature-high", high...)
		j.expect("temperature-all", slices.Concat(low, high)...)
		j.expect("temperature-labelled", labelled...)
		j.expect("temperature-status", status...)
	})
}

func TestNumbers(t *testing.T) {
	topics := []string{"numbers-a", "numbers-b", "numbers-all", "numbers-odd", "numbers-even-low", "numbers-even-high"}
	inBothForms(t, "numbers", topics, func(t *testing.T, j *job) {
		j.kafka.Create(t, 2, "numbers-a", "numbers-b")
		j.kafka.WriteLines(t, "numbers-a", "1", "2", "3", "4", "5", "-3")
		j.kafka.WriteLines(t, "numbers-b", "6", "7", "8", "9", "10")
		j.runToEnd()
		j.expect("numbers-all", "-3", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10")
		j.expect("numbers-odd", "-3", "1", "3", "5", "7", "9")
		j.expect("numbers-even-low", "2", "4")
		j.expect("numbers-even-high", "6", "8", "10")
	})
}

func TestUsers(t *testing.T) {
	inBothForms(t, "users", usersTopics, func(t *testing.T, j *job) {
		j.kafka.Create(t, 2, "users-comma", "users-underscore")
		j.kafka.WriteLines(t, "users-comma", "user:tom,age:18", "a_b,c,d")
		j.kafka.WriteLines(t, "users-underscore", "user:jack_age:18", "a,b_c_d")
		j.runToEnd()
		j.expect("users", "user:tom-age:18", "user:jack-age:18", "a_b-c-d", "a,b-c-d")
	})
}

func TestCities(t *testing.T) {
	topics := []string{"cities-1", "cities-2", "cities-3", "integers", "cities-over-30", "cities-twice", "cities-text"}
	inBothForms(t, "cities", topics, func(t *testing.T, j *job) {
		city := func(name string, value int) string { return fmt.Sprintf(`{"city":%q,"value":%d}`, name, value) }
		first := []string{city("shanghai", 15), city("beijing", 25)}
		second := []string{city("sichuan", 35), city("chongqing", 45)}
		third := []string{city("shenzheng", 55), city("guanzhou", 65)}
		j.kafka.Create(t, 2, topics[:4]...)
		j.kafka.WriteLines(t, "cities-1", first...)
		j.kafka.WriteLines(t, "cities-2", second...)
		j.kafka.WriteLines(t, "cities-3", append(third, city("edge", 30))...)
		j.kafka.WriteLines(t, "integers", "2", "3")
		j.runToEnd()
		j.expect("cities-over-30", slices.Concat(second, third)...)
		j.expect("cities-twice", slices.Concat(first, first)...)
		j.expect("cities-text", "(shanghai,15)", "(beijing,25)", "2", "3")
	})
}
