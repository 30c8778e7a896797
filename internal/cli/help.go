package cli

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// help adds each command's examples to kong's help.
func help() kong.Option {
	return kong.Help(func(options kong.HelpOptions, line *kong.Context) error {
		options.Compact, options.WrapUpperBound = true, 120
		command := line.Selected()
		if command == nil {
			return kong.DefaultHelpPrinter(options, line)
		}
		for _, flag := range command.Flags {
			// Every command that connects takes all settings, so that one command line serves for all.
			flag.Hidden = flag.Hidden || command.Name != "run" && flag.Group != nil && flag.Group.Key == "Running"
		}
		if err := kong.DefaultHelpPrinter(options, line); err != nil {
			return err
		}
		printExamples(line.Stdout, command)
		if command.Name == "run" && len(command.Positional) == 0 { // this is also a Go job's plain --help
			fmt.Fprintln(line.Stdout, "\nThe word run may be left out. Other commands:")
			for _, other := range line.Model.Children[1:] {
				fmt.Fprintf(line.Stdout, "  %-14s%s\n", other.Name, other.Help)
			}
		}
		return nil
	})
}

// printExamples prints what a command's Examples method gives: arguments, without the job file.
func printExamples(w io.Writer, command *kong.Node) {
	examples, ok := reflect.TypeAssert[interface{ Examples() []string }](command.Target.Addr())
	if !ok {
		return
	}
	start := command.FullPath()
	if len(command.Positional) > 0 && command.Positional[0].Required {
		start += " job.yaml"
	}
	fmt.Fprintln(w, "\nExamples:")
	for _, example := range examples.Examples() {
		fmt.Fprintln(w, " ", strings.TrimSpace(start+" "+example))
	}
}

// helpPath returns the command whose help explains a parse error.
func helpPath(parser *kong.Kong, err error) string {
	if parse, ok := errors.AsType[*kong.ParseError](err); ok && parse.Context != nil && parse.Context.Selected() != nil {
		return parse.Context.Selected().FullPath()
	}
	return parser.Model.Name
}

// version is that of the Braid module, which in a Go job is a dependency.
func version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		modules := append([]*debug.Module{&build.Main}, build.Deps...)
		if i := slices.IndexFunc(modules, func(m *debug.Module) bool { return m.Path == "github.com/braid/braid" }); i >= 0 {
			return modules[i].Version
		}
	}
	return "(devel)"
}
