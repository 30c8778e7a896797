package confluent

import (
	"maps"
	"sync"
	"sync/atomic"
)

// A cache is read for every record and written once for each schema, so reading takes no lock.
type cache[K comparable, V any] struct {
	entries atomic.Pointer[map[K]V]
	writing sync.Mutex
}

func (c *cache[K, V]) find(key K) (value V, ok bool) {
	if entries := c.entries.Load(); entries != nil {
		value, ok = (*entries)[key]
	}
	return value, ok
}

// get returns the key's value, which it loads the first time. A failure is not remembered.
func (c *cache[K, V]) get(key K, load func() (V, error)) (V, error) {
	if value, ok := c.find(key); ok {
		return value, nil
	}
	value, err := load()
	if err != nil {
		return value, err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	grown := map[K]V{key: value}
	if entries := c.entries.Load(); entries != nil {
		maps.Copy(grown, *entries) // whoever came first wins
	}
	c.entries.Store(&grown)
	return grown[key], nil
}
