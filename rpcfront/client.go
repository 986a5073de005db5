package rpcfront

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/jsonrpc2"
	"golang.org/x/oauth2"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/tracing"
)

// ErrUnreachable is in the chain of an error when no wf server got the request,
// so that it had no effect. The chain also has the cause, such as a
// *tls.CertificateVerificationError or a *net.OpError.
var ErrUnreachable = errors.New("the server was not reached")

const (
	// defaultWaitSeconds is how long a server waits for a run if a call doesn't say.
	defaultWaitSeconds = 25
	// maxWaitSeconds keeps a wait within the range of a time.Duration.
	maxWaitSeconds = 1e9
	// largeRequest is the size from which the server is asked before the body
	// is sent, since a refusal can be lost while a body is still being written.
	largeRequest = 128 << 10
)

// Client is a core.Invoker that calls a server. It is safe for concurrent use,
// and sends each request at most once.
type Client struct {
	url       string
	token     string
	tokens    oauth2.TokenSource
	timeout   time.Duration
	transport *http.Transport
}

// ClientOptions configures a Client.
type ClientOptions struct {
	// Token, unless empty, is sent as a bearer token.
	Token string
	// Tokens, unless nil, is asked for the token of each request, in place of Token. Its error is the call's.
	Tokens oauth2.TokenSource
	// Timeout is how long a call may take beyond what it asks the server to wait; 0 means no limit.
	Timeout time.Duration
}

// NewClient returns a client of the JSON-RPC endpoint at url.
func NewClient(url string, opts ClientOptions) *Client {
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: opts.Timeout}).DialContext,
		TLSHandshakeTimeout: opts.Timeout,
		MaxIdleConnsPerHost: 128,
		// This is shorter than the server's, so that it never closes a connection as we send.
		IdleConnTimeout:       time.Minute,
		ExpectContinueTimeout: time.Second,
	}
	return &Client{url: url, token: opts.Token, tokens: opts.Tokens, timeout: opts.Timeout, transport: transport}
}

// Close closes the connections that are idle.
func (c *Client) Close() error {
	c.transport.CloseIdleConnections()
	return nil
}

// Invoke returns the server's reply, or its *diag.Error whole. A request that was
// not delivered, or not answered, is an error with the code unavailable.
func (c *Client) Invoke(ctx context.Context, operation string, params json.RawMessage) (json.RawMessage, error) {
	request := jsonrpc2.Request{Method: operation, ID: jsonrpc2.ID{Num: 1}}
	if len(params) > 0 {
		request.Params = &params
	}
	body, err := request.MarshalJSON()
	if err != nil {
		return nil, diag.Errorf(diag.InvalidParams, "the parameters are not valid JSON: %v", errors.Unwrap(err))
	}
	callCtx := ctx
	if c.timeout > 0 {
		limit := c.timeout + waitOf(operation, params)
		var cancel context.CancelFunc
		callCtx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("timed out after %v", limit))
		defer cancel()
	}
	reply, err := c.post(callCtx, unescapeHTML(body))
	if err != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return reply, err
}

// waitOf returns how long a call asks the server to wait for a run.
func waitOf(operation string, params json.RawMessage) time.Duration {
	if !canWait(operation) {
		return 0
	}
	var asked struct {
		Wait json.Number `json:"wait_seconds"`
	}
	_ = json.Unmarshal(params, &asked) // The server judges the parameters.
	seconds, err := asked.Wait.Float64()
	if err != nil {
		seconds = defaultWaitSeconds
	}
	return time.Duration(min(max(seconds, 0), maxWaitSeconds) * float64(time.Second))
}

// post sends a JSON-RPC request, and returns its reply.
func (c *Client) post(ctx context.Context, body []byte) (json.RawMessage, error) {
	request, err := c.newRequest(ctx, http.MethodPost, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if len(body) >= largeRequest {
		request.Header.Set("Expect", "100-continue")
	}
	response, err := c.send(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, unanswered(request.URL, err)
	}
	return decodeResponse(response, answer)
}

// newRequest returns a request to the JSON-RPC endpoint, with the token.
func (c *Client) newRequest(ctx context.Context, method string, body io.Reader) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.url, body)
	if err != nil {
		return nil, diag.Errorf(diag.InvalidParams, "the server's URL is not valid: %v", errors.Unwrap(err))
	}
	token := c.token
	if c.tokens != nil {
		current, err := c.tokens.Token()
		if err != nil {
			return nil, err
		}
		token = current.AccessToken
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	parent := tracing.ParentOf(ctx)
	tracing.Inject(parent.String(), parent.State, request.Header.Set)
	return request, nil
}

// send sends a POST at most once. It uses the transport without an
// http.Client: the transport follows no redirect, and repeats a POST that has
// no Idempotency-Key only if none of it was written.
func (c *Client) send(request *http.Request) (*http.Response, error) {
	// Without a connection nothing was sent, which tells unreachable from unanswered.
	var connected atomic.Bool
	ctx := httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{
		GetConn: func(string) { connected.Store(false) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	response, err := c.transport.RoundTrip(request.WithContext(ctx))
	if err != nil && !connected.Load() {
		return nil, unreachable(request.URL, err)
	}
	if err != nil {
		return nil, unanswered(request.URL, err)
	}
	return response, nil
}
