package model

import "sync"

// maxCachedBytes bounds the keys of a cache. A full one starts again.
const maxCachedBytes = 1 << 20

// cache remembers what was made from a schema's text. Its zero value is empty. It is safe for concurrent use.
type cache[V any] struct {
	mu     sync.Mutex
	values map[string]V
	bytes  int
}

func (c *cache[V]) get(schema []byte, build func([]byte) V) V {
	c.mu.Lock()
	defer c.mu.Unlock()
	if value, isKnown := c.values[string(schema)]; isKnown {
		return value
	}
	if c.values == nil || c.bytes > maxCachedBytes {
		c.values = map[string]V{}
		c.bytes = 0
	}
	value := build(schema)
	c.values[string(schema)] = value
	c.bytes += len(schema)
	return value
}
