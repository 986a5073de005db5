package openapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/shorten"
	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/upload"
	"github.com/wf/wf/sources/internal/web"
)

const (
	// maxErrorBytes limits the body in a failure's data.
	maxErrorBytes = 1 << 20
	// maxQuotedChars limits the part of that body that the failure's message quotes.
	maxQuotedChars = 300
)

// attempt is the result of sending a call with one credential.
type attempt struct {
	result capability.Result
	// credential is nil if nothing was sent, because there was none or it fitted no scheme.
	credential *auth.Credential
	// isRefused says that the API answered 401 to the credential.
	isRefused bool
	// isAfterWrite says that the API took a write and answered 303. The result is that of the
	// GET that followed.
	isAfterWrite bool
}

// Call sends one API operation's request.
func (s *source) Call(ctx context.Context, call capability.Call) capability.Result {
	ctx, release := s.untilClosed(ctx)
	defer release()
	a, err := s.currentAPI(ctx)
	if err != nil {
		return auth.Unsent(err)
	}
	op := a.operations[call.Capability]
	if op == nil {
		return capability.Failed(capability.Unsent, diag.CapabilityMissing,
			"the spec has no API operation %q", call.Capability)
	}
	input := inputOf(call)
	if !op.sendsBodyAsItIs() {
		decodeBody(input)
	}
	// The input's schema has no "url". Only a step's pages.next can give one.
	if address, isPage := input["url"].(string); isPage {
		op, err = op.at(address)
		if err != nil {
			return unsendable(err)
		}
	}
	return s.call(ctx, a, op, call, input)
}

// unsendable is the result of an input that can't be turned into a request, or may not be.
func unsendable(err error) capability.Result {
	if _, isForbidden := errors.AsType[*forbiddenError](err); isForbidden {
		return capability.Failed(capability.Unsent, diag.Forbidden, "%v", err)
	}
	return upload.Unsent(err)
}

// call builds a request and sends it. It sends it a second time only after a 401, and only if
// there is another credential to try.
func (s *client) call(ctx context.Context, a *api, op *apiOperation, call capability.Call, input object) capability.Result {
	files := upload.NewReader(ctx, call.Files)
	defer files.Close()
	req, err := a.buildRequest(op, call, input, files)
	if err != nil {
		return unsendable(err)
	}

	last := s.send(ctx, a, op, req, input)
	// After a 303 the write has been done, and only the reading of its result was refused.
	mayRepeat := last.isRefused && !last.isAfterWrite && !op.security.isPublic
	if mayRepeat && s.setup.Auth.Refused(ctx, last.credential) {
		last = s.send(ctx, a, op, req, input)
	}

	switch {
	case last.isRefused:
		s.warnOfRefusal(a, op)
	case last.result.Error == nil && !op.security.isPublic:
		a.refusedListing.Store(nil) // The credential works.
	}
	return last.result
}

// describeRefusal starts the message for a 401.
func (s *client) describeRefusal(op *apiOperation) string {
	if op.security.isPublic && s.setup.Auth.Configured() {
		return `the credential was not sent, because the document says "security": [] here; ` +
			`to send it anyway, set "always_auth": true on the source`
	}
	return s.setup.Auth.Refusal()
}

// warnOfRefusal adds a warning to the listing, so that source.inspect tells of a 401. The source
// stays ready, because its other API operations may accept the credential.
func (s *client) warnOfRefusal(a *api, op *apiOperation) {
	if a.refusedListing.Load() != nil {
		return
	}
	warning := diag.Warning(diag.AuthMissing, "/auth", "at the last call, %s", s.describeRefusal(op))
	listing := a.listing
	listing.Diagnostics = append([]diag.Diagnostic{warning}, listing.Diagnostics...)
	a.refusedListing.Store(&listing)
}

