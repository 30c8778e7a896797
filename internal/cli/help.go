package cli

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// help adds each command's example tags to kong's help.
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
		start := command.FullPath()
		if len(command.Positional) > 0 && command.Positional[0].Required {
			start += " job.yaml"
		}
		text := "\nExamples:\n"
		for _, example := range command.Tag.GetAll("example") {
			text += "  " + strings.TrimSpace(start+" "+example) + "\n"
		}
		if command.Name == "run" && len(command.Positional) == 0 { // this is also a Go job's plain --help
			text += "\nThe word run may be left out. Other commands:\n"
			for _, other := range line.Model.Children[1:] {
				text += fmt.Sprintf("  %-14s%s\n", other.Name, other.Help)
			}
		}
		_, err := fmt.Fprint(line.Stdout, text)
		return err
	})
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
		modules := append(build.Deps, &build.Main)
		if i := slices.IndexFunc(modules, func(m *debug.Module) bool { return m.Path == "github.com/braid/braid" }); i >= 0 {
			return modules[i].Version
		}
	}
	return "(devel)"
}
