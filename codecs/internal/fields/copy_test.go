package fields

import (
	"reflect"
	"slices"
	"testing"
	"time"
)

func TestCopiesKnowWhichWordsArePointers(t *testing.T) {
	type pair struct {
		N    int
		Text string
	}
	type mixed struct {
		Flags [2]bool
		Pairs [2]pair
		List  []int
		Any   any
		Map   map[string]int
	}
	const n, p = false, true
	if got, want := pointerWords(reflect.TypeFor[mixed]()), []bool{n, n, p, n, n, p, n, p, n, n, p, p, p}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for _, v := range []any{
		&mixed{[2]bool{true, true}, [2]pair{{1, "a"}, {2, "b"}}, []int{3}, 4, map[string]int{"c": 5}},
		&[3]bool{true, false, true}, new(true), new(1.5), new(time.Now()), &struct{}{},
	} {
		boxer := BoxerOf(reflect.TypeOf(v).Elem())
		if clone := boxer.Clone(v); !reflect.DeepEqual(clone, v) {
			t.Errorf("the clone of %v is %v", v, clone)
		}
	}
}