// send sends a request with the current credential, and reads the response.
func (s *client) send(ctx context.Context, a *api, op *apiOperation, req *request, input object) attempt {
	credential, err := s.setup.Auth.Resolve(ctx)
	if err != nil {
		return attempt{result: auth.Unsent(err)}
	}
	own, err := op.security.secrets(a.headers, credential)
	if err != nil {
		return attempt{result: capability.Failed(capability.Unsent, diag.AuthMissing, "%v", err)}
	}

	x := &exchange{request: *req, secrets: own}
	if err := x.fillToken(op, input, credential.Token); err != nil {
		return attempt{result: unsendable(err)}
	}
	resp, err := x.do(ctx, s.http)
	if err != nil {
		return attempt{result: s.connectionFailure(x, err), credential: credential}
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 == 2 {
		return attempt{result: s.readSuccess(ctx, op, x, resp), credential: credential}
	}

	failed := attempt{
		result:     s.readFailure(x, resp),
		credential: credential,
		// Another origin never saw the credential, so its 401 says nothing about it.
		isRefused:    resp.StatusCode == http.StatusUnauthorized && !x.isCrossOrigin && !s.hasManyHosts,
		isAfterWrite: x.method != op.method,
	}
	failure := failed.result.Error
	if failed.isRefused {
		failure.Code = diag.AuthMissing
		failure.Message = s.describeRefusal(op) + ": " + failure.Message
	}
	if failed.isAfterWrite {
		failed.result.Delivery = capability.Unanswered
		failed.result.Throttled = false // It was not the write that was refused.
		failure.Message = "the request was taken, but its result can't be read: " + failure.Message
	}
	return failed
}

// connectionFailure is the result of an exchange that got no response.
func (s *client) connectionFailure(x *exchange, err error) capability.Result {
	if _, isForbidden := errors.AsType[*forbiddenError](err); isForbidden {
		return s.refusal(x, err)
	}
	if x.mayHaveSent.Load() {
		return capability.Failed(capability.Unanswered, capability.ConnectionLost,
			"the connection was lost before the answer: %v", err)
	}
	if s.hasManyHosts {
		// source_unavailable would hold back the calls to all other hosts.
		return capability.Failed(capability.Unsent, capability.CallFailed, "%s can't be reached: %v", x.url.Host, err)
	}
	return capability.Failed(capability.Unsent, diag.SourceUnavailable,
		"the API can't be reached: %v", s.hideHost(err))
}

// refusal is the result of an exchange that came to an address which the source may not reach.
func (s *client) refusal(x *exchange, err error) capability.Result {
	reason := s.setup.Auth.Hide(err.Error())
	switch {
	case x.redirects == 0:
		return capability.Failed(capability.Unsent, diag.Forbidden, "nothing was sent: %s", reason)
	case x.hasWritten:
		return capability.Failed(capability.Unanswered, diag.Forbidden,
			"the request may have been taken, and its redirect is not followed: %s", reason)
	}
	return capability.Failed(capability.Answered, diag.Forbidden, "a redirect is not followed: %s", reason)
}

// readSuccess turns a 2xx response into the output {status, headers, body}.
func (s *client) readSuccess(ctx context.Context, op *apiOperation, x *exchange, resp *http.Response) capability.Result {
	var body any
	var failed capability.Result
	if x.downloadTo != nil {
		body, failed = s.download(ctx, x, resp)
	} else {
		body, failed = s.readBody(op, x, resp)
	}
	if failed.Error != nil {
		return failed
	}
	others := object{"status": resp.StatusCode, "headers": op.replies.headerValues(resp.Header)}
	if lines := resp.Header.Values("Link"); lines != nil {
		others["links"] = x.links(lines)
	}
	output := withBody(others, body)
	if len(output) > s.setup.MaxValueBytes {
		output = encode(output) // The body's white space doesn't count.
	}
	return capability.Result{Output: output}
}

// withBody returns the JSON of a body and of at least one other field. A body that is JSON has been
// checked, and is copied as it is: the encoder would parse it again.
func withBody(others object, body any) json.RawMessage {
	start := []byte(`{"body":`)
	end := encode(others)
	end[0] = ',' // It replaces the opening brace.
	switch body := body.(type) {
	case json.RawMessage:
		return slices.Concat(start, body, end)
	case string:
		// The encoder would copy a long text several times. An eighth more is room for the escapes of most.
		output := slices.Grow(start, len(body)+len(body)/8+len(`""`)+len(end))
		output, _ = jsontext.AppendQuote(output, body) // Its one error, invalid UTF-8, is written as U+FFFD.
		return append(output, end...)
	}
	return slices.Concat(start, encode(body), end)
}

// readBody returns the body of a 2xx response as a value, or else a result with an Error.
func (s *client) readBody(op *apiOperation, x *exchange, resp *http.Response) (any, capability.Result) {
	data, err := readUpTo(resp.Body, s.setup.MaxValueBytes)
	if errors.Is(err, errOverLimit) {
		return nil, s.tooLarge(resp)
	}
	if err != nil {
		return nil, unfinishedReply(resp, int64(len(data)), err)
	}
	body, err := op.replies.readerFor(resp.StatusCode).read(x.rawBody(resp, data))
	isText := errors.Is(err, errNotJSON) && op.replies.takesAsText(asText(body))
	if err != nil && !isText {
		result := capability.Failed(capability.Answered, capability.InvalidOutput, "%v%s", err, s.quoteBody(body))
		result.Error.Data = encode(object{"status": resp.StatusCode, "body": body})
		return nil, result
	}
	return s.hideInBinary(body), capability.Result{}
}

// unfinishedReply is the result of a 2xx response whose body could not be read to its end.
func unfinishedReply(resp *http.Response, received int64, err error) capability.Result {
	if errors.Is(err, context.DeadlineExceeded) {
		return capability.Failed(capability.Unanswered, capability.ConnectionLost,
			"the reply began with HTTP %d, and had not ended after %d bytes", resp.StatusCode, received)
	}
	return capability.Failed(capability.Unanswered, capability.ConnectionLost,
		"the reply broke off after HTTP %d and %d bytes: %v", resp.StatusCode, received, err)
}

func (s *client) tooLarge(resp *http.Response) capability.Result {
	subject := "the reply"
	if resp.Uncompressed {
		subject = "the reply, unpacked from gzip,"
	}
	return capability.Failed(capability.Answered, diag.TooLarge,
		`%s exceeds max_value_bytes (%d); with "download": true, it is stored as a file`, subject, s.setup.MaxValueBytes)
}

// errorDataSchema describes the data of a failed call.
func errorDataSchema() json.RawMessage {
	return encode(object{
		"type":        "object",
		"description": "A failure has data only if the API has answered.",
		"required":    []string{"status", "body"},
		"properties": object{
			"status": typeSchema("integer"),
			"body":   object{"description": "JSON, text or {base64, content_type}. It is null if it is empty or too large."},
		},
	})
}

// readFailure turns any other response into a failure with the data {status, body}. The body is
// null if it is too large or breaks off, because the status is what matters.
func (s *client) readFailure(x *exchange, resp *http.Response) capability.Result {
	var body any
	limit := min(maxErrorBytes, s.setup.MaxValueBytes/8)
	if data, err := readUpTo(resp.Body, limit); err == nil {
		body, _ = undeclaredBody.read(x.rawBody(resp, data)) // Broken JSON is kept as text.
	}
	result := capability.Failed(capability.Answered, capability.CallFailed,
		"the API answered HTTP %s%s", resp.Status, s.quoteBody(body))
	result.Error.Data = encode(object{"status": resp.StatusCode, "body": s.hideInBinary(body)})
	result.RetryAfter = web.RetryAfter(resp.Header.Get("Retry-After"))
	result.Throttled = resp.StatusCode == http.StatusTooManyRequests && !s.hasManyHosts

	if to, err := resp.Location(); err == nil && web.IsRedirect(resp.StatusCode) {
		result.Error.Message += fmt.Sprintf("; its redirect to %s is not followed", s.setup.Auth.Hide(withoutQuery(to)))
		if x.redirects == maxRedirects {
			result.Error.Message += fmt.Sprintf(", because %d redirects in a row are probably a loop", maxRedirects)
		}
	}
	isRedirectedWrite := web.IsRedirect(resp.StatusCode) && !x.isRead()
	if isRedirectedWrite || web.GatewayGaveUp(resp.StatusCode) {
		result.Delivery = capability.Unanswered
		result.Error.Code = capability.ConnectionLost
	}
	return result
}

// quoteBody returns the start of a body on one line, after a colon, for the end of a message.
// It hides secrets before it shortens the text, because half a secret would not be recognized.
func (s *client) quoteBody(body any) string {
	text := s.setup.Auth.Hide(asText(body))
	if value, ok := body.(json.RawMessage); ok {
		text = string(s.setup.Auth.HideData(value))
	}
	text = strings.Join(strings.Fields(text), " ")
	if text == "" {
		return ""
	}
	return ": " + shorten.ToChars(text, maxQuotedChars)
}

// hideInBinary takes secrets out of a binary body that is really text. The catalog hides them
// in every other output, but it can't see them in base64.
func (s *client) hideInBinary(body any) any {
	binary, ok := body.(binaryBody)
	if !ok || !s.setup.Auth.Configured() || !utf8.Valid(binary.Data) {
		return body
	}
	hidden, _ := decode(s.setup.Auth.HideOutput(encode(string(binary.Data)))) // It is still a JSON string.
	return binaryBody{Data: []byte(asText(hidden)), ContentType: binary.ContentType}
}
