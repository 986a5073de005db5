package store

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"

	"github.com/wf/wf/store/internal/sqlite"
)

// cache is the catalog cache. Losing it costs only time, so a damaged file is no
// error: the cache is then disabled, and holds nothing until the next start.
type cache struct {
	// db may be nil if the cache is disabled from the start.
	db   *database
	path string
	// disposable says that wf chose the file's name, so that it can't be a user's own file.
	disposable bool
	// shared says that another role is in the same database.
	shared   bool
	disabled atomic.Bool
}

func (c *cache) Get(ctx context.Context, key string) ([]byte, error) {
	if c.disabled.Load() {
		return nil, notFound("cache entry", key)
	}
	var value []byte
	err := get(c.db.read(ctx), `SELECT data FROM catalog_cache WHERE id = $1`, args{key}, &value)
	if c.disableIfDamaged(err) {
		return nil, notFound("cache entry", key)
	}
	if err != nil {
		return nil, orNotFound(err, "cache entry", key)
	}
	return value, nil
}

func (c *cache) Put(ctx context.Context, key string, value []byte) error {
	return c.exec(ctx, `INSERT INTO catalog_cache (id, data) VALUES ($1, $2)
		ON CONFLICT (id) DO UPDATE SET data = $2`, key, value)
}

func (c *cache) Delete(ctx context.Context, key string) error {
	return c.exec(ctx, `DELETE FROM catalog_cache WHERE id = $1`, key)
}

func (c *cache) exec(ctx context.Context, statement string, values ...any) error {
	if c.disabled.Load() {
		return nil
	}
	err := c.db.write(ctx, func(tx *tx) error {
		return tx.exec(statement, values...)
	})
	if c.disableIfDamaged(err) {
		return nil
	}
	return err
}

// disable stops the use of the cache. It reports whether this call was the first.
func (c *cache) disable(cause error) bool {
	first := c.disabled.CompareAndSwap(false, true)
	if first {
		slog.Warn("going on without the catalog cache", "cause", cause)
	}
	return first
}

// disableIfDamaged reports whether err says that the file is damaged, and then stops using it.
func (c *cache) disableIfDamaged(err error) bool {
	if !errors.Is(err, sqlite.ErrDamaged) {
		return false
	}
	if c.disable(err) {
		c.discardIfDamaged(err)
	}
	return true
}

// discardIfDamaged deletes a damaged file that is the cache's alone, so that the
// next opening starts afresh. It reports whether it did.
func (c *cache) discardIfDamaged(cause error) bool {
	mayDelete := c.disposable && !c.shared
	if !mayDelete || !errors.Is(cause, sqlite.ErrDamaged) {
		return false
	}
	sqlite.Discard(c.path)
	return true
}
