package avro

import (
	"encoding/hex"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	"github.com/twmb/avro"

	"github.com/braid/braid/codecs/internal/confluent/slot"
)

func enumForm(n *avro.SchemaNode) form[string] {
	numbers := map[string]int32{}
	for i, symbol := range n.Symbols {
		numbers[symbol] = int32(i)
	}
	return as(intForm,
		func(i int32) (string, error) {
			if i < 0 || int(i) >= len(n.Symbols) {
				return "", errCorrupt
			}
			return n.Symbols[i], nil
		},
		func(symbol string) (int32, error) {
			i, ok := numbers[symbol]
			return i, fitsIf(ok)
		})
}

func fitsIf(ok bool) error {
	if ok {
		return nil
	}
	return errNoFit
}

func uuidForm(n *avro.SchemaNode) form[string] {
	return as(bytesForm(n),
		func(id []byte) (string, error) {
			s := hex.EncodeToString(id)
			return s[:8] + "-" + s[8:12] + "-" + s[12:16] + "-" + s[16:20] + "-" + s[20:], nil
		},
		func(s string) ([]byte, error) {
			id, err := hex.DecodeString(strings.ReplaceAll(s, "-", ""))
			return id, fitsIf(err == nil && len(s) == 36 && s[8] == '-' && s[13] == '-' && s[18] == '-' && s[23] == '-')
		})
}

func decimalForm(n *avro.SchemaNode) form[decimal.Decimal] {
	limit := decimal.New(1, int32(n.Precision)).BigInt
	return as(bytesForm(n),
		func(data []byte) (decimal.Decimal, error) { return slot.Decimal(data, n.Scale) },
		func(d decimal.Decimal) ([]byte, error) {
			if d = d.Shift(int32(n.Scale)); !d.IsInteger() {
				return nil, fmt.Errorf("has more than the schema's %d decimal places; round it", n.Scale)
			}
			unscaled := d.BigInt()
			fits := unscaled.BitLen()/3 < n.Precision || unscaled.CmpAbs(limit()) < 0 // a digit holds more than three bits
			return slot.TwosComplement(unscaled, n.Size), fitsIf(fits)
		})
}

const day = 24 * time.Hour

// unitOf returns what a date, a timestamp or a time of day counts, or 0.
func unitOf(n *avro.SchemaNode) time.Duration {
	switch n.Type + " " + strings.TrimPrefix(n.LogicalType, "local-") {
	case "int date":
		return day
	case "long timestamp-millis", "int time-millis":
		return time.Millisecond
	case "long timestamp-micros", "long time-micros":
		return time.Microsecond
	case "long timestamp-nanos":
		return time.Nanosecond
	}
	return 0
}

func countForm(n *avro.SchemaNode) form[int64] {
	if n.Type == "long" {
		return longForm
	}
	return as(intForm,
		func(count int32) (int64, error) { return int64(count), nil },
		func(count int64) (int32, error) { return int32(count), fitsIf(int64(int32(count)) == count) })
}

func durationForm(n *avro.SchemaNode) form[time.Duration] {
	unit := int64(unitOf(n))
	return as(countForm(n),
		func(count int64) (time.Duration, error) {
			if count <= math.MaxInt64/unit && count >= math.MinInt64/unit {
				return time.Duration(count * unit), nil
			}
			return 0, errCorrupt
		},
		func(d time.Duration) (int64, error) { return int64(d) / unit, nil })
}

// timeForm writes a date and a local timestamp as the clock in the time's own zone shows them.
func timeForm(n *avro.SchemaNode) form[time.Time] {
	const secondsInDay = int64(day / time.Second)
	unit, local := int64(unitOf(n)), strings.HasPrefix(n.LogicalType, "local-")
	if unitOf(n) == day {
		return as(countForm(n),
			func(days int64) (time.Time, error) { return time.Unix(days*secondsInDay, 0).UTC(), nil },
			func(t time.Time) (int64, error) { return wallClock(t).Truncate(day).Unix() / secondsInDay, nil })
	}
	perSecond := int64(time.Second) / unit
	at := func(count int64) (time.Time, error) {
		return time.Unix(count/perSecond, count%perSecond*unit).UTC(), nil
	}
	return as(longForm, at, func(t time.Time) (int64, error) {
		if local {
			t = wallClock(t)
		}
		count := t.Unix()*perSecond + int64(t.Nanosecond())/unit
		back, _ := at(count)
		return count, fitsIf(back.Unix() == t.Unix())
	})
}

func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.Add(time.Duration(offset) * time.Second)
}
