package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/settings"
	"github.com/wf/wf/sources/internal/upload"
	"github.com/wf/wf/sources/internal/web"
)

const (
	// statusOverloaded is Anthropic's.
	statusOverloaded = 529
	// maxQuotedChars bounds what a message repeats of a server's words.
	maxQuotedChars = 500
)

// failure is why a request gave no usable reply.
type failure struct {
	code     string
	message  string
	data     object
	delivery capability.Delivery
	// mayPass says that the same request is worth sending again.
	mayPass    bool
	retryAfter time.Duration
	// isThrottled says that the server has too much to do for now.
	isThrottled bool
}

func answered(code, format string, args ...any) *failure {
	return &failure{code: code, message: fmt.Sprintf(format, args...), delivery: capability.Answered}
}

func unsent(code, format string, args ...any) *failure {
	return &failure{code: code, message: fmt.Sprintf(format, args...), delivery: capability.Unsent}
}

// unsendable is the failure of an input that can't be made into a request.
func unsendable(err error) *failure { return unsent(upload.Unsent(err).Error.Code, "%v", err) }

func cutShort(err error) *failure {
	message := "the connection was lost before the end of the answer: " + err.Error()
	if errors.Is(err, context.DeadlineExceeded) {
		message = "the model had not finished"
	}
	return &failure{code: capability.ConnectionLost, message: message, delivery: capability.Unanswered, mayPass: true}
}

func (c *call) tooLarge() *failure {
	return answered(diag.TooLarge, "the model's reply exceeds max_value_bytes (%d)", c.setup.MaxValueBytes)
}

func (c *call) unreadable(expected string, found []byte) *failure {
	return answered(capability.InvalidOutput, `the reply is not %s; check the source's "api" and "base_url"%s`, expected, c.quote(string(found)))
}

// resultOf adds what the call's requests have cost to its failure.
func (c *call) resultOf(f *failure) capability.Result {
	result := capability.Failed(f.delivery, f.code, "%s", f.message)
	result.RetryAfter = f.retryAfter
	result.Throttled = f.isThrottled
	if f.delivery == capability.Unsent && c.hasSent {
		// An earlier request did leave. The driver still waits for a server that has gone down since.
		result.Delivery = capability.Answered
		result.Throttled = f.code == diag.SourceUnavailable
	}
	data := object{}
	maps.Copy(data, f.data)
	if c.spent != (tokens{}) {
		data["usage"] = c.spent.usageAt(c.config.Price)
	}
	if len(data) > 0 {
		result.Error.Data = encode(data)
	}
	return result
}

// quote returns the start of a server's words on one line, after a colon, for the end of a message.
func (c *call) quote(text string) string {
	shown := strings.Fields(settings.HideAndCut(text, maxQuotedChars, c.setup.Auth.Hide))
	if len(shown) == 0 {
		return ""
	}
	return ": " + strings.Join(shown, " ")
}

// readStart returns as much of a body as a message needs.
func readStart(body io.Reader) []byte {
	start, _ := io.ReadAll(io.LimitReader(body, settings.MinReadBytes)) // What has come is enough.
	return start
}

// serverError is the "error" of a response or an event, in either API.
type serverError struct {
	Message string `json:"message"`
	Type    string `json:"type"`
	// Code is a word at OpenAI, and an HTTP status at llama.cpp, vLLM and OpenRouter.
	Code any `json:"code"`
	// Details is Anthropic's.
	Details any `json:"details"`
}

func (e *serverError) Error() string { return e.Message }

// errorOf reads the value of an "error", which some servers give as a text.
func errorOf(value jsontext.Value) *serverError {
	e := &serverError{}
	err := decodeReply(value, e)
	if err != nil {
		err = decodeReply(value, &e.Message)
	}
	if err != nil || e.Message == "" {
		e.Message = string(value)
	}
	return e
}

func (e *serverError) is(names ...string) bool {
	for _, name := range names {
		if e.Type == name || e.Code == name {
			return true
		}
	}
	return false
}

