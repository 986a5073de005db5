package openapi

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/wf/wf/internal/weburl"
	"github.com/wf/wf/sources/internal/upload"
	"github.com/wf/wf/sources/internal/web"
)

const maxRedirects = 10

var errOverLimit = errors.New("the body exceeds its limit")

// exchange is one request, and those that its redirects lead to. It is used once.
type exchange struct {
	// request is the one to send next. A redirect changes it.
	request
	// secrets are sent only as long as no redirect has left the first origin.
	secrets       secrets
	isCrossOrigin bool
	// redirects counts those that have been followed, and hasWritten says that one of them answered a write.
	redirects  int
	hasWritten bool
	// mayHaveSent says that a server may have taken one of the requests. The transport sets it.
	mayHaveSent atomic.Bool
}

// do sends the request and follows its redirects. It returns the last response, whose body the
// caller must close. That is a redirect if it may not be followed, or if there were too many.
func (x *exchange) do(ctx context.Context, client *http.Client) (*http.Response, error) {
	for range maxRedirects {
		resp, err := x.sendOnce(ctx, client)
		if err != nil {
			return nil, err
		}
		to, ok := x.redirectTarget(resp)
		if !ok {
			return resp, nil
		}
		_ = resp.Body.Close()
		x.redirect(resp.StatusCode, to)
	}
	return x.sendOnce(ctx, client)
}

// sendOnce sends the current request, and follows no redirect.
func (x *exchange) sendOnce(ctx context.Context, client *http.Client) (*http.Response, error) {
	req, err := x.build(web.TrackSent(ctx, &x.mayHaveSent))
	if err != nil {
		return nil, withoutURL(err)
	}
	resp, err := client.Do(req)
	return resp, withoutURL(err)
}

// withoutURL takes the URL out of an error of net/http, because it may hold a secret.
func withoutURL(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	return err
}

// isRead reports whether the current request can have no effect. Any other is called a write here.
func (x *exchange) isRead() bool { return web.IsRead(x.method) }

// build returns the current request for net/http, with the secrets added.
func (x *exchange) build(ctx context.Context) (*http.Request, error) {
	address := *x.url
	header := x.header.Clone()
	cookies := x.cookies
	// The target of a redirect may repeat the secrets of the query.
	address.RawQuery = withoutNames(address.RawQuery, x.secrets.query)
	if !x.isCrossOrigin {
		address.RawQuery = joinNonEmpty("&", address.RawQuery, joinPairs(x.secrets.query, "&"))
		cookies = slices.Concat(cookies, x.secrets.cookies)
		maps.Copy(header, x.secrets.header)
	}
	if len(cookies) > 0 {
		all := append(header.Values("Cookie"), joinPairs(cookies, "; "))
		header.Set("Cookie", strings.Join(all, "; "))
	}

	req, err := http.NewRequestWithContext(ctx, x.method, address.String(), http.NoBody)
	if err != nil {
		return nil, err
	}
	if body := x.body; body.Size > 0 {
		req.ContentLength = body.Size
		req.Body = io.NopCloser(body.Open())
		req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(body.Open()), nil }
	}
	req.Header = header
	if host := header.Get("Host"); host != "" {
		req.Host = host
	}
	return req, nil
}

// withoutNames returns a query without the pairs that have the name of one of the given pairs.
func withoutNames(query string, unwanted []pair) string {
	isUnwanted := func(text string) bool {
		// A server that repeats a name such as auth[key] may escape it in another way.
		name, _, _ := strings.Cut(text, "=")
		name, err := url.QueryUnescape(name)
		return err == nil && slices.ContainsFunc(unwanted, func(p pair) bool { return escape(name) == p.name })
	}
	kept := slices.DeleteFunc(strings.Split(query, "&"), isUnwanted)
	return strings.Join(kept, "&")
}

// redirectTarget returns where a response leads, and whether it is a redirect that may be followed.
func (x *exchange) redirectTarget(resp *http.Response) (*url.URL, bool) {
	to, err := resp.Location()
	if err != nil {
		return nil, false
	}
	if to.Scheme != "http" && to.Scheme != "https" {
		return nil, false
	}
	switch resp.StatusCode {
	case http.StatusSeeOther:
		return to, true
	case http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		// These repeat the request, and a write's body may not go to another origin.
		return to, x.isRead() || sameOrigin(to, x.url)
	case http.StatusMovedPermanently, http.StatusFound:
		// Browsers turn a write into a GET here, which would look like a write that succeeded.
		return to, x.isRead()
	}
	return nil, false
}

// redirect aims the exchange at the target of a redirect. Another origin gets nothing that came
// from the source or the input, other than User-Agent and what the reply should be like.
func (x *exchange) redirect(status int, to *url.URL) {
	x.redirects++
	x.hasWritten = x.hasWritten || !x.isRead()
	if status == http.StatusSeeOther && x.method != http.MethodHead {
		x.method = http.MethodGet
		x.body = upload.Content{}
		x.header = x.header.Clone() // The caller may send the first request again.
		x.header.Del("Content-Type")
	}
	if !sameOrigin(to, x.url) {
		x.isCrossOrigin = true
		kept := http.Header{}
		for _, name := range []string{"User-Agent", "Accept", "Accept-Charset"} {
			kept[name] = x.header[name]
		}
		x.header = kept
		x.cookies = nil
		x.body = upload.Content{}
	}
	x.url = to
}

func sameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && weburl.Port(a) == weburl.Port(b)
}

// readUpTo reads to the end, or fails with errOverLimit if there are more than limit bytes.
// With any other error, it returns what it has read so far.
func readUpTo(r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(data) > limit {
		return nil, errOverLimit
	}
	return data, err
}
