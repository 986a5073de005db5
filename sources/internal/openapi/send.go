package openapi

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
)

const maxRedirects = 10

var errSentBefore = errors.New("the server reset the request")

// exchange is one request, and those that its redirects lead to.
type exchange struct {
	request
	// own are the source's headers and its credential, which stay at the first origin.
	own secrets
	// left says that a request may have reached a server, and abroad that the last went to another origin.
	left   atomic.Bool
	abroad bool
}

// do returns the last response, whose body is yet to be read.
func (x *exchange) do(ctx context.Context, client *http.Client) (*http.Response, error) {
	for hops := 0; ; hops++ {
		resp, err := x.once(ctx, client)
		if err != nil || hops == maxRedirects || !x.redirect(resp) {
			return resp, err
		}
		_ = resp.Body.Close()
	}
}

// once sends a request that isn't safe at most once. Left alone, net/http sends it
// again if a reused connection drops and it has an Idempotency-Key, and if an
// HTTP/2 server resets it with a protocol error.
func (x *exchange) once(ctx context.Context, client *http.Client) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	var written atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn:      func(httptrace.GotConnInfo) { x.left.Store(true) },
		WroteHeaders: func() { written.Store(true) },
		GetConn: func(string) {
			if written.Load() && !x.safe() {
				cancel(errSentBefore)
			}
		},
	})
	req, err := x.build(ctx)
	var resp *http.Response
	if err == nil {
		resp, err = client.Do(req)
	}
	if err != nil {
		cancel(err)
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err // The URL may hold a secret.
		}
		return nil, err
	}
	resp.Body = releasing{resp.Body, cancel}
	return resp, nil
}

type releasing struct {
	io.ReadCloser
	cancel context.CancelCauseFunc
}

func (r releasing) Close() error {
	defer r.cancel(nil)
	return r.ReadCloser.Close()
}

func (x *exchange) safe() bool { return x.method == http.MethodGet || x.method == http.MethodHead }

func (x *exchange) build(ctx context.Context) (*http.Request, error) {
	u, header, cookies := *x.url, x.header.Clone(), x.cookies
	u.RawQuery = without(u.RawQuery, x.own.query) // A redirect may have repeated them.
	if !x.abroad {
		u.RawQuery = joinQuery(u.RawQuery, joinPairs(x.own.query, "&"))
		cookies = slices.Concat(cookies, x.own.cookies)
		maps.Copy(header, x.own.header)
	}
	if len(cookies) > 0 {
		header.Set("Cookie", strings.Join(append(header.Values("Cookie"), joinPairs(cookies, "; ")), "; "))
	}
	req, err := http.NewRequestWithContext(ctx, x.method, u.String(), bytes.NewReader(x.body))
	if err != nil {
		return nil, err
	}
	// A body that can't be rewound is not sent again. For a request without one,
	// the keys are spelt as net/http doesn't look for them.
	req.Header, req.Host, req.GetBody = header, cmp.Or(header.Get("Host"), req.Host), nil
	for _, name := range []string{idempotencyKey, "X-" + idempotencyKey} {
		if values := header[name]; values != nil && len(x.body) == 0 {
			delete(header, name)
			header[strings.ToLower(name)] = values
		}
	}
	return req, nil
}

// without returns a query less the pairs that have one of these names.
func without(query string, named []pair) string {
	return strings.Join(slices.DeleteFunc(strings.Split(query, "&"), func(text string) bool {
		return slices.ContainsFunc(named, func(p pair) bool { return strings.HasPrefix(text, p.name+"=") })
	}), "&")
}

// redirect reports whether a response is a redirect to follow, and if so aims the
// exchange at it. A write never becomes a GET unasked, or goes to another origin.
func (x *exchange) redirect(resp *http.Response) bool {
	to, err := resp.Location()
	if err != nil || to.Scheme != "http" && to.Scheme != "https" {
		return false
	}
	switch status := resp.StatusCode; {
	case status == http.StatusSeeOther && x.method != http.MethodHead:
		x.method, x.body = http.MethodGet, nil
		x.header = x.header.Clone()
		x.header.Del("Content-Type")
	case status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect:
		if !x.safe() && !sameOrigin(to, x.url) {
			return false
		}
	case status < http.StatusMovedPermanently || status > http.StatusSeeOther || !x.safe():
		return false
	}
	if !sameOrigin(to, x.url) {
		x.header = http.Header{"User-Agent": x.header["User-Agent"], "Accept": x.header["Accept"]}
		x.abroad, x.cookies, x.body = true, nil, nil
	}
	x.url = to
	return true
}

func sameOrigin(a, b *url.URL) bool {
	port := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

// readUpTo reports whether the reader had more than limit bytes, and then returns none.
func readUpTo(r io.Reader, limit int) (data []byte, over bool, err error) {
	data, err = io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(data) > limit {
		return nil, true, nil
	}
	return data, false, err
}
