package model

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/tracing"
	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/settings"
	"github.com/wf/wf/sources/internal/web"
)

const (
	// A request is sent up to maxAttempts times. The pause before each retry is twice the one before.
	maxAttempts = 4
	firstPause  = 500 * time.Millisecond
	// maxPause is the longest Retry-After that a call waits out. The driver can wait longer, and
	// without holding the run's slot.
	maxPause = 20 * time.Second
	// drainTimeout is how long the end of a response is awaited, so that its connection can be used again.
	drainTimeout = 100 * time.Millisecond
)

// post sends a request until read has taken a successful response, or trying again won't help.
func (c *call) post(ctx context.Context, to *url.URL, fields object, read func(*http.Response) *failure) *failure {
	fields["model"] = c.target.model
	body := encode(withOptions(fields, c.options))
	backoff := firstPause
	for attempt := 1; ; attempt++ {
		failed := c.postAuthorized(ctx, to, body, read)
		if failed == nil || !failed.mayPass {
			return failed
		}
		pause := failed.retryAfter
		if pause == 0 {
			pause = backoff - rand.N(backoff/4) // Calls that failed together come back apart.
		}
		if attempt == maxAttempts || pause > maxPause || !sleep(ctx, pause) {
			if attempt > 1 {
				failed.message += fmt.Sprintf(" (tried %d times)", attempt)
			}
			return failed
		}
		backoff *= 2
	}
}

// withOptions adds a source's options to a request, whose own fields win. A null takes a field out.
func withOptions(fields, options object) object {
	for name, option := range options {
		own, isSet := fields[name]
		ownObject, isOwnObject := own.(object)
		optionObject, isOptionObject := option.(object)
		switch {
		case option == nil:
			delete(fields, name)
		case !isSet:
			fields[name] = option
		case isOwnObject && isOptionObject:
			withOptions(ownObject, optionObject)
		}
	}
	return fields
}

// sleep reports whether it has waited. It doesn't begin a pause that would outlast the call.
func sleep(ctx context.Context, pause time.Duration) bool {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < pause {
		return false
	}
	select {
	case <-time.After(pause):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// postAuthorized sends a request a second time only after a 401, and only if there is another credential to try.
func (c *call) postAuthorized(ctx context.Context, to *url.URL, body []byte, read func(*http.Response) *failure) *failure {
	for isFirst := true; ; isFirst = false {
		credential, err := c.setup.Auth.Resolve(ctx)
		if err != nil {
			return unsent(auth.Problem(err).Code, "%v", err)
		}
		failed := c.postOnce(ctx, to, c.headerWith(credential), body, read)
		isRefused := failed != nil && failed.code == diag.AuthMissing
		if !isRefused || !isFirst || !c.setup.Auth.Refused(ctx, credential) {
			return failed
		}
	}
}

func (c *call) headerWith(credential *auth.Credential) http.Header {
	header := c.target.header.Clone()
	tracing.Inject(c.asked.TraceParent, c.asked.TraceState, header.Set)
	isKey := credential.Token != "" && !credential.IsOAuth
	if isKey && c.api.keyHeader != "" {
		header.Set(c.api.keyHeader, credential.Token)
	} else {
		maps.Copy(header, credential.Header)
	}
	return header
}

// postOnce follows no redirect, so the credential and the conversation go to one address only.
func (c *call) postOnce(
	ctx context.Context, to *url.URL, header http.Header, body []byte, read func(*http.Response) *failure,
) *failure {
	var isSent atomic.Bool
	ctx, cancel := context.WithCancel(web.TrackSent(ctx, &isSent))
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, to.String(), bytes.NewReader(body))
	if err != nil {
		return unsent(diag.SourceUnavailable, `"base_url" is no address that can be called`)
	}
	req.Header = header
	resp, err := c.transport.RoundTrip(req)
	if err != nil && !isSent.Load() {
		return unsent(diag.SourceUnavailable, "the model's server can't be reached: %s",
			settings.HideHost(err.Error(), c.config.BaseURL))
	}
	c.hasSent = true
	if err != nil {
		return cutShort(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return c.errorStatus(to, resp)
	}
	if failed := read(resp); failed != nil {
		return failed
	}
	giveUp := time.AfterFunc(drainTimeout, cancel)
	defer giveUp.Stop()
	_, _ = io.Copy(io.Discard, resp.Body)
	return nil
}