// isOutOfCredit reports whether somebody must pay, or raise a limit, before a request can pass.
func (e *serverError) isOutOfCredit() bool {
	details, _ := e.Details.(object)
	code, _ := details["error_code"].(string)
	return e.is("insufficient_quota") || strings.HasSuffix(code, "spend_limit_reached")
}

// status returns the HTTP status that an error in a stream would have had before it.
func (e *serverError) status() int {
	if code, err := strconv.Atoi(fmt.Sprint(e.Code)); err == nil && code >= 400 && code < 600 {
		return code
	}
	switch {
	case e.is("overloaded_error"):
		return statusOverloaded
	case e.is("rate_limit_error", "rate_limit_exceeded"):
		return http.StatusTooManyRequests
	case e.is("invalid_request_error", "authentication_error", "permission_error", "not_found_error", "billing_error"):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

func (c *call) errorInStream(e *serverError) *failure {
	return c.classify(e.status(), e, "the model's server reported an error during its reply")
}

func (c *call) errorStatus(to *url.URL, resp *http.Response) *failure {
	body := readStart(resp.Body)
	var fields struct {
		Error jsontext.Value `json:"error"`
	}
	reported := &serverError{Message: string(body)}
	if decodeReply(body, &fields) == nil && !isAbsent(fields.Error) {
		reported = errorOf(fields.Error)
	}
	failed := c.classify(resp.StatusCode, reported, "the model's server answered HTTP "+strconv.Itoa(resp.StatusCode))
	if resp.StatusCode == http.StatusNotFound || web.IsRedirect(resp.StatusCode) {
		failed.message += c.adviceOnPath(to)
	}
	failed.data = object{"status": resp.StatusCode}
	milliseconds := web.RetryAfter(resp.Header.Get("Retry-After-Ms")) / 1000
	failed.retryAfter = cmp.Or(milliseconds, web.RetryAfter(resp.Header.Get("Retry-After")))
	if resp.Header.Get("X-Should-Retry") == "false" { // Both vendors' SDKs obey it.
		failed.mayPass = false
	}
	return failed
}

// adviceOnPath says where a request went that the server had no place for.
func (c *call) adviceOnPath(to *url.URL) string {
	base := strings.Trim(c.target.baseURL.Path, "/")
	requested := strings.TrimPrefix(to.Path, "/")
	shown := "/" + requested
	if base != "" && strings.Contains(c.config.BaseURL, "${") { // A variable's value may be a secret.
		shown = "…" + strings.TrimPrefix(requested, base)
	}
	advice := "; the request went to " + shown
	if !strings.Contains("/"+requested, "/v1") {
		advice += `, and most servers need a "base_url" that ends in /v1`
	}
	return advice
}

// classify says what an error means for the call. Its message starts with the words given.
func (c *call) classify(status int, e *serverError, start string) *failure {
	failed := answered(capability.CallFailed, "%s%s", start, c.quote(e.Message))
	switch {
	case status == http.StatusUnauthorized:
		failed.code = diag.AuthMissing
		failed.message = c.setup.Auth.Refusal() + ": " + failed.message
	case status == http.StatusRequestEntityTooLarge, e.is("context_length_exceeded", "exceed_context_size_error"),
		strings.HasPrefix(e.Message, "prompt is too long"): // Anthropic has no code for it.
		failed.code = diag.TooLarge
	case e.is("content_filter", "content_policy_violation"):
		failed.code = capability.Refused
	case e.isOutOfCredit():
		// It may have the status 429, but waiting won't help.
	case status == http.StatusTooManyRequests, status == statusOverloaded:
		failed.mayPass = true
		failed.isThrottled = true
	case status == http.StatusRequestTimeout, status >= 500 && status != http.StatusNotImplemented:
		failed.mayPass = true
	case status == http.StatusNotFound, web.IsRedirect(status):
		failed.message += `; check the source's "base_url" and "model"`
	}
	return failed
}
