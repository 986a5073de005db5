package openapi

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/internal/tracing"
	"github.com/wf/wf/sources/internal/upload"
	"github.com/wf/wf/sources/internal/web"
)

const (
	userAgent = "wf"
	// maxKeyBytes is well within what APIs accept as an Idempotency-Key.
	maxKeyBytes = 128
)

// request is a call in HTTP's terms, without its credential.
type request struct {
	method  string
	url     *url.URL
	header  http.Header
	cookies []pair
	body    upload.Content
	// files reads the files in the input.
	files *upload.Reader
	// downloadTo stores the reply's body. It is nil unless the input has "download": true.
	downloadTo capability.Files
}

// buildRequest turns a call's input into a request. An error means that the input can't be sent.
func (a *api) buildRequest(op *apiOperation, call capability.Call, input object, files *upload.Reader) (*request, error) {
	address, err := a.buildURL(op, input)
	if err != nil {
		return nil, err
	}
	cookies, err := a.pairsIn(inCookie, op, input)
	if err != nil {
		return nil, err
	}
	req := &request{method: op.method, url: address, header: op.defaultHeader(call), cookies: cookies, files: files}
	if input[downloadField] == true {
		req.downloadTo = call.Files
	}

	if err := a.setInputHeaders(req.header, op, input); err != nil {
		return nil, err
	}
	if value, isGiven := input["body"]; isGiven && len(op.bodies) > 0 {
		if err := req.setBody(op, value); err != nil {
			return nil, fmt.Errorf("%s: %w", cmp.Or(op.bodyField, "body"), err)
		}
	}
	return req, nil
}

// setBody writes the body in the media type that the request's Content-Type chooses, if it has one.
func (req *request) setBody(op *apiOperation, value any) error {
	given := req.header.Get("Content-Type")
	body := op.bodyFor(value, given)
	content, contentType, err := body.write(value, req.files)
	if err != nil {
		return err
	}
	req.body = content
	// An input may replace any Content-Type but a multipart one, which has the boundary.
	if given == "" || body.format == formatMultipart {
		req.header.Set("Content-Type", contentType)
	}
	return nil
}

// defaultHeader returns the headers that wf sets unless the input does.
func (op *apiOperation) defaultHeader(call capability.Call) http.Header {
	header := http.Header{"User-Agent": {userAgent}}
	if len(op.replies.accept) > 0 {
		header.Set("Accept", strings.Join(op.replies.accept, ", "))
	}
	isKey := func(p parameter) bool { return strings.EqualFold(p.name, idempotencyKey) }
	if call.Run != "" || slices.ContainsFunc(op.parameters, isKey) {
		header.Set(idempotencyKey, idempotencyKeyOf(call))
	}
	tracing.Inject(call.TraceParent, call.TraceState, header.Set)
	return header
}

// idempotencyKeyOf returns a key that stays the same over the retries of a step. A call
// outside a run is never retried, and gets a random one.
func idempotencyKeyOf(call capability.Call) string {
	if call.Run == "" {
		return rand.Text()
	}
	key := call.Run + "/" + escapeExcept(call.Step, "/[]#@:")
	if len(key) > maxKeyBytes {
		return fmt.Sprintf("%s/%x", call.Run, sha256.Sum256([]byte(call.Step)))
	}
	return key
}

func (a *api) buildURL(op *apiOperation, input object) (*url.URL, error) {
	escapedPath, err := op.buildPath(input)
	if err != nil {
		return nil, err
	}
	queryPairs, err := a.pairsIn(inQuery, op, input)
	if err != nil {
		return nil, err
	}
	path, err := url.PathUnescape(escapedPath)
	if err != nil {
		return nil, err
	}
	address := *op.baseURL
	address.Path = path
	address.RawPath = escapedPath
	address.RawQuery = joinNonEmpty("&",
		op.baseURL.RawQuery, op.expand(op.query, input), joinPairs(queryPairs, "&"), op.wholeQuery(input))
	address.Fragment = ""
	return &address, nil
}

