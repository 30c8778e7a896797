package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/braid/braid/config/internal/suggest"
)

// Environment is the kong option that gives each flag its variable: BRAID_STATE_DIR for --state-dir.
func Environment() kong.Option { return kong.DefaultEnvars("BRAID") }

// An Entry is one setting of a job file, under its flag's name.
type Entry struct {
	Name, Value  string
	Line, Column int
}

// Fill takes from a job file each setting that neither the parsed command line nor the
// environment gave. It reports all of the file's mistakes, also in settings that were overridden.
func Fill(line *kong.Context, file string, entries []Entry) error {
	// A command's own flags, such as --yes, are not settings.
	model := kong.Must(&Flags{}, kong.NoDefaultHelp()).Model
	var names []string
	for _, flag := range model.Flags {
		names = append(names, flag.Name)
	}
	var problems []error
	for _, e := range slices.SortedFunc(slices.Values(entries), func(a, b Entry) int { return a.Line - b.Line }) {
		if err := e.fill(line, filepath.Dir(file), names); err != nil {
			problems = append(problems, fmt.Errorf("%s:%d:%d: %w", file, e.Line, e.Column, err))
		}
	}
	return errors.Join(problems...)
}

func (e Entry) fill(line *kong.Context, dir string, names []string) error {
	flags := line.Flags()
	i := slices.IndexFunc(flags, func(f *kong.Flag) bool { return f.Name == e.Name })
	switch {
	case strings.HasSuffix(e.Name, "password"):
		return fmt.Errorf("a password does not belong in a job file: use sasl-password-file or %s", passwordVariable)
	case i < 0 || !slices.Contains(names, e.Name):
		return fmt.Errorf("there is no setting %q: %s", e.Name, suggest.For(e.Name, names))
	}
	flag := flags[i]
	if (flag.PlaceHolder == "FILE" || flag.PlaceHolder == "DIR") && !filepath.IsAbs(e.Value) {
		e.Value = filepath.Join(dir, e.Value)
	}
	if flag.Enum != "" && !flag.EnumMap()[e.Value] {
		return fmt.Errorf("%s must be one of %s", e.Name, strings.Join(flag.EnumSlice(), ", "))
	}
	value := reflect.New(flag.Target.Type()).Elem()
	if err := flag.Parse(kong.ScanFromTokens(kong.Token{Type: kong.FlagValueToken, Value: e.Value}), value); err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "--"))
	}
	onLine := slices.ContainsFunc(line.Path, func(p *kong.Path) bool { return p.Flag == flag })
	inEnvironment := slices.ContainsFunc(flag.Envs, func(name string) bool { return os.Getenv(name) != "" })
	if !onLine && !inEnvironment {
		flag.Target.Set(value)
	}
	return nil
}
