package sender_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"strings"
	"testing"
	"time"

	"github.com/wf/wf/core/internal/sender"
)

// A request passes only if a header holds the secret, or a signature of this very body and time.
func FuzzSignature(f *testing.F) {
	const secret, now = "c2VjcmV0", "1800000000"
	sign := func(key, text string) []byte {
		mac := hmac.New(sha256.New, []byte(key))
		mac.Write([]byte(text))
		return mac.Sum(nil)
	}
	// The proofs are those of the body {}, as each sender writes them.
	proofs := map[string]string{
		"github":   hex.EncodeToString(sign(secret, "{}")),
		"gitlab":   secret,
		"slack":    hex.EncodeToString(sign(secret, "v0:"+now+":{}")),
		"stripe":   hex.EncodeToString(sign(secret, now+".{}")),
		"shopify":  base64.StdEncoding.EncodeToString(sign(secret, "{}")),
		"standard": base64.StdEncoding.EncodeToString(sign("secret", "id."+now+".{}")),
	}
	prefixes := map[string]string{"github": "sha256=", "slack": "v0=", "stripe": "t=" + now + ",v1=00,v1=", "standard": "v1,AA== v1,"}
	verify := func(name, proof, at, body string) error {
		header := sender.Header{"Webhook-Id": {"id"}, "Webhook-Timestamp": {at}, "X-Slack-Request-Timestamp": {at}}
		for _, key := range []string{
			"X-Hub-Signature-256", "X-Gitlab-Token", "X-Slack-Signature", "Stripe-Signature", "X-Shopify-Hmac-Sha256", "Webhook-Signature",
		} {
			header.Set(key, proof)
		}
		s, _ := sender.Parse(name)
		return s.Verify(header, secret, time.Unix(1_800_000_000, 0), []byte(body))
	}
	for name, proof := range proofs {
		if err := verify(name, prefixes[name]+proof, now, "{}"); err != nil {
			f.Fatalf("%s: %v", name, err)
		}
		f.Add(prefixes[name]+proof, now, "{}")
	}
	f.Fuzz(func(t *testing.T, proof, at, body string) {
		for name, genuine := range proofs {
			if verify(name, proof, at, body) != nil {
				continue
			}
			// Hex has two cases. Base64 skips line ends, and its last character has bits to spare.
			written := strings.ToLower(strings.NewReplacer("\r", "", "\n", "").Replace(proof))
			hasProof := strings.Contains(written, strings.ToLower(genuine[:len(genuine)-2]))
			hasOtherTime := at != now && (name == "slack" || name == "standard")
			if !hasProof || hasOtherTime || body != "{}" && name != "gitlab" {
				t.Errorf("%s takes it", name)
			}
		}
	})
}
