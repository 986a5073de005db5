package auth

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wf/wf/core/record"
)

const (
	// rereadEvery bounds how long another process's change to a record goes unnoticed.
	rereadEvery = time.Second
	readTimeout = 5 * time.Second
)

// recordCache is what this process knows of one record. Every Access to the record shares it.
type recordCache struct {
	vault *Vault
	id    string

	// latest is read without a lock. readMu is held while the store is read and
	// latest is replaced, so that an older state never replaces a newer.
	latest atomic.Pointer[snapshot]
	readMu sync.Mutex

	// refused is the sealed bytes of the revision whose access token a server last refused.
	refused atomic.Pointer[[]byte]
	// refresh is the latest one. Vault.mu guards it.
	refresh *refresh
	// unsaved is a refreshed record that the store doesn't have yet. It needs no lock:
	// only the one running refresh touches it, and Vault.Close after the last has ended.
	unsaved *replacement
}

// snapshot is a record at one moment, or the reason why there is none. Nobody
// modifies one that is in a recordCache.
type snapshot struct {
	content
	// stored is the revision as the store has it, and key is what opened it.
	stored record.Secret
	key    *key
	readAt time.Time
	// err is set if the record is absent or can't be read.
	err error
}

// isRecent reports whether the snapshot may be used without asking the store. A nil or failed one may not.
func (s *snapshot) isRecent() bool {
	return s != nil && s.err == nil && time.Since(s.readAt) < rereadEvery
}

// recent reads the store at most once a second for a record that works.
func (c *recordCache) recent(ctx context.Context) *snapshot {
	if latest := c.latest.Load(); latest.isRecent() {
		return latest
	}
	c.readMu.Lock()
	defer c.readMu.Unlock()
	if latest := c.latest.Load(); latest.isRecent() {
		return latest // Another caller read it while this one waited.
	}
	return c.readLocked(ctx)
}

// reread always reads the store.
func (c *recordCache) reread(ctx context.Context) *snapshot {
	c.readMu.Lock()
	defer c.readMu.Unlock()
	return c.readLocked(ctx)
}

// readLocked replaces latest with what the store has. A record that works is kept
// while the store is in trouble. The caller holds readMu.
func (c *recordCache) readLocked(ctx context.Context) *snapshot {
	if c.vault.secrets == nil {
		return &snapshot{err: missingError("%v", errNoVault)}
	}
	// Other callers use the result, so this one's cancellation must not spoil it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readTimeout)
	defer cancel()
	last := c.latest.Load()
	lastWorks := last != nil && last.err == nil
	stored, err := c.vault.secrets.Get(ctx, c.id)

	var next snapshot
	switch {
	case errors.Is(err, record.ErrNotFound):
		next.err = missingError("the credential is missing: there is no auth record %q; "+
			"wf auth set or wf auth login makes one", c.id)
	case err != nil && lastWorks:
		next = *last
	case err != nil:
		next.err = temporaryError("reading the auth record %q: %v", c.id, err)
	case lastWorks && bytes.Equal(stored.Sealed, last.stored.Sealed):
		next = *last // It is unchanged, and needs no decrypting.
	default:
		next = c.vault.open(stored)
	}
	next.readAt = time.Now()
	c.latest.Store(&next)
	return &next
}
