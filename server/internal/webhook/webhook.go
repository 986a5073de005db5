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
	"math"
	"net/http"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server/internal/access"
)

const (
	signatureHeader = "X-Hub-Signature-256"
	// minRoom is the least room for bodies that are arriving.
	minRoom = 64 << 20
)

// Receiver is the part of core.WorkflowApi that a webhook needs.
type Receiver interface {
	Deliver(ctx context.Context, request core.WebhookRequest) (run string, err error)
}

// Handler serves the paths "/<trigger id>". It needs no principal.
func Handler(api Receiver, maxRequestBytes int) http.Handler {
	limit := int64(maxRequestBytes)
	room := semaphore.NewWeighted(max(minRoom, min(limit, math.MaxInt64/4)*4))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			w.Header().Set("Allow", http.MethodPost)
			answer(w, http.StatusMethodNotAllowed, refusal{diag.Errorf(diag.InvalidParams, "a webhook takes POST, not %s", r.Method)})
			return
		}
		arriving := &arrival{ReadCloser: r.Body, room: room}
		defer arriving.leave()
		body, err := readBody(w, r, arriving, limit)
		if err != nil {
			refuse(w, err)
			return
		}
		run, err := api.Deliver(r.Context(), core.WebhookRequest{
			Trigger: strings.Trim(r.URL.Path, "/"), Body: body,
			Key: cmp.Or(r.Header.Get("Idempotency-Key"), r.Header.Get("X-GitHub-Delivery")),
			Proves: func(secret string) bool {
				defer arriving.leave()
				return proves(r.Header, body, secret)
			},
		})
		if err != nil {
			refuse(w, err)
			return
		}
		answer(w, http.StatusAccepted, map[string]string{"id": run})
	})
}

// readBody reads nothing of a request that its headers rule out.
func readBody(w http.ResponseWriter, r *http.Request, arriving *arrival, limit int64) ([]byte, error) {
	if r.Header.Get(signatureHeader) == "" && access.Bearer(r.Header) == "" {
		return nil, diag.Errorf(diag.Forbidden, `send the webhook's secret as "Authorization: Bearer <secret>", or sign the body with it in %s`, signatureHeader)
	}
	tooLarge := diag.Errorf(diag.TooLarge, "the body is past max_request_bytes (%d)", limit)
	if r.ContentLength > limit {
		return nil, tooLarge
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, arriving, limit))
	if _, past := errors.AsType[*http.MaxBytesError](err); past {
		return nil, tooLarge
	} else if errors.Is(err, errNoRoom) {
		return nil, diag.Errorf(diag.Unavailable, "%v", err)
	} else if err != nil {
		return nil, diag.Errorf(diag.InvalidParams, "the body can't be read: %v", err)
	}
	return body, nil
}

// proves takes either proof, since a proxy may add a bearer token of its own.
func proves(header http.Header, body []byte, secret string) bool {
	if hmac.Equal([]byte(access.Bearer(header)), []byte(secret)) {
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
	known := diag.AsError(err)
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
