package scalar

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestPlainFloatsAreRoundedAsStrconvRoundsThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	texts := []string{"0", "-0", "0.0", "9007199254740993", "9007199254740995", "4503599627370497.5", "999999999999999999", ".00000000000000001"}
	for range 300_000 {
		digits := strconv.FormatUint(random.Uint64N(1e17)>>random.IntN(50)<<random.IntN(2)%1e17, 10)
		point := random.IntN(len(digits))
		texts = append(texts, digits, digits[:point]+"."+digits[point:])
	}
	for _, text := range texts {
		want, _ := strconv.ParseFloat(text, 64)
		if got, err := parseFloat([]byte(text), '.', 64); err != nil || math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%s gave %v and %v, want %v", text, got, err, want)
		}
	}
}
