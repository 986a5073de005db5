package auth

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/record"
)

var errNoVault = errors.New("this server has no store for auth records")

// Vault is a store's auth records. It is safe for concurrent use, also beside
// the vaults of other processes.
type Vault struct {
	// secrets is nil if there is no store.
	secrets record.Secrets
	keyFile string
	// caches maps a record's id to its *recordCache.
	caches sync.Map

	// mu guards logins, and each recordCache's refresh. It also orders
	// goroutines.Go against the end of life, so that none starts once Close is waiting.
	mu sync.Mutex
	// logins are those that have begun, and have had no callback.
	logins map[*login]bool

	// life ends at Close, which then waits for goroutines: the refreshes and the logins.
	life       context.Context
	end        context.CancelFunc
	goroutines sync.WaitGroup
	finalSave  sync.Once
}

// NewVault reads nothing yet. Without secrets, no record can be set or used.
func NewVault(secrets record.Secrets, keyFile string) *Vault {
	v := &Vault{secrets: secrets, keyFile: keyFile, logins: map[*login]bool{}}
	v.life, v.end = context.WithCancel(context.Background())
	return v
}

// cacheOf returns the one cache of a record, whether the record exists or not.
func (v *Vault) cacheOf(id string) *recordCache {
	cache, _ := v.caches.LoadOrStore(id, &recordCache{vault: v, id: id})
	return cache.(*recordCache)
}

// open decrypts a stored record. It loads the key each time, so a key that is
// brought back works without a restart.
func (v *Vault) open(stored record.Secret) snapshot {
	s := snapshot{stored: stored}
	var err error
	s.key, err = loadKey(v.keyFile)
	if err == nil {
		err = s.key.openRecord(stored.ID, stored.Sealed, &s.content)
	}
	if err != nil {
		s.err = missingError("the auth record %q can't be read: %v", stored.ID, err)
	}
	return s
}

// Set adds or replaces a record. This process sees the change at once.
func (v *Vault) Set(ctx context.Context, id string, r Record) error {
	return v.put(ctx, id, content{Record: r})
}

// put stores content under a new stamp, which outdates the sessions that have the old record.
func (v *Vault) put(ctx context.Context, id string, c content) error {
	k, err := v.keyForWriting(ctx)
	if err != nil {
		return err
	}
	c.Stamp = rand.Text()
	if err := v.secrets.Put(ctx, k.sealRecord(id, c)); err != nil {
		return err
	}
	v.cacheOf(id).reread(ctx)
	return nil
}

// keyForWriting returns the key that every record was sealed with. Only if there
// are no records does it make a key.
func (v *Vault) keyForWriting(ctx context.Context) (*key, error) {
	existing, err := v.listStored(ctx)
	if err != nil {
		return nil, err
	}
	if len(existing) == 0 {
		return loadOrMakeKey(v.keyFile)
	}
	k, err := loadKey(v.keyFile)
	if err != nil {
		return nil, wrongKeyError(existing[0].ID, err)
	}
	for _, stored := range existing {
		if err := k.checkHeader(stored.Sealed); err != nil {
			return nil, wrongKeyError(stored.ID, err)
		}
	}
	return k, nil
}

func wrongKeyError(id string, err error) error {
	return fmt.Errorf("the auth record %q can't be read: %w. "+
		"Nothing was changed; bring the key back, or delete the records and set them again", id, err)
}

func (v *Vault) listStored(ctx context.Context) ([]record.Secret, error) {
	if v.secrets == nil {
		return nil, errNoVault
	}
	return v.secrets.List(ctx)
}

// List describes the records, ordered by id. One that can't be read is listed with the reason.
func (v *Vault) List(ctx context.Context) ([]core.AuthInfo, error) {
	existing, err := v.listStored(ctx)
	if err != nil {
		return nil, err
	}
	var infos []core.AuthInfo
	for _, stored := range existing {
		opened := v.open(stored)
		info := core.AuthInfo{ID: stored.ID, Kind: stored.Kind, UpdatedAt: stored.UpdatedAt, Names: opened.names()}
		if opened.err != nil {
			info.Unreadable = opened.err.Error()
		}
		infos = append(infos, info)
	}
	return infos, nil
}

// Delete removes a record. It needs no key, so that a store whose key is lost can be cleared.
func (v *Vault) Delete(ctx context.Context, id string) error {
	if v.secrets == nil {
		return errNoVault
	}
	err := v.secrets.Delete(ctx, id)
	v.cacheOf(id).reread(ctx) // Even after an error, the record may be gone.
	return err
}

// Close drops unfinished logins, and waits for the refreshes under way, whose
// tokens would otherwise be lost. It may be called more than once.
func (v *Vault) Close() {
	v.mu.Lock()
	v.end()
	v.mu.Unlock()
	v.goroutines.Wait()
	v.finalSave.Do(func() {
		for _, cache := range v.caches.Range {
			// This is the last try for a token that the store refused, as its callers were told.
			_ = cache.(*recordCache).saveUnsaved(context.Background())
		}
	})
}
