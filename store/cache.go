package store

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"

	"github.com/wf/wf/store/internal/sqlite"
)

// cache is the catalog cache. Once its file is found damaged it holds nothing,
// which costs only time.
type cache struct {
	db   *database
	path string
	// disposable says that we chose the file's name, so that it can't be a user's
	// own, and shared that another role is in it too.
	disposable, shared bool
	lost               atomic.Bool
}

func (c *cache) Get(ctx context.Context, key string) (value []byte, err error) {
	if !c.lost.Load() {
		err = get(c.db.read(ctx), `SELECT data FROM catalog_cache WHERE id = $1`, args{key}, &value)
		if !c.giveUp(err) {
			return value, named(err, "cache entry", key)
		}
	}
	return nil, notFound("cache entry", key)
}

func (c *cache) Put(ctx context.Context, key string, value []byte) error {
	return c.exec(ctx, `INSERT INTO catalog_cache (id, data) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET data = $2`, key, value)
}

func (c *cache) Delete(ctx context.Context, key string) error {
	return c.exec(ctx, `DELETE FROM catalog_cache WHERE id = $1`, key)
}

func (c *cache) exec(ctx context.Context, statement string, values ...any) error {
	if c.lost.Load() {
		return nil
	}
	err := c.db.write(ctx, func(tx *tx) error { return tx.exec(statement, values...) })
	if c.giveUp(err) {
		return nil
	}
	return err
}

// giveUp stops using the file if err says that it is damaged.
func (c *cache) giveUp(err error) bool {
	if !errors.Is(err, sqlite.ErrDamaged) {
		return false
	}
	if !c.lost.Swap(true) {
		slog.Warn("going on without the catalog cache", "cause", err)
		c.discard(err)
	}
	return true
}

// discard deletes a damaged file that is the cache's alone, so that the next
// opening starts afresh, and reports whether it did.
func (c *cache) discard(cause error) bool {
	if !c.disposable || c.shared || !errors.Is(cause, sqlite.ErrDamaged) {
		return false
	}
	sqlite.Discard(c.path)
	return true
}
