// Package webhook takes deliveries over HTTP, each verified by its trigger's own secret.
package webhook

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server/internal/access"
	"github.com/wf/wf/server/internal/answer"
)

// signatureHeader holds "sha256=" and the body's HMAC in hex, as GitHub sends it.
const signatureHeader = "X-Hub-Signature-256"

// Receiver is the part of core.WorkflowApi that a webhook needs.
type Receiver interface {
	Deliver(ctx context.Context, request core.WebhookRequest) (run string, err error)
}

// Handler serves the paths "/<trigger id>". It needs no principal. It answers
// 202 with the run's id once the run is stored, and doesn't wait for its end.
func Handler(api Receiver, maxRequestBytes int) http.Handler {
	limit := int64(maxRequestBytes)
	return &handler{api: api, maxBytes: limit, budget: newBudget(limit)}
}

type handler struct {
	api      Receiver
	maxBytes int64
	budget   *semaphore.Weighted
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		cause := diag.Errorf(diag.InvalidParams, "a webhook takes POST, not %s", r.Method)
		answer.Error(w, http.StatusMethodNotAllowed, cause)
		return
	}
	if err := h.checkHeaders(r); err != nil {
		refuse(w, err)
		return
	}
	unverified := &unverifiedBody{ReadCloser: r.Body, budget: h.budget}
	defer unverified.release()
	body, err := unverified.readAll(w, h.maxBytes)
	if err != nil {
		refuse(w, err)
		return
	}
	run, err := h.api.Deliver(r.Context(), core.WebhookRequest{
		Trigger:     strings.Trim(r.URL.Path, "/"),
		Body:        body,
		ContentType: r.Header.Get("Content-Type"),
		FileName:    r.URL.Query().Get("name"),
		Key:         cmp.Or(r.Header.Get("Idempotency-Key"), r.Header.Get("X-GitHub-Delivery")),
		Proves: func(secret string) bool {
			defer unverified.release()
			return proves(r.Header, body, secret)
		},
	})
	if err != nil {
		refuse(w, err)
		return
	}
	answer.JSON(w, http.StatusAccepted, map[string]string{"id": run})
}

// checkHeaders refuses a request whose body is not worth reading.
func (h *handler) checkHeaders(r *http.Request) error {
	if r.Header.Get(signatureHeader) == "" && access.Bearer(r.Header) == "" {
		return diag.Errorf(diag.Forbidden,
			`send the webhook's secret as "Authorization: Bearer <secret>", or sign the body with it in %s`,
			signatureHeader)
	}
	if r.ContentLength > h.maxBytes {
		return tooLarge(h.maxBytes)
	}
	return nil
}

// proves reports whether a request has the secret as its bearer token, or is signed
// with it. Either is enough, since a proxy may add a bearer token of its own.
func proves(header http.Header, body []byte, secret string) bool {
	if hmac.Equal([]byte(access.Bearer(header)), []byte(secret)) {
		return true
	}
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	want := "sha256=" + hex.EncodeToString(mac.Sum(nil))
	got := strings.ToLower(header.Get(signatureHeader))
	return hmac.Equal([]byte(got), []byte(want))
}

func refuse(w http.ResponseWriter, err error) {
	cause := diag.AsError(err)
	status := answer.StatusOf(cause)
	if cause.Code == diag.Forbidden { // A sender has no role: it has only failed to prove the secret.
		status = http.StatusUnauthorized
	}
	answer.Error(w, status, cause)
}
