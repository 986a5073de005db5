package auth

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

const (
	// rereadEvery bounds how long another process's change to a record goes unnoticed.
	rereadEvery = time.Second
	readTimeout = 5 * time.Second
)

// Vault is a store's auth records. It is safe for concurrent use, also beside
// the vaults of other processes.
type Vault struct {
	secrets record.Secrets
	keyFile string
	cells   sync.Map // id to *cell

	// life ends at Close. mu guards that, logins, and the start of work.
	life   context.Context
	end    context.CancelFunc
	mu     sync.Mutex
	logins map[*login]bool
	work   sync.WaitGroup
	closed sync.Once
}

// NewVault reads nothing yet. Without secrets, no record can be set or used.
func NewVault(secrets record.Secrets, keyFile string) *Vault {
	v := &Vault{secrets: secrets, keyFile: keyFile, logins: map[*login]bool{}}
	v.life, v.end = context.WithCancel(context.Background())
	return v
}

// cell is what this process knows of one record.
type cell struct {
	vault *Vault
	id    string
	seen  atomic.Pointer[reading]
	// reading is held while the store is read, so that an older state never replaces a newer.
	reading sync.Mutex
	// refused is the revision whose access token a server last refused.
	refused atomic.Pointer[[]byte]
	// renewal is the latest; Vault.mu guards it.
	renewal *renewal
	// unsaved is a refreshed record that the store would not take. Only a renewal touches it.
	unsaved *swap
}

// reading is a record at one moment, or the reason why there is none.
type reading struct {
	at     time.Time
	stored record.Secret
	key    *key
	content
	err error
}

var errNoVault = errors.New("this server has no store for auth records")

func (v *Vault) cell(id string) *cell {
	c, _ := v.cells.LoadOrStore(id, &cell{vault: v, id: id})
	return c.(*cell)
}

// recent reads the store at most once a second for a record that works.
func (c *cell) recent(ctx context.Context) *reading {
	if r := c.seen.Load(); r.isRecent() {
		return r
	}
	c.reading.Lock()
	defer c.reading.Unlock()
	if r := c.seen.Load(); r.isRecent() {
		return r
	}
	return c.read(ctx)
}

func (r *reading) isRecent() bool { return r != nil && r.err == nil && time.Since(r.at) < rereadEvery }

func (c *cell) reread(ctx context.Context) *reading {
	c.reading.Lock()
	defer c.reading.Unlock()
	return c.read(ctx)
}

// read keeps a record that works while the store is in trouble.
func (c *cell) read(ctx context.Context) *reading {
	if c.vault.secrets == nil {
		return &reading{err: missing("%v", errNoVault)}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readTimeout)
	defer cancel()
	var next reading
	last := c.seen.Load()
	switch stored, err := c.vault.secrets.Get(ctx, c.id); {
	case errors.Is(err, record.ErrNotFound):
		next.err = missing("the credential is missing: there is no auth record %q; wf auth set or wf auth login makes one", c.id)
	case last != nil && last.err == nil && (err != nil || bytes.Equal(stored.Sealed, last.stored.Sealed)):
		next = *last
	case err != nil:
		next.err = failure(diag.SourceUnavailable, "reading the auth record %q: %v", c.id, err)
	default:
		next = c.vault.open(stored)
	}
	next.at = time.Now()
	c.seen.Store(&next)
	return &next
}

func (v *Vault) open(stored record.Secret) reading {
	r := reading{stored: stored}
	var err error
	if r.key, err = loadKey(v.keyFile); err == nil {
		err = r.key.open(stored.ID, stored.Sealed, &r.content)
	}
	if err != nil {
		r.err = missing("the auth record %q can't be read: %v", stored.ID, err)
	}
	return r
}

// Set adds or replaces a record.
func (v *Vault) Set(ctx context.Context, id string, r Record) error {
	return v.put(ctx, id, content{Record: r})
}

func (v *Vault) put(ctx context.Context, id string, c content) error {
	k, err := v.writingKey(ctx)
	if err != nil {
		return err
	}
	c.Stamp = rand.Text()
	if err := v.secrets.Put(ctx, k.stored(id, c)); err != nil {
		return err
	}
	v.cell(id).reread(ctx)
	return nil
}

func (k *key) stored(id string, c content) record.Secret {
	return record.Secret{ID: id, Kind: c.Kind, Sealed: k.seal(id, c), UpdatedAt: time.Now()}
}

// writingKey returns the key of the records that exist. Only if there are none does it make one.
func (v *Vault) writingKey(ctx context.Context) (*key, error) {
	all, err := v.stored(ctx)
	if err != nil {
		return nil, err
	}
	k, err := loadKey(v.keyFile)
	if errors.Is(err, errNoKey) && len(all) == 0 && v.keyFile != "" {
		if err := makeKey(v.keyFile); err != nil {
			return nil, fmt.Errorf("making the store's key: %w", err)
		}
		k, err = loadKey(v.keyFile)
	}
	for _, other := range all {
		if err == nil {
			err = k.fits(other.Sealed)
		}
		if err != nil {
			return nil, fmt.Errorf("the auth record %q can't be read: %w. Nothing was changed; bring the key back, or delete the records and set them again", other.ID, err)
		}
	}
	return k, err
}

func (v *Vault) stored(ctx context.Context) ([]record.Secret, error) {
	if v.secrets == nil {
		return nil, errNoVault
	}
	return v.secrets.List(ctx)
}

// List is ordered by id.
func (v *Vault) List(ctx context.Context) (infos []core.AuthInfo, err error) {
	all, err := v.stored(ctx)
	for _, stored := range all {
		r := v.open(stored)
		info := core.AuthInfo{ID: stored.ID, Kind: stored.Kind, UpdatedAt: stored.UpdatedAt, Names: r.names()}
		if r.err != nil {
			info.Unreadable = r.err.Error()
		}
		infos = append(infos, info)
	}
	return infos, err
}

// Delete needs no key.
func (v *Vault) Delete(ctx context.Context, id string) error {
	if v.secrets == nil {
		return errNoVault
	}
	defer v.cell(id).reread(ctx)
	return v.secrets.Delete(ctx, id)
}

// Close drops unfinished logins, and waits for the refreshes under way, whose tokens would otherwise be lost.
func (v *Vault) Close() {
	v.mu.Lock()
	v.end()
	v.mu.Unlock()
	v.work.Wait()
	v.closed.Do(func() {
		for _, c := range v.cells.Range {
			_ = c.(*cell).save(context.Background()) // Its callers have been told that the store refuses it.
		}
	})
}
