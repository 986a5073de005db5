// Package linktoken makes, checks and hides the tokens of approval links.
//
// A token names one question of one run, and ends in a signature that only the run's own key can make.
// So nothing is stored for a link, and one can be recognised after its question has closed.
// A signature has a shape of its own, by which [Hide] finds it without knowing the key.
package linktoken

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/wf/wf/internal/lazy"
)

// Segment is the part of a link between the URL of the webhook transport and the token. Links that have been sent depend on it.
const Segment = "answer"

// signaturePrefix is followed by 128 bits in hex. Neither has a character that a URL, HTML or JSON would escape.
const signaturePrefix = "wflink_"

// NewKey returns the key for the links of a new run.
func NewKey() string { return rand.Text() }

// Token is the last segment of a link.
type Token struct {
	Run       string
	Interrupt string
	signature string
}

// New returns the token for one interrupt of the run that has the key.
func New(key, run, interrupt string) Token {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(run + "." + interrupt))
	signature := signaturePrefix + hex.EncodeToString(mac.Sum(nil)[:16])
	return Token{Run: run, Interrupt: interrupt, signature: signature}
}

func (t Token) String() string { return t.Run + "." + t.Interrupt + "." + t.signature }

var tokenPattern = lazy.Regexp(`^(\w{1,64})\.(\w{1,20})\.(` + signaturePrefix + `[0-9a-f]{32})$`)

// Parse reports false for a text that doesn't have the form of a token. It doesn't check the signature.
func Parse(text string) (Token, bool) {
	parts := tokenPattern().FindStringSubmatch(text)
	if parts == nil {
		return Token{}, false
	}
	return Token{Run: parts[1], Interrupt: parts[2], signature: parts[3]}, true
}

// IsSignedWith reports whether New has made the token with that key. A run without a key has no links.
func (t Token) IsSignedWith(key string) bool {
	genuine := New(key, t.Run, t.Interrupt)
	return key != "" && hmac.Equal([]byte(t.signature), []byte(genuine.signature))
}

// signaturePattern also matches a signature that has been cut short.
var signaturePattern = lazy.Regexp(signaturePrefix + `[0-9a-f]{1,32}`)

// Hide takes the signature of every token out of a text. JSON stays valid.
func Hide(text string) string {
	if !strings.Contains(text, signaturePrefix) {
		return text
	}
	return signaturePattern().ReplaceAllLiteralString(text, "[secret]")
}
