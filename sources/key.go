package sources

import "github.com/wf/wf/core"

var _ core.KeyCatalog = (*Catalog)(nil)

// StoreKey returns the key of the auth records, and never makes one. It reads the
// key each time, so one that is brought back works without a restart.
func (c *Catalog) StoreKey() (core.StoreKey, error) { return c.vault.StoreKey() }
