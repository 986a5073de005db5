package openapi

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/web"
)

const (
	// maxErrorBytes bounds the body in a failure's data, and maxQuoted the characters of it in its message.
	maxErrorBytes = 1 << 20
	maxQuoted     = 300
)

// Call sends a request a second time only after a 401, with another credential.
func (s *source) Call(ctx context.Context, call capability.Call) capability.Result {
	ctx, release := s.bind(ctx)
	defer release()
	a, err := s.current(ctx)
	if err != nil {
		return auth.Unsent(err)
	}
	op := a.operations[call.Capability]
	if op == nil {
		return capability.Failed(capability.Unsent, diag.CapabilityMissing, "the spec has no operation %q", call.Capability)
	}
	r, err := a.request(op, call)
	if err != nil {
		return capability.Failed(capability.Unsent, "invalid_input", "%v", err)
	}
	for first := true; ; first = false {
		credential, err := s.Auth.Resolve(ctx)
		if err != nil {
			return auth.Unsent(err)
		}
		x := &exchange{request: *r}
		if x.own, err = own(a.header, op.security, credential); err != nil {
			return capability.Failed(capability.Unsent, diag.AuthMissing, "%v", err)
		}
		result, refused := s.send(ctx, op, x)
		// After a 303 the write has been done, and only the reading of its result was refused.
		if !refused || !first || x.method != r.method || !s.Auth.Refused(ctx, credential) {
			s.noteCredential(a, refused, result.Error == nil && !op.security.open)
			return result
		}
	}
}

// noteCredential has source.inspect tell of a 401. The source stays ready, since
// its other operations may take the credential.
func (s *source) noteCredential(a *api, refused, accepted bool) {
	if accepted {
		a.refused.Store(nil)
	} else if refused && a.refused.Load() == nil {
		warned := a.listing
		warning := diag.Warning(diag.AuthMissing, "/auth", "at the last call, %s", s.Auth.Refusal())
		warned.Diagnostics = append([]diag.Diagnostic{warning}, warned.Diagnostics...)
		a.refused.Store(&warned)
	}
}

// own returns what the source adds to a request: its headers, under its credential.
func own(header http.Header, sec security, c *auth.Credential) (secrets, error) {
	placed, err := sec.place(c)
	all := header.Clone()
	maps.Copy(all, placed.header)
	placed.header = all
	return placed, err
}

// send also reports whether the credential was refused.
func (s *source) send(ctx context.Context, op *operation, x *exchange) (result capability.Result, refused bool) {
	resp, err := x.do(ctx, s.client)
	switch {
	case err != nil && x.left.Load():
		return capability.Failed(capability.Unanswered, capability.ConnectionLost, "the connection was lost before the answer: %v", err), false
	case err != nil:
		return capability.Failed(capability.Unsent, diag.SourceUnavailable, "the API can't be reached: %v", s.hideHost(err)), false
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 == 2 {
		return s.success(op, resp), false
	}
	result = s.failure(resp)
	if refused = resp.StatusCode == http.StatusUnauthorized && !x.abroad; refused {
		result.Error.Code, result.Error.Message = diag.AuthMissing, s.Auth.Refusal()+": "+result.Error.Message
	}
	if x.method != op.method {
		result.Delivery = capability.Unanswered
		result.Error.Message = "the request was taken, but its result can't be read: " + result.Error.Message
	}
	return result, refused
}

func (s *source) success(op *operation, resp *http.Response) capability.Result {
	data, over, err := readUpTo(resp.Body, s.MaxValueBytes)
	if over {
		return capability.Failed(capability.Answered, diag.TooLarge, "the reply is past max_value_bytes (%d)", s.MaxValueBytes)
	}
	if err != nil {
		return capability.Failed(capability.Unanswered, capability.ConnectionLost, "the reply broke off after HTTP %d: %v", resp.StatusCode, err)
	}
	body, err := op.replies.readingOf(resp.StatusCode).read(resp.Header.Get("Content-Type"), data)
	if err != nil {
		result := capability.Failed(capability.Answered, "invalid_output", "%v%s", err, s.quote(body))
		result.Error.Data = encode(object{"status": resp.StatusCode, "body": body})
		return result
	}
	return capability.Result{Output: encode(object{"status": resp.StatusCode, "headers": op.replies.headerValues(resp.Header), "body": s.hideBytes(body)})}
}

func (s *source) failure(resp *http.Response) capability.Result {
	var body any
	if data, _, err := readUpTo(resp.Body, min(maxErrorBytes, s.MaxValueBytes/8)); err == nil {
		body, _ = reading{format: undeclared}.read(resp.Header.Get("Content-Type"), data)
	}
	result := capability.Failed(capability.Answered, capability.CallFailed, "the API answered HTTP %s%s", resp.Status, s.quote(body))
	result.Error.Data = encode(object{"status": resp.StatusCode, "body": s.hideBytes(body)})
	result.RetryAfter = web.RetryAfter(resp.Header.Get("Retry-After"))
	if to, err := resp.Location(); err == nil && resp.StatusCode/100 == 3 {
		result.Error.Message += fmt.Sprintf("; its redirect to %s://%s%s is not followed", to.Scheme, to.Host, to.EscapedPath())
	}
	if resp.StatusCode == http.StatusBadGateway || resp.StatusCode == http.StatusGatewayTimeout {
		result.Delivery, result.Error.Code = capability.Unanswered, capability.ConnectionLost
	}
	return result
}

// quote returns the start of a body, for a message. It hides before it cuts.
func (s *source) quote(body any) string {
	text := s.Auth.Hide(asText(body))
	if value, ok := body.(json.RawMessage); ok {
		text = string(s.Auth.HideData(value))
	}
	if text = strings.Join(strings.Fields(text), " "); utf8.RuneCountInString(text) > maxQuoted {
		return fmt.Sprintf(": %.*s…", maxQuoted, text)
	} else if text != "" {
		return ": " + text
	}
	return ""
}

// hideBytes takes secrets out of text that is output as base64, where the catalog can't see them.
func (s *source) hideBytes(body any) any {
	if b, ok := body.(binary); ok && s.Auth.Configured() && utf8.Valid(b.Data) {
		hidden, _ := decode(s.Auth.HideOutput(encode(string(b.Data))))
		return binary{[]byte(asText(hidden)), b.ContentType}
	}
	return body
}
