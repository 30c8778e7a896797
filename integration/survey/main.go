//go:build linux

// Survey times the features that the yardstick does not, as Go jobs and as job files, at two sizes ten
// times apart. It checks each output and prints one Markdown table.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
)

// A survey has what all trials share.
type survey struct {
	brokers, processor, profiles string
	registry, dir                string
	forms                        []string
	scale                        float64
}

func main() {
	log.SetFlags(0)
	if encoded := os.Getenv(planVariable); encoded != "" {
		runGoJob(encoded)
		return
	}
	var s survey
	flag.StringVar(&s.brokers, "brokers", "127.0.0.1:19092", "a scratch broker")
	flag.StringVar(&s.processor, "processor", "", "a built cmd/processor; by default it is built first")
	flag.StringVar(&s.profiles, "profile", "", "a folder for the jobs' CPU profiles")
	flag.Float64Var(&s.scale, "scale", 1, "multiplies the number of records; check and test keep their sizes")
	names := flag.String("case", strings.Join(trialNames(), ","), "the cases to run")
	forms := flag.String("forms", "go,yaml", "the forms to run")
	flag.Parse()
	s.forms = strings.Split(*forms, ",")
	if err := errors.Join(among(s.forms, "go", "yaml"), among(strings.Split(*names, ","), trialNames()...)); err != nil {
		log.Fatal(err)
	}
	if err := s.run(context.Background(), strings.Split(*names, ",")); err != nil {
		log.Fatal(err)
	}
}

func among(chosen []string, known ...string) error {
	for _, name := range chosen {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%q is not one of %s", name, strings.Join(known, ", "))
		}
	}
	return nil
}

// run goes on after a case that fails, and returns all failures.
func (s *survey) run(ctx context.Context, names []string) (err error) {
	if s.dir, err = os.MkdirTemp("", "survey-"); err != nil {
		return err
	}
	defer os.RemoveAll(s.dir)
	if err := s.prepareFiles(); err != nil {
		return err
	}
	registry := srfake.New()
	defer registry.Close()
	registry.SeedSchema("event", 1, avroID, sr.Schema{Schema: avroSchema})
	registry.SeedSchema("money", 1, protobufID, sr.Schema{Schema: protobufSchema, Type: sr.TypeProtobuf})
	s.registry = registry.URL()

	printHeading()
	for _, t := range trials {
		if !slices.Contains(names, t.name) {
			continue
		}
		small, smallErr := s.measure(ctx, t, t.size/10)
		large, largeErr := s.measure(ctx, t, t.size)
		if failed := errors.Join(smallErr, largeErr); failed != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", t.name, failed))
			continue
		}
		printRows(t.name, small, large)
	}
	return err
}

func (s *survey) prepareFiles() error {
	if s.profiles != "" {
		if err := os.MkdirAll(s.profiles, 0o750); err != nil {
			return err
		}
	}
	if s.processor == "" {
		s.processor = filepath.Join(s.dir, "processor")
		if out, err := exec.Command("go", "build", "-o", s.processor, "github.com/braid/braid/cmd/processor").CombinedOutput(); err != nil {
			return fmt.Errorf("building the processor: %w\n%s", err, out)
		}
	}
	return os.WriteFile(filepath.Join(s.dir, "money.proto"), []byte(protobufSchema), 0o600)
}
