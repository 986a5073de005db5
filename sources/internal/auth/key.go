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
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/wf/wf/core/record"
)

const (
	keyVariable = "WF_STORE_KEY"
	minKeyChars = 32
	aesKeyBytes = 32

	keyIDBytes = 8
	// A sealed record starts with a header, which is one byte of its format and then the
	// key's id. AES-256-GCM's nonce, ciphertext and tag follow.
	headerBytes = 1 + keyIDBytes
)

// The formats of a sealed record. They are encrypted alike. A record has the lowest format
// whose readers all know its kind, since an older wf would take an unknown kind for a bearer token.
const (
	firstFormat = 1
	// latestFormat adds the kinds basic and oauth_client_credentials.
	latestFormat = 2
)

var (
	errNoKey   = errors.New("the store's key is missing")
	errNewer   = errors.New("it was written by a newer version of wf: upgrade wf")
	errDamaged = errors.New("it is damaged")
)

// key encrypts and decrypts records.
type key struct {
	aead cipher.AEAD
	// id tells a record of another key from a damaged one.
	id []byte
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
	if last := lastKey.Load(); last != nil && last.text == text && last.key.origin == origin {
		return last.key, nil
	}
	k, err := deriveKey(text, origin)
	if err != nil {
		return nil, err
	}
	lastKey.Store(&derivedKey{text: text, key: k})
	return k, nil
}

// lastKey spares each delivery to a webhook the derivation. The text is still read each time.
var lastKey atomic.Pointer[derivedKey]

type derivedKey struct {
	text string
	key  *key
}

func deriveKey(text, origin string) (*key, error) {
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
	return &key{aead: aead, id: derived[aesKeyBytes:], origin: origin}, nil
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
	plain, _ := json.Marshal(c) // It has no value that JSON can't hold.
	return record.Secret{ID: id, Kind: c.Kind, Sealed: k.seal(formatOf(c.Kind), id, plain), UpdatedAt: time.Now()}
}

func formatOf(kind string) byte {
	if kind == kindBasic || kind == kindOAuthClient {
		return latestFormat
	}
	return firstFormat
}

// openRecord decrypts what sealRecord made.
func (k *key) openRecord(id string, sealed []byte, into *content) error {
	plain, err := k.open(id, sealed)
	if err != nil && !errors.Is(err, errDamaged) {
		return err
	}
	if err != nil || json.Unmarshal(plain, into) != nil {
		return fmt.Errorf("%w; set it again", errDamaged)
	}
	return nil
}

// seal encrypts a text. The header and the name are authenticated with it, and not encrypted.
func (k *key) seal(format byte, name string, plain []byte) []byte {
	header := slices.Concat([]byte{format}, k.id)
	return k.aead.Seal(header, nil, plain, slices.Concat(header, []byte(name)))
}

// open decrypts what seal made under the same name.
func (k *key) open(name string, sealed []byte) ([]byte, error) {
	if len(sealed) < headerBytes {
		return nil, errDamaged
	}
	if err := k.checkHeader(sealed); err != nil {
		return nil, err
	}
	plain, err := k.aead.Open(nil, nil, sealed[headerBytes:], slices.Concat(sealed[:headerBytes], []byte(name)))
	if err != nil {
		return nil, errDamaged
	}
	return plain, nil
}

// checkHeader refuses what was sealed with another key, or in a later format. What
// is too short to have a header passes, and open finds it damaged.
func (k *key) checkHeader(sealed []byte) error {
	switch {
	case len(sealed) < headerBytes:
		return nil
	case sealed[0] > latestFormat:
		return errNewer
	case !bytes.Equal(sealed[1:headerBytes], k.id):
		return fmt.Errorf("the store's key in %s is not the one that it was encrypted with", k.origin)
	}
	return nil
}
