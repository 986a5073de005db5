package core

import (
	"context"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/trigger"
)

// KeyCatalog is a Catalog that lends the key of its auth records, for encrypting
// the secrets of webhooks. With any other Catalog those are stored as they are.
type KeyCatalog interface {
	// StoreKey returns the key as it is now, and never makes one. If there is none,
	// the error has the code not_found. It is asked at each delivery, so it must be quick.
	StoreKey() (StoreKey, error)
}

// StoreKey encrypts and decrypts secrets. No error of its methods holds a secret.
type StoreKey interface {
	// Seal returns a secret as encrypted text, which opens only under the same name.
	Seal(name, secret string) string
	// Open returns the secret that Seal was given, or says why it can't.
	Open(name, sealed string) (string, error)
	// Check returns an error unless this is the key that the auth records are encrypted with.
	Check(ctx context.Context) error
}

// keyLoader gives package trigger, which can't import Catalog, the store's key.
func keyLoader(catalog Catalog) func() (trigger.Key, error) {
	return func() (trigger.Key, error) {
		keys, ok := catalog.(KeyCatalog)
		if !ok {
			return nil, diag.Errorf(diag.NotFound, "this server has no key for its store")
		}
		return keys.StoreKey()
	}
}

// KeyMaker is a KeyCatalog that can make the key. With any other Catalog, a secret
// that a webhook's sender has issued can be stored only once there is a key.
type KeyMaker interface {
	// MakeStoreKey returns the key of the auth records, and makes one if there is neither a key nor a record.
	MakeStoreKey(ctx context.Context) (StoreKey, error)
}

func keyMaker(catalog Catalog) func(context.Context) (trigger.Key, error) {
	return func(ctx context.Context) (trigger.Key, error) {
		if maker, ok := catalog.(KeyMaker); ok {
			return maker.MakeStoreKey(ctx)
		}
		return keyLoader(catalog)()
	}
}
