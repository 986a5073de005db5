package mcp

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/web"
)

// Challenge asks the server who authorizes it, by a request that has no
// credential and opens no session. It is only for the transports http and sse.
func (s *source) Challenge(ctx context.Context) (auth.Challenge, error) {
	t, found := s.resolve(&auth.Credential{})
	if len(found) > 0 {
		return auth.Challenge{}, found.first()
	}
	ctx, cancel := context.WithTimeout(ctx, s.connectTimeout)
	defer cancel()
	client := &http.Client{Transport: web.NewTransport(s.connectTimeout), CheckRedirect: t.checkRedirect}
	resp, err := client.Do(s.challengeRequest(ctx, t))
	if err != nil {
		// The unwrapped error is without the URL, which may hold a secret.
		return auth.Challenge{}, errors.New(t.hide(errors.Unwrap(err).Error()))
	}
	defer resp.Body.Close()
	return auth.Challenge{URL: t.url, Status: resp.StatusCode, Header: resp.Header}, nil
}

// challengeRequest returns a ping, or on the older transport a request for its stream.
func (s *source) challengeRequest(ctx context.Context, t target) *http.Request {
	method := http.MethodPost
	body := `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	if s.kind == kindSSE {
		method = http.MethodGet
		body = ""
	}
	// This can't fail, since the address has been parsed.
	req, _ := http.NewRequestWithContext(ctx, method, t.url.String(), strings.NewReader(body))
	req.Close = true
	req.Header = t.header
	req.Header.Del("Authorization")
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, "+eventStreamType)
	return req
}
