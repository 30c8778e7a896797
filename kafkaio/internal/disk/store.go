package disk

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"
)

// ErrCorrupt marks a store that must be wiped and restored.
var ErrCorrupt = errors.New("the state directory is corrupt")

// A Store holds the state of all the instance's tasks.
type Store struct {
	db   *pebble.DB
	path string
	// broken ends when a background write fails, which Pebble would otherwise retry for ever.
	broken context.Context
}

// Options are a store's.
type Options struct {
	// Job identifies the job. A store that was another's is emptied.
	Job []byte
	// Memory is the bytes for its caches and write buffers.
	Memory int
	Log    zerolog.Logger
	// FS is by default the real file system, without Pebble's watchdog, which a failed Open would leave running.
	FS vfs.FS
}

// The first byte of each key.
const (
	jobKey = iota
	checkpointKeys
	stateKeys
)

// leastCache holds the filters of a few million keys. Without them in memory, each lookup would read a whole one.
const leastCache = 16 << 20

// Open opens the directory's store.
func (d *Dir) Open(o Options) (*Store, error) {
	broken, fail := context.WithCancelCause(context.Background())
	s := &Store{path: d.path, broken: broken}
	// The write buffers come out of the cache's size. They are small because, in a build with cgo, Pebble takes
	// them from malloc, which keeps freed ones for each thread. Large writes pass them by.
	options := &pebble.Options{
		FS: cmp.Or(o.FS, vfs.Default), DisableWAL: true, FormatMajorVersion: pebble.FormatNewest, Logger: logger{o.Log, fail},
		CacheSize: int64(max(o.Memory*2/3, leastCache)), MemTableSize: uint64(min(max(o.Memory/48, 1<<20), 256<<20)), MemTableStopWritesThreshold: 16,
		L0CompactionThreshold: 4, L0StopWritesThreshold: 64, LBaseMaxBytes: 256 << 20,
		EventListener: &pebble.EventListener{
			BackgroundError: func(err error) { fail(err) },
			DataCorruption:  func(info pebble.DataCorruptionInfo) { fail(errors.Join(ErrCorrupt, info.Details)) },
		},
	}
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	options.Levels[0].Compression = func() *sstable.CompressionProfile { return sstable.NoCompression }
	options.TargetFileSizes[0] = 16 << 20
	var err error
	if s.db, err = pebble.Open(d.storePath(), options); err != nil {
		if !errors.Is(err, syscall.ENOSPC) && !errors.Is(err, fs.ErrPermission) {
			err = errors.Join(ErrCorrupt, err)
		}
		return nil, s.explain(err)
	}
	if err := s.claim(o.Job); err != nil {
		return nil, errors.Join(err, s.db.Close())
	}
	return s, nil
}

func (s *Store) claim(job []byte) error {
	owner, err := s.get([]byte{jobKey})
	if err != nil || string(owner) == string(job) {
		return err
	}
	b := s.db.NewBatch()
	if owner != nil {
		_ = b.DeleteRange([]byte{checkpointKeys}, []byte{stateKeys + 1}, nil) // only indexed batches can fail
	}
	_ = b.Set([]byte{jobKey}, job, nil)
	return s.commit(b)
}

func (s *Store) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ENOSPC):
		return fmt.Errorf("the disk of the state directory %s is full; make room and start again, nothing is lost: %w", s.path, err)
	case pebble.IsCorruptionError(err) || errors.Is(err, fs.ErrNotExist):
		err = errors.Join(ErrCorrupt, err)
	}
	return fmt.Errorf("state directory %s: %w", s.path, err)
}

// get returns nil for an absent key.
func (s *Store) get(key []byte) ([]byte, error) {
	value, closer, err := s.db.Get(key)
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, s.explain(err)
	}
	return bytes.Clone(value), closer.Close()
}

func (s *Store) commit(b *pebble.Batch) error {
	return s.await(func() error { return errors.Join(b.Commit(pebble.NoSync), b.Close()) })
}

// await runs a write, which a full disk would stall for ever.
func (s *Store) await(write func() error) error {
	if err := s.Err(); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- write() }()
	select {
	case err := <-done:
		return s.explain(err)
	case <-s.broken.Done():
		return s.Err()
	}
}

// Err returns the failure of a background write, if there has been one.
func (s *Store) Err() error { return s.explain(context.Cause(s.broken)) }

// Sync starts to move what has been written from memory to the disk.
func (s *Store) Sync() error {
	_, err := s.db.AsyncFlush()
	return s.explain(err)
}

// Size returns the bytes on disk.
func (s *Store) Size() int64 { return int64(s.db.Metrics().DiskSpaceUsage()) }

// Tasks lists the tasks of which the store has something.
func (s *Store) Tasks() (tasks []int, err error) {
	err = s.scan([]byte{checkpointKeys}, []byte{checkpointKeys + 1}, func(key, _ []byte) bool {
		if task := int(binary.BigEndian.Uint32(key[1:])); len(tasks) == 0 || tasks[len(tasks)-1] != task {
			tasks = append(tasks, task)
		}
		return true
	})
	return tasks, err
}

func (s *Store) scan(from, to []byte, visit func(key, value []byte) bool) error {
	entries, err := s.db.NewIter(&pebble.IterOptions{LowerBound: from, UpperBound: to})
	if err != nil {
		return s.explain(err)
	}
	defer entries.Close() // visit may panic
	for more := entries.First(); more && visit(entries.Key(), entries.Value()); {
		more = entries.Next()
	}
	return s.explain(entries.Error())
}

// Close writes out what is in memory and closes the store.
func (s *Store) Close() error {
	err := s.await(s.db.Flush)
	if err != nil && !errors.Is(err, ErrCorrupt) {
		return err // a write may be stalled, and closing would wait for it
	}
	return errors.Join(err, s.db.Close())
}

// logger passes Pebble's messages on. Its fatal errors are about files that it cannot read or write.
type logger struct {
	log  zerolog.Logger
	fail func(error)
}

func (l logger) Infof(format string, args ...any)  { l.log.Trace().Msgf(format, args...) }
func (l logger) Errorf(format string, args ...any) { l.log.Debug().Msgf(format, args...) }

func (l logger) Fatalf(format string, args ...any) {
	l.fail(fmt.Errorf(format, args...))
	select {} // Pebble does not expect a return; the failure stops the process
}