// buildPath returns the request's escaped path. A value never removes a segment, and adds one
// only if its parameter allows that.
func (op *apiOperation) buildPath(input object) (string, error) {
	if op.path == "" {
		return op.baseURL.EscapedPath(), nil // It is a whole address.
	}
	path := strings.TrimRight(op.baseURL.EscapedPath(), "/")
	templates := strings.Split(op.path[1:], "/")
	for i, template := range templates {
		text := op.expand(template, input)
		segments := text
		if i == len(templates)-1 {
			segments = strings.TrimSuffix(text, "/") // The name of a folder may end a path.
		}
		if text != template && slices.ContainsFunc(strings.Split(segments, "/"), leadsElsewhere) {
			return "", fmt.Errorf("path: %s can't be %q, which would lead to another address", template, text)
		}
		path += "/" + text
	}
	return path, nil
}

// leadsElsewhere reports whether servers read a segment as a move in the path. No escape helps
// here, because servers and proxies read %2E as a dot.
func leadsElsewhere(segment string) bool { return segment == "" || segment == "." || segment == ".." }

// expand fills in a template's placeholders, and escapes the text around them too.
func (op *apiOperation) expand(template string, input object) string {
	const allowedInPath = "%:@!$&'()*+,;="
	var text strings.Builder
	done := 0
	for _, match := range placeholderPattern().FindAllStringIndex(template, -1) {
		start := match[0]
		end := match[1]
		text.WriteString(escapeExcept(template[done:start], allowedInPath))
		if p, ok := op.findParameter(inPath, template[start+1:end-1]); ok {
			text.WriteString(p.style.text(p.name, p.valueIn(input), p.escaper()))
		}
		done = end
	}
	text.WriteString(escapeExcept(template[done:], allowedInPath))
	return text.String()
}

// findParameter also finds a path parameter by its placeholder.
func (op *apiOperation) findParameter(in, name string) (parameter, bool) {
	for _, p := range op.parameters {
		if p.in == in && (p.name == name || p.placeholder == name && name != "") {
			return p, true
		}
	}
	return parameter{}, false
}

// wholeQuery returns the value of a querystring parameter, if it is one text. If it is an
// object, pairsIn writes it as a form.
func (op *apiOperation) wholeQuery(input object) string {
	for _, p := range op.parameters {
		if p.isWholeQuery {
			return escape(asText(p.valueIn(input)))
		}
	}
	return ""
}

// pairsIn returns the pairs for the query or for the cookies, in the order of the parameters.
func (a *api) pairsIn(location string, op *apiOperation, input object) ([]pair, error) {
	var all []pair
	for _, p := range op.parameters {
		if p.in != location {
			continue
		}
		value := p.valueIn(input)
		if p.isWholeQuery && asObject(value) == nil {
			continue
		}
		for _, written := range p.style.pairs(p.name, value, p.escaper()) {
			if err := a.checkPair(p, written); err != nil {
				return nil, err
			}
			all = append(all, written)
		}
	}
	return all, nil
}

// checkPair keeps an input from setting a credential. The keys of an exploded object become
// names, and a semicolon in a cookie would begin another cookie.
func (a *api) checkPair(p parameter, written pair) error {
	if a.isProtected(p.in, written.name) {
		return fmt.Errorf("%s.%s: %s is a credential, which an input can't set", p.in, p.name, written.name)
	}
	if p.in != inCookie {
		return nil
	}
	cookie := written.String()
	if !web.IsHeader("Cookie", cookie) || strings.Contains(cookie, ";") {
		return fmt.Errorf("%s.%s has a semicolon or a control character", p.in, p.name)
	}
	return nil
}

// setInputHeaders sets the headers that the input gives, whether the document declares them or not.
func (a *api) setInputHeaders(header http.Header, op *apiOperation, input object) error {
	for _, name := range sortedKeys(asObject(input[inHeader])) {
		if a.isProtected(inHeader, name) {
			return fmt.Errorf(`header: an input can't set %s; a credential goes in the source's "auth"`, name)
		}
		p, isDeclared := op.findParameter(inHeader, name)
		if !isDeclared {
			p = parameter{in: inHeader, name: name, style: style{name: "simple"}}
		}
		value := p.valueIn(input)
		text := p.style.text(name, value, verbatim)
		if !web.IsHeader(name, text) {
			return fmt.Errorf(
				"header: %q is not a valid header name, or its value has a line break or a control character", name)
		}
		if value != nil {
			header.Set(name, text)
		}
	}
	return nil
}
