// Package misuse must fail to compile on each marked line, and on no other.
package misuse

import tp "github.com/braid/braid/topology"

func misuse(words tp.Stream[string], numbers tp.Stream[int], op *tp.Op[string], keyedOp *tp.KeyedOp[int, string], out tp.Outputs[string]) {
	tp.Union(words, words)
	tp.Union(words, numbers) // misuse: a union of two types

	tag := tp.NewTag[int]("numbers")
	tag.Bind(op).Emit(1)
	tag.Bind(op).Emit("one") // misuse: the wrong type for a tag
	tp.Union(numbers, tag.From(out))
	tp.Union(words, tag.From(out)) // misuse: a side output read as another type
	tag.From(words)                // misuse: a side output of a plain stream

	byText, byNumber := tp.Global(words), tp.KeyBy(numbers, func(n int) int { return n })
	tp.ConnectKeyed(byText, tp.Global(numbers))
	tp.ConnectKeyed(byText, byNumber)                     // misuse: keys of two types
	tp.KeyBy(numbers, func(n int) float64 { return 0.5 }) // misuse: a key with no exact text

	tp.Value[int](keyedOp, "count")
	tp.Value[int](op, "count")       // misuse: keyed state with no key
	op.Timer("t", tp.WallClock, nil) // misuse: a timer with no key

	length, same := func(s string) int { return len(s) }, func(n int) int { return n }
	tp.CoMap(tp.Connect(words, numbers), length, same)
	tp.CoMap(tp.Connect(words, numbers), same, length) // misuse: the sides' functions swapped
}
