package auth

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	keyVariable = "WF_STORE_KEY"
	minKeyChars = 32
	// format is the first byte of what is sealed. The key's mark follows, then
	// AES-256-GCM's nonce, text and tag.
	format    = 1
	markBytes = 8
)

var errNoKey = errors.New("the store's key is missing")

type key struct {
	aead cipher.AEAD
	// head is the format and a mark, which tells another key from a damaged record.
	head []byte
	// place is where the key came from.
	place string
}

// loadKey takes $WF_STORE_KEY, else the file's text, so that either can stand in for the other.
func loadKey(file string) (*key, error) {
	text, place := os.Getenv(keyVariable), "$"+keyVariable
	if text == "" && file == "" {
		return nil, fmt.Errorf("%w: this store has no key file, so $%s must be set, to %d or more characters", errNoKey, keyVariable, minKeyChars)
	}
	if text == "" {
		data, err := os.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%w: $%s is not set, and there is no file %s", errNoKey, keyVariable, file)
		} else if err != nil {
			return nil, fmt.Errorf("reading the store's key: %w", err)
		}
		text, place = strings.TrimPrefix(string(data), "\uFEFF"), file
	}
	if text = strings.TrimSpace(text); utf8.RuneCountInString(text) < minKeyChars {
		return nil, fmt.Errorf("the store's key in %s must have %d or more characters", place, minKeyChars)
	}
	derived, err := hkdf.Key(sha256.New, []byte(text), nil, "wf auth records", 32+markBytes)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(derived[:32])
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &key{aead, append([]byte{format}, derived[32:]...), place}, err
}

// makeKey writes a key file whole, unless another process has come first.
func makeKey(file string) error {
	temp, err := os.CreateTemp(filepath.Dir(file), ".key-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.WriteString(rand.Text() + rand.Text() + "\n")
	if err = errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := os.Link(temp.Name(), file); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if dir, err := os.Open(filepath.Dir(file)); err == nil {
		_ = dir.Sync() // Windows can't, and needn't.
		_ = dir.Close()
	}
	return nil
}

// seal binds the value to id: under another, it doesn't open.
func (k *key) seal(id string, value any) []byte {
	plain, _ := json.Marshal(value) // Only strings and times are sealed.
	return k.aead.Seal(slices.Clone(k.head), nil, plain, slices.Concat(k.head, []byte(id)))
}

func (k *key) open(id string, sealed []byte, into any) error {
	if err := k.fits(sealed); err != nil {
		return err
	}
	plain, err := k.aead.Open(nil, nil, bytes.TrimPrefix(sealed, k.head), slices.Concat(k.head, []byte(id)))
	if err != nil || json.Unmarshal(plain, into) != nil {
		return errors.New("it is damaged; set it again")
	}
	return nil
}

// fits refuses what was sealed with another key, or in a later format.
func (k *key) fits(sealed []byte) error {
	switch {
	case len(sealed) < len(k.head) || bytes.HasPrefix(sealed, k.head):
		return nil
	case sealed[0] > format:
		return errors.New("it was written by a newer version of wf: upgrade wf")
	}
	return fmt.Errorf("the store's key in %s is not the one that it was encrypted with", k.place)
}
