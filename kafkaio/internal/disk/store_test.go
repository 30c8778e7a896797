package disk

import (
	"errors"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

func lock(t *testing.T, path string) *Dir {
	t.Helper()
	d, err := Lock(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Unlock() })
	return d
}

func TestADirectoryHasOneOwner(t *testing.T) {
	path := t.TempDir()
	lock(t, path)
	if _, err := Lock(path); err == nil || !strings.Contains(err.Error(), "its own --state-dir") {
		t.Errorf("the second lock gave %v", err)
	}
}

func TestAFullDiskIsAClearError(t *testing.T) {
	var full atomic.Bool
	options := Options{Job: []byte("job"), Memory: 1 << 20, FS: errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if full.Load() && (op.Kind == errorfs.OpFileWrite || op.Kind == errorfs.OpCreate) {
			time.Sleep(time.Millisecond) // Pebble tries again at once
			return syscall.ENOSPC
		}
		return nil
	}))}
	check := func(when string, err error) {
		if err == nil || !strings.Contains(err.Error(), "is full; make room") || errors.Is(err, ErrCorrupt) {
			t.Errorf("%s: %v", when, err)
		}
	}
	d := lock(t, t.TempDir())
	defer full.Store(false)

	full.Store(true)
	_, err := d.Open(options)
	check("opening", err)

	full.Store(false)
	store, err := d.Open(options)
	if err != nil {
		t.Fatal(err)
	}
	full.Store(true)
	shelf := store.Shelf(0, "step")
	for i := 0; i < 200 && err == nil; i++ {
		err = errors.Join(shelf.Put([]byte{byte(i)}, make([]byte, 200<<10)), shelf.Write(Checkpoint{}))
	}
	check("writing", err)
	check("closing", store.Close())
}
