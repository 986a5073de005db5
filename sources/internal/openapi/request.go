package openapi

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/sources/internal/web"
)

// maxKeyBytes is well within what APIs take as an Idempotency-Key.
const maxKeyBytes = 128

// operation is what a call needs of the document.
type operation struct {
	method string
	base   *url.URL
	// path and query are templates. Few paths have a query.
	path, query string
	parameters  []parameter
	// body is nil if the operation takes none.
	body     *body
	replies  replies
	security security
}

// request is a call in HTTP's terms, without its credential.
type request struct {
	method  string
	url     *url.URL
	header  http.Header
	cookies []pair
	body    []byte
}

func (a *api) request(op *operation, call capability.Call) (*request, error) {
	decoded, _ := decode(call.Input)
	input := asObject(decoded)
	r := &request{method: op.method, header: http.Header{"User-Agent": {"wf"}}}
	if len(op.replies.accept) > 0 {
		r.header.Set("Accept", strings.Join(op.replies.accept, ", "))
	}
	if call.Run != "" || slices.ContainsFunc(op.parameters, func(p parameter) bool { return strings.EqualFold(p.name, idempotencyKey) }) {
		r.header.Set(idempotencyKey, keyOf(call))
	}
	var err error
	if r.url, err = a.address(op, input); err != nil {
		return nil, err
	}
	if r.cookies, err = a.pairs(op, inCookie, input); err != nil {
		return nil, err
	}
	var contentType string
	if v, given := input["body"]; given && op.body != nil {
		if r.body, contentType, err = op.body.write(v); err != nil {
			return nil, fmt.Errorf("body: %w", err)
		}
		r.header.Set("Content-Type", contentType)
	}
	if err = a.setHeaders(r.header, op, input); contentType != "" && op.body.format == asMultipart {
		r.header.Set("Content-Type", contentType) // It has the boundary.
	}
	return r, err
}

// keyOf stays the same over the retries of a step.
func keyOf(call capability.Call) string {
	if call.Run == "" {
		return rand.Text()
	}
	if key := call.Run + "/" + escapeBut(call.Step, "/[]#@:"); len(key) <= maxKeyBytes {
		return key
	}
	return fmt.Sprintf("%s/%x", call.Run, sha256.Sum256([]byte(call.Step)))
}

func (a *api) address(op *operation, input object) (*url.URL, error) {
	path := strings.TrimRight(op.base.EscapedPath(), "/")
	for segment := range strings.SplitSeq(op.path[1:], "/") {
		text := op.expand(segment, input)
		// No escape helps: servers and proxies read %2E as a dot.
		if text != segment && (text == "" || text == "." || text == "..") {
			return nil, fmt.Errorf("path: %s can't be %q, which would lead to another address", segment, text)
		}
		path += "/" + text
	}
	pairs, err := a.pairs(op, inQuery, input)
	if err != nil {
		return nil, err
	}
	u := *op.base
	u.RawPath, u.Fragment = path, ""
	u.RawQuery = joinQuery(op.base.RawQuery, op.expand(op.query, input), joinPairs(pairs, "&"), op.wholeQuery(input))
	u.Path, err = url.PathUnescape(path)
	return &u, err
}

// expand fills in a template, and escapes the text around its placeholders too.
func (op *operation) expand(template string, input object) string {
	const kept = "%:@!$&'()*+,;="
	var text strings.Builder
	from := 0
	for _, at := range placeholder().FindAllStringSubmatchIndex(template, -1) {
		text.WriteString(escapeBut(template[from:at[0]], kept))
		for _, p := range op.parameters {
			if p.in == inPath && p.name == template[at[2]:at[3]] {
				text.WriteString(p.text(p.name, p.value(input), escape))
			}
		}
		from = at[1]
	}
	return text.String() + escapeBut(template[from:], kept)
}

func joinQuery(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "&")
}

// wholeQuery returns a querystring parameter that is one text. One that is a form is among the pairs.
func (op *operation) wholeQuery(input object) string {
	for _, p := range op.parameters {
		if p.whole {
			return escape(asText(p.value(input)))
		}
	}
	return ""
}

// pairs returns the query's or the cookies' pairs.
func (a *api) pairs(op *operation, in string, input object) (all []pair, err error) {
	for _, p := range op.parameters {
		v, escaped := p.value(input), escape
		switch {
		case p.in != in || p.whole && asObject(v) == nil:
			continue
		case in == inCookie && p.style.name == "cookie":
			escaped = verbatim
		case in == inQuery && p.allowReserved:
			escaped = escapeReserved
		}
		for _, made := range p.pairs(p.name, v, escaped) {
			if a.guards(in, made.name) { // An exploded object's keys are names too.
				return nil, fmt.Errorf("%s.%s: %s is a credential, which an input can't set", in, p.name, made.name)
			}
			if in == inCookie && (!web.IsHeader("Cookie", made.String()) || strings.Contains(made.String(), ";")) {
				return nil, fmt.Errorf("%s.%s has a semicolon or a control character", in, p.name)
			}
			all = append(all, made)
		}
	}
	return all, nil
}

func (a *api) setHeaders(header http.Header, op *operation, input object) error {
	for _, name := range keys(asObject(input[inHeader])) {
		p := parameter{in: inHeader, name: name, style: style{name: "simple"}}
		if i := slices.IndexFunc(op.parameters, func(p parameter) bool { return p.in == inHeader && p.name == name }); i >= 0 {
			p = op.parameters[i]
		}
		switch text := p.text(name, p.value(input), verbatim); {
		case a.guards(inHeader, name):
			return fmt.Errorf("header: an input can't set %s", name)
		case !web.IsHeader(name, text):
			return fmt.Errorf("header: %q is no name of a header, or its value has a line break or a control character", name)
		case p.value(input) != nil:
			header.Set(name, text)
		}
	}
	return nil
}
