package sender

import (
	"crypto/hmac"
	"hash"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wf/wf/core/diag"
)

// maxClockSkew is how far the time in a signature may be from this server's, in either direction.
const maxClockSkew = 5 * time.Minute

// claim is one proof that a request offers.
type claim struct {
	// values are the secret itself or, with newHash, signatures. One that is right is enough.
	values [][]byte
	// newHash, if set, is that of an HMAC over signedPrefix and the body.
	newHash      func() hash.Hash
	signedPrefix string
	// signedAt is the Unix time that signedPrefix holds, or "" for a sender that signs none.
	signedAt string
}

// CheckSecret returns an error if a secret is not of the form that the sender issues. It never repeats the secret.
func (s *Sender) CheckSecret(secret string) error {
	if strings.ContainsAny(secret, "\r\n") {
		return diag.Errorf(diag.InvalidParams, "the secret has a line break inside it; give only the one line that the sender has issued")
	}
	_, err := s.keyOf(secret)
	return err
}

func (s *Sender) keyOf(secret string) ([]byte, error) {
	if s.decodeKey == nil {
		return []byte(secret), nil
	}
	return s.decodeKey(secret)
}

// Verify returns an error of the code forbidden unless a request proves the secret.
// Bodies are the forms of its body, such as packed and unpacked, since senders differ in which they sign.
func (s *Sender) Verify(h Header, secret string, now time.Time, bodies ...[]byte) error {
	claims := s.claims(h)
	if len(claims) == 0 {
		return diag.Errorf(diag.Forbidden, "%s", s.missing)
	}
	key, err := s.keyOf(secret)
	if err != nil {
		return err
	}
	for _, c := range claims {
		if slices.ContainsFunc(bodies, func(body []byte) bool { return c.holds(key, body) }) {
			return c.checkTime(now)
		}
	}
	return diag.Errorf(diag.Forbidden, "the token or the signature doesn't match the webhook's secret")
}

func (c claim) holds(key, body []byte) bool {
	want := key
	if c.newHash != nil {
		mac := hmac.New(c.newHash, key)
		mac.Write([]byte(c.signedPrefix))
		mac.Write(body)
		want = mac.Sum(nil)
	}
	return slices.ContainsFunc(c.values, func(given []byte) bool { return hmac.Equal(given, want) })
}

func (c claim) checkTime(now time.Time) error {
	if c.signedAt == "" {
		return nil
	}
	seconds, err := strconv.ParseInt(c.signedAt, 10, 64)
	if err != nil || now.Sub(time.Unix(seconds, 0)).Abs() > maxClockSkew {
		return diag.Errorf(diag.Forbidden, "the signature's time, %.20s, is more than 5 minutes from the server's, %d",
			c.signedAt, now.Unix())
	}
	return nil
}

// decodeEach decodes signatures. One that is malformed is left out, since it can't be right.
func decodeEach(decode func(string) ([]byte, error), signatures ...string) [][]byte {
	var decoded [][]byte
	for _, text := range signatures {
		if signature, err := decode(text); err == nil {
			decoded = append(decoded, signature)
		}
	}
	return decoded
}
