package sources

import (
	"context"

	"github.com/wf/wf/core"
)

var (
	_ core.KeyCatalog = (*Catalog)(nil)
	_ core.KeyMaker   = (*Catalog)(nil)
)

// StoreKey returns the key of the auth records, and never makes one. It reads the
// key each time, so one that is brought back works without a restart.
func (c *Catalog) StoreKey() (core.StoreKey, error) { return c.vault.StoreKey() }

// MakeStoreKey is StoreKey that makes the key, as storing the first auth record does.
func (c *Catalog) MakeStoreKey(ctx context.Context) (core.StoreKey, error) {
	return c.vault.MakeStoreKey(ctx)
}
