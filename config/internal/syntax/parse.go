package syntax

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Limits on a job file.
const (
	MaxBytes = 1 << 20
	MaxDepth = 64
	// MaxNodes counts keys and values, and what an alias stands for each time that it is used.
	MaxNodes = 200_000
)

const hintQuote = "put quotes around the whole expression"

// Parse reads a job file. With problems it may still return the file, whose faulty parts are marked Broken.
func Parse(data []byte) (*File, Problems) {
	var d decoder
	root := d.load(data)
	if root == nil || !d.screen(root, 0) {
		return nil, d.problems
	}
	var file File
	d.decode(root, reflect.ValueOf(&file).Elem())
	return &file, d.problems
}

func (d *decoder) load(data []byte) *yaml.Node {
	start := Position{1, 1}
	if len(data) > MaxBytes {
		d.problems.Add(start, "the file is larger than the limit of 1 MiB", "")
		return nil
	}
	documents := yaml.NewDecoder(bytes.NewReader(data))
	var root *yaml.Node
	for {
		var document yaml.Node
		err := documents.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			d.problems.Add(start, "the file is empty", "'processor init' writes a job to start from")
			return nil
		case errors.Is(err, io.EOF):
			return root
		case err != nil:
			d.unreadable(err, data)
			return nil
		case document.Content[0].Tag == "!!null":
		case root != nil:
			d.problems.Add(position(&document), "a second YAML document starts here", "keep one job in a file")
			return nil
		default:
			root = document.Content[0]
		}
	}
}

func (d *decoder) unreadable(err error, data []byte) {
	at, message, hint := Position{1, 1}, err.Error(), ""
	if load, ok := errors.AsType[*yaml.LoadError](err); ok {
		at, message = Position{max(load.Mark.Line, 1), max(load.Mark.Column, 1)}, load.Message
		switch {
		case load.Stage == yaml.ReaderStage:
			hint = "save the file as UTF-8"
		case strings.Contains(message, "depth"):
			message = fmt.Sprintf("it is nested deeper than the limit of %d", MaxDepth)
		case bytes.ContainsRune(data, '\u00a0'):
			hint = "the file has no-break spaces, as text copied from a web page may; replace them with plain ones"
		case strings.Contains(message, "expected ','"):
			hint = "check the brackets; inside {...} or [...] a comma ends a value, so " + hintQuote
		case strings.Contains(message, "tab") || strings.Contains(message, "cannot start any token"):
			hint = "indent with spaces, not tabs, and put quotes around text that starts with @, ` or %"
		default:
			hint = `check the indentation, and put quotes around an expression that has ": " or starts with a quote, a bracket, ! or *`
		}
	}
	d.problems.Add(at, "this is not valid YAML: "+message, hint)
}

var standardTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq"}

// screen holds the tree to the limits, replaces its aliases, and reports whether it is fit to decode.
func (d *decoder) screen(n *yaml.Node, depth int) bool {
	if d.nodes++; d.nodes > MaxNodes {
		d.problems.Add(position(n), fmt.Sprintf("the file has more than %d keys and values, counting its aliases in full", MaxNodes), "")
		return false
	}
	if depth > MaxDepth {
		d.problems.Add(position(n), fmt.Sprintf("this is nested deeper than the limit of %d", MaxDepth), "")
		return false
	}
	for i, child := range n.Content {
		if child.Kind == yaml.AliasNode {
			n.Content[i] = child.Alias
		}
		if !d.screen(n.Content[i], depth+1) {
			return false
		}
	}
	return true
}

// tagged catches `filter: !paid`, which YAML takes for a tag and nothing else.
func tagged(n *yaml.Node) bool {
	return n.Tag == "!" || n.Style&yaml.TaggedStyle != 0 && !slices.Contains(standardTags, n.Tag)
}

func position(n *yaml.Node) Position { return Position{n.Line, n.Column} }
