package auth

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

// storeKey is the key of a vault's records, for secrets that are stored elsewhere.
// A sealed secret has the form of a sealed record, in base64.
type storeKey struct {
	key   *key
	vault *Vault
}

// StoreKey loads the key, and never makes one. If there is none, the error has the code not_found.
func (v *Vault) StoreKey() (core.StoreKey, error) {
	k, err := loadKey(v.keyFile)
	if errors.Is(err, errNoKey) {
		return nil, diag.Errorf(diag.NotFound, "%v", err)
	}
	if err != nil {
		return nil, err
	}
	return storeKey{key: k, vault: v}, nil
}

// MakeStoreKey returns the key that a new record would be encrypted with.
func (v *Vault) MakeStoreKey(ctx context.Context) (core.StoreKey, error) {
	k, err := v.keyForWriting(ctx)
	if err != nil {
		return nil, err
	}
	return storeKey{key: k, vault: v}, nil
}

// Seal implements core.StoreKey.
func (s storeKey) Seal(name, secret string) string {
	sealed := s.key.seal(firstFormat, sealedName(name), []byte(secret))
	return base64.StdEncoding.EncodeToString(sealed)
}

// Open implements core.StoreKey.
func (s storeKey) Open(name, text string) (string, error) {
	sealed, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return "", errDamaged
	}
	secret, err := s.key.open(sealedName(name), sealed)
	return string(secret), err
}

// sealedName differs from the id of every record, since that has no NUL character.
func sealedName(name string) string { return "\x00" + name }

// Check implements core.StoreKey.
func (s storeKey) Check(ctx context.Context) error {
	records, err := s.vault.listStored(ctx)
	if err != nil && !errors.Is(err, errNoVault) {
		return err
	}
	for _, stored := range records {
		if err := s.key.checkHeader(stored.Sealed); err != nil {
			return fmt.Errorf("the auth record %q can't be read: %w", stored.ID, err)
		}
	}
	return nil
}
