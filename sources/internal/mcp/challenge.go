package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/web"
)

// Challenge makes a request that has no credential and opens no session. It is for http and sse.
func (s *source) Challenge(ctx context.Context) (auth.Challenge, error) {
	t, found := s.resolve(&auth.Credential{})
	if len(found) > 0 {
		return auth.Challenge{}, fmt.Errorf("%s (%s)", found[0].Message, found[0].Path)
	}
	ctx, cancel := context.WithTimeout(ctx, s.connectTimeout)
	defer cancel()
	method, body := http.MethodPost, `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	if s.kind == legacySSE {
		method, body = http.MethodGet, ""
	}
	req, _ := http.NewRequestWithContext(ctx, method, t.url.String(), strings.NewReader(body)) // The address has been parsed.
	req.Header, req.Close = t.header, true
	req.Header.Del("Authorization")
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, "+eventStream)
	client := &http.Client{Transport: web.Transport(s.connectTimeout), CheckRedirect: (&remote{target: t}).checkRedirect}
	resp, err := client.Do(req)
	if err != nil {
		return auth.Challenge{}, errors.New(t.hide(errors.Unwrap(err).Error()))
	}
	defer resp.Body.Close()
	return auth.Challenge{URL: t.url, Status: resp.StatusCode, Header: resp.Header}, nil
}
