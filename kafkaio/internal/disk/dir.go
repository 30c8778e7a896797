// Package disk is an instance's state directory: its name, its lock and its store.
//
// The store is only a copy of the changelogs. It has no write-ahead log, since each write carries its
// changelog offset, and whatever a crash loses is replayed.
package disk

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// A Dir is a state directory that this process has locked.
type Dir struct {
	path string
	lock io.Closer
}

// Lock makes the directory if need be, and takes it.
func Lock(path string) (*Dir, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("making the state directory: %w", err)
	}
	lock, err := vfs.Default.Lock(filepath.Join(path, "braid.lock"))
	if err != nil {
		return nil, fmt.Errorf("the state directory %s cannot be locked; each instance needs its own --state-dir: %w", path, err)
	}
	return &Dir{path, lock}, nil
}

// Unlock gives the directory up.
func (d *Dir) Unlock() error { return d.lock.Close() }

var instanceName = regexp.MustCompile(`^[a-z2-7]{12}$`)

// Instance returns the name of the instance that lives here. Coming back under the same name
// is what lets it resume at once after a crash.
func (d *Dir) Instance() (string, error) {
	file := filepath.Join(d.path, "braid.instance")
	name, err := os.ReadFile(file)
	if instanceName.Match(name) {
		return string(name), nil
	}
	if err == nil || errors.Is(err, os.ErrNotExist) {
		name = []byte(strings.ToLower(rand.Text()[:12]))
		err = os.WriteFile(file, name, 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("naming the instance: %w", err)
	}
	return string(name), nil
}

// storePath has the format version in it: another version starts empty and restores.
func (d *Dir) storePath() string { return filepath.Join(d.path, "braid-store-1") }

// Wipe deletes the store, which must be closed.
func (d *Dir) Wipe() error { return os.RemoveAll(d.storePath()) }
