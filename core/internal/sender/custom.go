package sender

import (
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"strings"
	"sync"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
)

var hashes = map[string]func() hash.Hash{"sha1": sha1.New, "sha256": sha256.New, "sha512": sha512.New}

var decoders = map[string]func(string) ([]byte, error){"hex": hex.DecodeString, "base64": base64.StdEncoding.DecodeString}

var customSchema = sync.OnceValue(func() *schema.Schema {
	parsed, _ := schema.Parse([]byte(`{"type": "object", "required": ["header"], "additionalProperties": false, "properties": {
		"header": {"type": "string", "pattern": "^[A-Za-z0-9_.-]+$"},
		"hmac": {"enum": ["sha256", "sha1", "sha512"]},
		"encoding": {"enum": ["hex", "base64"]},
		"prefix": {"type": "string"}}}`)) // It has no mistakes.
	return parsed
})

// oneHeader is a proof that lies in a single header: the HMAC of the body or, without hmac, the secret itself.
type oneHeader struct {
	name, prefix   string
	hmac, encoding string
}

func parseCustom(verify map[string]any) (*Sender, error) {
	if issues := customSchema().Validate(verify); len(issues) > 0 {
		return nil, schema.Refusal("verify is invalid", "/verify", issues)
	}
	text := func(key string) string {
		s, _ := verify[key].(string)
		return s
	}
	proof := oneHeader{name: text("header"), prefix: text("prefix"), hmac: text("hmac"), encoding: text("encoding")}
	if proof.hmac == "" && proof.encoding != "" {
		return nil, diag.Errorf(diag.InvalidParams,
			`verify.encoding goes with "hmac"; without that, the header holds the secret itself`)
	}
	return &Sender{ProofHeader: proof.name, claims: proof.claims, missing: missingHeader(proof.name)}, nil
}

func (o oneHeader) claims(h Header) []claim {
	text := h.Get(o.name)
	if text == "" {
		return nil
	}
	if len(text) < len(o.prefix) || !strings.EqualFold(text[:len(o.prefix)], o.prefix) {
		return []claim{{}} // A proof is offered, and is wrong.
	}
	text = strings.TrimSpace(text[len(o.prefix):])
	if o.hmac == "" {
		return []claim{{values: [][]byte{[]byte(text)}}}
	}
	decode := decoders[cmp.Or(o.encoding, "hex")]
	return []claim{{values: decodeEach(decode, text), newHash: hashes[o.hmac]}}
}

func missingHeader(names string) string {
	return "the request isn't signed: this webhook needs " + names
}
