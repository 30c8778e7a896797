// Users connects two topics that separate their fields differently, and gives them one form.
package main

import (
	"strings"

	"github.com/braid/braid"
	"github.com/braid/braid/codecs"
	tp "github.com/braid/braid/topology"
)

func main() { braid.Main("users", job) }

func job(g *tp.Graph) {
	comma := tp.Source(g, "users-comma", codecs.Text())
	underscore := tp.Source(g, "users-underscore", codecs.Text())
	tp.CoMap(tp.Connect(comma, underscore), hyphenate(","), hyphenate("_")).Sink("users", codecs.Text())
}

func hyphenate(separator string) func(string) string {
	return func(user string) string { return strings.ReplaceAll(user, separator, "-") }
}
