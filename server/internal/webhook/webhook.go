// Package webhook takes deliveries over HTTP. It reads and unpacks their bodies, and leaves
// all that depends on a webhook's settings, such as its sender's proof, to core.
package webhook

import (
	"context"
	"net/http"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server/internal/answer"
)

// Receiver is the part of core.WorkflowApi that a webhook needs.
type Receiver interface {
	Receive(ctx context.Context, call core.WebhookCall) (core.WebhookReply, error)
}

// Handler serves the paths "/<trigger id>". It needs no principal.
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
	if r.ContentLength > h.maxBytes {
		refuse(w, tooLarge(h.maxBytes))
		return
	}
	unverified := &unverifiedBody{ReadCloser: r.Body, budget: h.budget}
	defer unverified.release()
	body, packed, err := unverified.readUnpacked(w, r.Header.Get("Content-Encoding"), h.maxBytes)
	if err != nil {
		refuse(w, err)
		return
	}
	reply, err := h.api.Receive(r.Context(), core.WebhookCall{
		Trigger:    strings.Trim(r.URL.Path, "/"),
		Method:     r.Method,
		Header:     r.Header,
		Query:      r.URL.Query(),
		Body:       body,
		PackedBody: packed,
		OnProved:   unverified.release,
	})
	if err != nil {
		refuse(w, err)
		return
	}
	write(w, reply)
}

// write keeps a browser from running a reply, which may hold a stranger's text and have the console's origin.
func write(w http.ResponseWriter, reply core.WebhookReply) {
	for name, value := range reply.Header {
		w.Header().Set(name, value)
	}
	w.Header().Set("Content-Security-Policy", "sandbox")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(reply.Status)
	_, _ = w.Write(reply.Body) // A sender who left has nobody to tell.
}

func refuse(w http.ResponseWriter, err error) {
	cause := diag.AsError(err)
	status := answer.StatusOf(cause)
	if cause.Code == diag.Forbidden { // A sender has no role: it has only failed to prove the secret.
		status = http.StatusUnauthorized
	}
	answer.Error(w, status, cause)
}
