// Package webhook takes deliveries over HTTP, each verified by its trigger's own secret.
package webhook

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

const signatureHeader = "X-Hub-Signature-256"

// Receiver is the part of core.WorkflowApi that a webhook needs.
type Receiver interface {
	Deliver(ctx context.Context, request core.WebhookRequest) (run string, err error)
}

// Handler serves the paths "/<trigger id>". It needs no principal.
func Handler(api Receiver, maxRequestBytes int) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			w.Header().Set("Allow", http.MethodPost)
			answer(w, http.StatusMethodNotAllowed, refusal{diag.Errorf(diag.InvalidParams, "a webhook takes POST, not %s", r.Method)})
			return
		}
		body, err := readBody(w, r, int64(maxRequestBytes))
		if err != nil {
			refuse(w, err)
			return
		}
		run, err := api.Deliver(r.Context(), core.WebhookRequest{
			Trigger: strings.Trim(r.URL.Path, "/"), Body: body,
			Key:    cmp.Or(r.Header.Get("Idempotency-Key"), r.Header.Get("X-GitHub-Delivery")),
			Proves: func(secret string) bool { return proves(r.Header, body, secret) },
		})
		if err != nil {
			refuse(w, err)
			return
		}
		answer(w, http.StatusAccepted, map[string]string{"id": run})
	})
}

// readBody reads nothing of a request that its headers rule out.
func readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	if r.Header.Get(signatureHeader) == "" && bearer(r.Header) == "" {
		return nil, diag.Errorf(diag.Forbidden, `send the webhook's secret as "Authorization: Bearer <secret>", or sign the body with it in %s`, signatureHeader)
	}
	tooLarge := diag.Errorf(diag.TooLarge, "the body is past max_request_bytes (%d)", limit)
	if r.ContentLength > limit {
		return nil, tooLarge
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if _, past := errors.AsType[*http.MaxBytesError](err); past {
		return nil, tooLarge
	} else if err != nil {
		return nil, diag.Errorf(diag.InvalidParams, "the body can't be read: %v", err)
	}
	return body, nil
}

func bearer(header http.Header) string {
	if scheme, token, _ := strings.Cut(header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// proves takes either proof, since a proxy may add a bearer token of its own.
func proves(header http.Header, body []byte, secret string) bool {
	if hmac.Equal([]byte(bearer(header)), []byte(secret)) {
		return true
	}
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return hmac.Equal([]byte(strings.ToLower(header.Get(signatureHeader))), []byte("sha256="+hex.EncodeToString(mac.Sum(nil))))
}

var statuses = map[string]int{
	diag.InvalidParams: http.StatusBadRequest,
	diag.Forbidden:     http.StatusUnauthorized,
	diag.NotFound:      http.StatusNotFound,
	diag.Conflict:      http.StatusConflict,
	diag.TooLarge:      http.StatusRequestEntityTooLarge,
	diag.Unavailable:   http.StatusServiceUnavailable,
}

type refusal struct {
	Error *diag.Error `json:"error"`
}

func refuse(w http.ResponseWriter, err error) {
	known, ok := errors.AsType[*diag.Error](err)
	if !ok {
		known = diag.Errorf(diag.Internal, "%v", err)
	}
	switch known.Code {
	case diag.Forbidden:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case diag.Unavailable:
		w.Header().Set("Retry-After", "30")
	}
	answer(w, cmp.Or(statuses[known.Code], http.StatusInternalServerError), refusal{known})
}

func answer(w http.ResponseWriter, status int, reply any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(reply) // A sender who left has nobody to tell.
}
