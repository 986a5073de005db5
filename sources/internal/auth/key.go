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
	"time"
	"unicode/utf8"

	"github.com/wf/wf/core/record"
)

const (
	keyVariable = "WF_STORE_KEY"
	minKeyChars = 32
	aesKeyBytes = 32

	// A sealed record is one byte of sealFormat, then the key's id, and then
	// AES-256-GCM's nonce, ciphertext and tag.
	sealFormat = 1
	keyIDBytes = 8
)

var errNoKey = errors.New("the store's key is missing")

// key encrypts and decrypts records.
type key struct {
	aead cipher.AEAD
	// header is the format and the key's id, with which every sealed record starts.
	// The id tells a record of another key from a damaged one.
	header []byte
	// origin is the variable or the file that the key came from, for messages.
	origin string
}

// loadKey derives the key from the text of $WF_STORE_KEY, or else of the file, so
// that either can stand in for the other. If there is neither, the error is errNoKey.
func loadKey(file string) (*key, error) {
	text, origin, err := readKeyText(file)
	if err != nil {
		return nil, err
	}
	text = strings.TrimSpace(text)
	if utf8.RuneCountInString(text) < minKeyChars {
		return nil, fmt.Errorf("the store's key in %s must have %d or more characters", origin, minKeyChars)
	}
	derived, err := hkdf.Key(sha256.New, []byte(text), nil, "wf auth records", aesKeyBytes+keyIDBytes)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(derived[:aesKeyBytes])
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, err
	}
	header := append([]byte{sealFormat}, derived[aesKeyBytes:]...)
	return &key{aead: aead, header: header, origin: origin}, nil
}

func readKeyText(file string) (text, origin string, err error) {
	if text := os.Getenv(keyVariable); text != "" {
		return text, "$" + keyVariable, nil
	}
	if file == "" {
		return "", "", fmt.Errorf("%w: this store has no key file, so $%s must be set, to %d or more characters",
			errNoKey, keyVariable, minKeyChars)
	}
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return "", "", fmt.Errorf("%w: $%s is not set, and there is no file %s", errNoKey, keyVariable, file)
	}
	if err != nil {
		return "", "", fmt.Errorf("reading the store's key: %w", err)
	}
	return strings.TrimPrefix(string(data), "\uFEFF"), file, nil // An editor may have added a byte-order mark.
}

// loadOrMakeKey is only for a store without records, where a new key can't lock any out.
func loadOrMakeKey(file string) (*key, error) {
	k, err := loadKey(file)
	if !errors.Is(err, errNoKey) || file == "" {
		return k, err
	}
	if err := makeKeyFile(file); err != nil {
		return nil, fmt.Errorf("making the store's key: %w", err)
	}
	return loadKey(file)
}

// makeKeyFile writes a key file whole, unless another process has come first. It
// uses a link, since a rename would replace that process's key.
func makeKeyFile(file string) error {
	temp, err := os.CreateTemp(filepath.Dir(file), ".key-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, writeErr := temp.WriteString(rand.Text() + rand.Text() + "\n")
	syncErr := temp.Sync()
	closeErr := temp.Close()
	if err := errors.Join(writeErr, syncErr, closeErr); err != nil {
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

// sealRecord encrypts a record for the store. It is bound to its id, and doesn't open under another.
func (k *key) sealRecord(id string, c content) record.Secret {
	plain, _ := json.Marshal(c) // It has only strings and a time.
	return record.Secret{
		ID:        id,
		Kind:      c.Kind,
		Sealed:    k.aead.Seal(slices.Clone(k.header), nil, plain, k.additionalData(id)),
		UpdatedAt: time.Now(),
	}
}

// open decrypts what sealRecord made.
func (k *key) open(id string, sealed []byte, into *content) error {
	if err := k.checkHeader(sealed); err != nil {
		return err
	}
	plain, err := k.aead.Open(nil, nil, bytes.TrimPrefix(sealed, k.header), k.additionalData(id))
	if err == nil {
		err = json.Unmarshal(plain, into)
	}
	if err != nil {
		return errors.New("it is damaged; set it again")
	}
	return nil
}

// additionalData is what is authenticated with a record, and not encrypted.
func (k *key) additionalData(id string) []byte { return slices.Concat(k.header, []byte(id)) }

// checkHeader refuses what was sealed with another key, or in a later format. What
// is too short to have a header passes, and open finds it damaged.
func (k *key) checkHeader(sealed []byte) error {
	if len(sealed) < len(k.header) || bytes.HasPrefix(sealed, k.header) {
		return nil
	}
	if sealed[0] > sealFormat {
		return errors.New("it was written by a newer version of wf: upgrade wf")
	}
	return fmt.Errorf("the store's key in %s is not the one that it was encrypted with", k.origin)
}
