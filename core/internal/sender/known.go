package sender

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"strings"

	"github.com/wf/wf/core/diag"
)

var (
	bearerToken     = oneHeader{name: "Authorization", prefix: "Bearer "}
	githubSignature = oneHeader{name: "X-Hub-Signature-256", prefix: "sha256=", hmac: "sha256"}
)

// byDefault takes either proof, since a proxy may add a bearer token of its own.
var byDefault = &Sender{
	claims:  func(h Header) []claim { return append(bearerToken.claims(h), githubSignature.claims(h)...) },
	missing: `send the webhook's secret as "Authorization: Bearer <secret>", or sign the body with it in X-Hub-Signature-256`,
}

// known has the senders that verify can name.
var known = map[string]*Sender{
	"none": {},
	"github": {
		PayloadField: "payload",
		claims:       githubSignature.claims,
		missing:      missingHeader("X-Hub-Signature-256"),
		deliveryID:   func(r Request) string { return r.Header.Get("X-GitHub-Delivery") },
		handshake:    githubPing,
	},
	"gitlab": {
		claims:     oneHeader{name: "X-Gitlab-Token"}.claims,
		missing:    missingHeader("X-Gitlab-Token"),
		deliveryID: func(r Request) string { return r.Header.Get("Idempotency-Key") },
	},
	"slack": {
		IssuesSecret: true,
		PayloadField: "payload", // A pressed button, a shortcut or a dialog comes so.
		claims:       slackClaims,
		missing:      missingHeader("X-Slack-Signature and X-Slack-Request-Timestamp"),
		deliveryID:   func(r Request) string { return cmp.Or(r.Field("event_id"), r.Field("trigger_id")) },
		handshake:    slackURLVerification,
	},
	"stripe": {
		IssuesSecret: true,
		claims:       stripeClaims,
		missing:      missingHeader("Stripe-Signature, with its time"),
		deliveryID:   func(r Request) string { return r.Field("id") },
	},
	"shopify": {
		IssuesSecret: true,
		claims:       oneHeader{name: "X-Shopify-Hmac-Sha256", hmac: "sha256", encoding: "base64"}.claims,
		missing:      missingHeader("X-Shopify-Hmac-Sha256"),
		deliveryID:   shopifyDeliveryID,
	},
	"standard": {
		IssuesSecret: true,
		claims:       standardClaims,
		missing:      missingHeader("webhook-id, webhook-timestamp and webhook-signature"),
		decodeKey:    standardKey,
		deliveryID:   func(r Request) string { return standardHeader(r.Header, "id") },
	},
}

func githubPing(r Request) *Handshake {
	if r.Header.Get("X-GitHub-Event") != "ping" {
		return nil
	}
	return &Handshake{Name: "ping"}
}

func slackClaims(h Header) []claim {
	signature := h.Get("X-Slack-Signature")
	at := h.Get("X-Slack-Request-Timestamp")
	if signature == "" || at == "" {
		return nil
	}
	values := decodeEach(hex.DecodeString, withPrefix("v0=", []string{signature})...)
	return []claim{{values: values, newHash: sha256.New, signedPrefix: "v0:" + at + ":", signedAt: at}}
}

func slackURLVerification(r Request) *Handshake {
	if r.Field("type") != "url_verification" {
		return nil
	}
	return &Handshake{Name: "url_verification", Answer: map[string]any{"challenge": r.Field("challenge")}}
}

// stripeClaims reads "t=TIME,v1=HEX". It has a v1 for each secret while Stripe replaces one.
func stripeClaims(h Header) []claim {
	items := strings.Split(h.Get("Stripe-Signature"), ",")
	at := cmp.Or(withPrefix("t=", items)...)
	if at == "" {
		return nil
	}
	values := decodeEach(hex.DecodeString, withPrefix("v1=", items)...)
	return []claim{{values: values, newHash: sha256.New, signedPrefix: at + ".", signedAt: at}}
}

// shopifyDeliveryID has the topic in it, because one event may be sent under several.
func shopifyDeliveryID(r Request) string {
	if event := r.Header.Get("X-Shopify-Event-Id"); event != "" {
		return r.Header.Get("X-Shopify-Topic") + " " + event
	}
	return r.Header.Get("X-Shopify-Webhook-Id")
}

// standardHeader also reads the names under which Svix sends the same scheme.
func standardHeader(h Header, name string) string {
	return cmp.Or(h.Get("webhook-"+name), h.Get("svix-"+name))
}

func standardClaims(h Header) []claim {
	id := standardHeader(h, "id")
	at := standardHeader(h, "timestamp")
	signatures := strings.Fields(standardHeader(h, "signature"))
	if id == "" || at == "" || len(signatures) == 0 {
		return nil
	}
	values := decodeEach(base64.StdEncoding.DecodeString, withPrefix("v1,", signatures)...)
	return []claim{{values: values, newHash: sha256.New, signedPrefix: id + "." + at + ".", signedAt: at}}
}

func standardKey(secret string) ([]byte, error) {
	encoded := strings.TrimRight(strings.TrimPrefix(secret, "whsec_"), "=")
	key, err := base64.RawStdEncoding.DecodeString(encoded)
	if err != nil || len(key) == 0 {
		return nil, diag.Errorf(diag.InvalidParams, `the secret of Standard Webhooks is "whsec_" and then base64, and this one is not`)
	}
	return key, nil
}

// withPrefix returns the rest of each item that begins with the prefix.
func withPrefix(prefix string, items []string) []string {
	var found []string
	for _, item := range items {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(item), prefix); ok {
			found = append(found, rest)
		}
	}
	return found
}
