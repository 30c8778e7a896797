package syntax

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Position is a place in a file. The zero value marks what the file does not have.
type Position struct{ Line, Column int }

// Given reports whether the file has the thing.
func (p Position) Given() bool { return p.Line > 0 }

// A Problem is a mistake in a job file, or a warning about it.
type Problem struct {
	File         string
	Line, Column int
	// Hint suggests a mend, and may be empty.
	Message, Hint string
}

// String returns the problem as compilers write one.
func (p Problem) String() string {
	text := fmt.Sprintf("%s:%d:%d: %s", p.File, p.Line, p.Column, p.Message)
	if p.Hint != "" {
		text += "; " + p.Hint
	}
	return text
}

// Problems is the error that lists a file's mistakes.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// Add notes a problem.
func (ps *Problems) Add(at Position, message, hint string) {
	*ps = append(*ps, Problem{Line: at.Line, Column: at.Column, Message: message, Hint: hint})
}

// In returns the problems as those of a file: in its order, and each once.
func (ps Problems) In(file string) Problems {
	for i := range ps {
		ps[i].File = file
	}
	slices.SortStableFunc(ps, func(a, b Problem) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	return slices.Compact(ps)
}

// A Mapping is what each struct of a file knows about itself.
type Mapping struct {
	Position
	// Kind is the key marked "one" that it has.
	Kind string
	// Broken says that a mistake inside it has been reported.
	Broken bool
}

func (m *Mapping) mapping() *Mapping { return m }

// A Text is a scalar as it was written.
type Text struct {
	Position
	Value string
	// Tag is the type that YAML gives it, such as !!int.
	Tag string
	// margin is the columns from Position to the text's start, or -1 if its characters cannot be placed.
	margin int
}

// At returns the position of a character of the text, or else that of the whole.
func (t Text) At(offset int) Position {
	if t.margin < 0 {
		return t.Position
	}
	return Position{t.Line, t.Column + t.margin + offset}
}

// Slice returns a part of the text, by byte offsets.
func (t Text) Slice(from, to int) Text {
	return Text{Position: t.At(len([]rune(t.Value[:from]))), Value: t.Value[from:to], margin: min(t.margin, 0)}
}

// IsNull reports whether the text is YAML's null.
func (t Text) IsNull() bool { return t.Tag == "!!null" }

// Values returns what a list of texts says.
func Values(texts []Text) []string {
	values := make([]string, len(texts))
	for i, text := range texts {
		values[i] = text.Value
	}
	return values
}

// A Flag is true or false.
type Flag struct {
	Position
	Value bool
}

// A Tree is any YAML: a scalar, a mapping or a list.
type Tree struct {
	Text
	IsMapping, IsList bool
	Fields            Named[Tree]
	Items             []Tree
}

// A List is a sequence. One item may be written without the brackets.
type List[T any] []T

// Named is a mapping whose keys are names of the user's choice, in the file's order.
type Named[T any] []Entry[T]

// An Entry is a name and what it names.
type Entry[T any] struct {
	Name  Text
	Value T
}

func (Named[T]) named() {}

// Names lists the names.
func (n Named[T]) Names() []string {
	names := make([]string, len(n))
	for i, entry := range n {
		names[i] = entry.Name.Value
	}
	return names
}

// Find returns what has a name.
func (n Named[T]) Find(name string) (value T, found bool) {
	for _, entry := range n {
		if entry.Name.Value == name {
			return entry.Value, true
		}
	}
	return value, false
}
