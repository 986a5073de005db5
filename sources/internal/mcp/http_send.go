package mcp

import (
	"errors"
	"maps"
	"net/http"

	"github.com/wf/wf/sources/internal/auth"
)

// send makes a request, and turns any status but 2xx into a fault. After a 401
// it sends once more, if there may be a newer credential.
func (h *httpTransport) send(req *http.Request) (*http.Response, *fault) {
	resp, credential, f := h.sendOnce(req)
	unauthorized := f != nil && f.status == http.StatusUnauthorized && !f.sessionGone
	if !unauthorized || req.Method == http.MethodDelete {
		return resp, f
	}
	mayBeNewer := h.session.source.Auth.Refused(req.Context(), credential)
	if !mayBeNewer {
		return nil, f
	}
	retry := req.Clone(req.Context())
	if retry.GetBody != nil {
		retry.Body, _ = retry.GetBody()
	}
	resp, _, f = h.sendOnce(retry)
	return resp, f
}

// sendOnce is the only way by which a request of a session leaves, so that no
// credential goes to another host. It also returns the credential that it used.
//
// A network error comes back as an unsent fault. Only the caller can know better,
// by web.TrackSent.
func (h *httpTransport) sendOnce(req *http.Request) (*http.Response, *auth.Credential, *fault) {
	if !h.target.sameOrigin(req) {
		return nil, nil, unavailable("the server asked for messages to go to another host, which is refused")
	}
	credential, err := h.credentialFor(req)
	if err != nil {
		return nil, nil, authFault(err)
	}
	req = h.withHeaders(req, credential)
	resp, err := h.client.Do(req)
	if err != nil {
		// The unwrapped error is without the URL, which may hold a secret.
		return nil, credential, unavailable("%v", errors.Unwrap(err))
	}
	if resp.StatusCode/100 != 2 {
		defer resp.Body.Close()
		return nil, credential, h.statusFault(req, resp)
	}
	return resp, credential, nil
}

// credentialFor returns the current credential, refreshed if need be. To close
// the session is not worth a refresh, so a DELETE gets the last one again.
func (h *httpTransport) credentialFor(req *http.Request) (*auth.Credential, error) {
	if req.Method == http.MethodDelete {
		return h.lastCredential.Load(), nil
	}
	access := h.session.source.Auth
	credential, err := access.Resolve(req.Context())
	if err != nil {
		return nil, err
	}
	// A record that was replaced may be another account's, which doesn't own this session.
	if !access.Outdated(req.Context(), h.session.credential) {
		h.lastCredential.Store(credential)
	}
	return credential, nil
}

// withHeaders returns a copy of req with the configured headers and the
// credential's. The protocol's own headers win, but for Authorization.
func (h *httpTransport) withHeaders(req *http.Request, credential *auth.Credential) *http.Request {
	req = req.Clone(req.Context())
	header := maps.Clone(h.target.header)
	maps.Copy(header, credential.Header)
	for name, values := range header {
		if name == "Host" {
			req.Host = values[0]
		} else if req.Header[name] == nil || name == "Authorization" {
			req.Header[name] = values
		}
	}
	return req
}
