package openapi

import (
	"encoding/base64"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/settings"
)

// scheme is a security scheme, which says where a request carries a secret.
type scheme struct {
	// in and name are the location and the name of the header, query parameter or cookie.
	in   string
	name string
	// prefix stands before the secret in a header, such as "Bearer ".
	prefix string
}

var (
	bearerScheme = authorizationScheme("Bearer")
	basicScheme  = authorizationScheme("Basic")
)

func authorizationScheme(word string) scheme {
	return scheme{in: inHeader, name: "Authorization", prefix: word + " "}
}

// declaredSchemes returns the document's security schemes as they are written, by id.
func (d *document) declaredSchemes() object {
	if d.isSwagger {
		return asObject(d.root["securityDefinitions"])
	}
	return asObject(asObject(d.root["components"])["securitySchemes"])
}

// securitySchemes returns the document's security schemes that wf can use, by id.
func (d *document) securitySchemes() map[string]scheme {
	schemes := map[string]scheme{}
	for id, written := range d.declaredSchemes() {
		fields, _ := d.follow(written) // A scheme with a broken $ref has no type, and is skipped.
		if s, ok := parseScheme(fields); ok {
			schemes[id] = s
		}
	}
	return schemes
}

// parseScheme reports false for a scheme that needs more than a secret in a fixed place,
// as digest authentication and mutual TLS do.
func parseScheme(fields object) (scheme, bool) {
	switch fields["type"] {
	case "apiKey":
		s := scheme{in: asText(fields["in"]), name: asText(fields["name"])}
		isKnownLocation := s.in == inHeader || s.in == inQuery || s.in == inCookie
		return s, isKnownLocation && s.name != ""
	case "basic": // Swagger 2.0 has this in place of "http".
		return basicScheme, true
	case "oauth2", "openIdConnect":
		return bearerScheme, true
	case "http":
		return parseHTTPScheme(asText(fields["scheme"]))
	}
	return scheme{}, false
}

func parseHTTPScheme(word string) (scheme, bool) {
	switch strings.ToLower(word) {
	case "basic":
		return basicScheme, true
	case "bearer", "":
		return bearerScheme, true
	case "digest":
		return scheme{}, false
	}
	return authorizationScheme(word), true
}

// checkSecurityScheme checks that the security_scheme setting, if it is set, names a usable scheme.
func (im *importer) checkSecurityScheme() error {
	id := im.config.securityScheme
	if _, ok := im.api.schemes[id]; ok || id == "" {
		return nil
	}
	hint := diag.Hint(id, sortedKeys(im.api.schemes))
	return settings.Errorf("/security_scheme", "the spec has no security scheme %q that wf can use%s", id, hint)
}

// security says where an API operation wants its credential.
type security struct {
	// isPublic says that the API operation has "security": [], so that it gets no credential.
	isPublic bool
	// schemes are those that it accepts, in the document's order.
	schemes []scheme
	// isChosen says that the security_scheme setting has chosen the only scheme.
	isChosen bool
}

// security returns the security of an API operation, which inherits the document's unless it
// has its own. The security_scheme setting overrides both, but a public API operation stays public.
// With always_auth, a public one inherits the document's too.
func (im *importer) security(spec specOperation) security {
	requirements, hasOwn := spec.fields["security"].([]any)
	saysPublic := hasOwn && len(requirements) == 0
	if len(requirements) == 0 {
		requirements = asList(im.doc.root["security"])
	}
	return security{
		isPublic: saysPublic && !im.config.alwaysAuth,
		schemes:  im.acceptedSchemes(requirements),
		isChosen: im.config.securityScheme != "",
	}
}

func (im *importer) acceptedSchemes(requirements []any) []scheme {
	known := im.api.schemes
	if id := im.config.securityScheme; id != "" {
		return []scheme{known[id]}
	}
	// Many documents define one scheme, and never apply it.
	if len(requirements) == 0 && len(known) == 1 {
		return slices.Collect(maps.Values(known))
	}
	var accepted []scheme
	for _, requirement := range requirements {
		for _, id := range sortedKeys(asObject(requirement)) {
			if s, ok := known[id]; ok {
				accepted = append(accepted, s)
			}
		}
	}
	return accepted
}

// secrets is what the source adds to a request: its credential and its "headers".
type secrets struct {
	header  http.Header
	query   []pair
	cookies []pair
}

// secrets returns the source's headers, with the credential put where the schemes say.
// The credential replaces a header of the same name.
func (sec security) secrets(sourceHeaders http.Header, credential *auth.Credential) (secrets, error) {
	own := secrets{header: sourceHeaders.Clone()}
	if sec.isPublic {
		return own, nil
	}
	if credential.IsOAuth && credential.Token != "" && !sec.isChosen {
		own.add(bearerScheme, credential.Token)
		return own, nil
	}
	if credential.Token != "" {
		s, err := sec.schemeForToken(credential.Token)
		if err != nil {
			return secrets{}, err
		}
		own.add(s, credential.Token)
		return own, nil
	}
	for _, name := range sortedKeys(credential.Header) {
		own.add(sec.schemeForHeader(name), credential.Header.Get(name))
	}
	return own, nil
}

// schemeForToken returns the scheme for a credential that is a single token. Basic
// authentication is chosen for a token of the form "user:password", and for no other.
func (sec security) schemeForToken(token string) (scheme, error) {
	if len(sec.schemes) == 0 {
		return bearerScheme, nil
	}
	if strings.Contains(token, ":") && slices.Contains(sec.schemes, basicScheme) {
		return basicScheme, nil
	}
	for _, s := range sec.schemes {
		if s != basicScheme {
			return s, nil
		}
	}
	return scheme{}, errors.New(`the API uses basic authentication, so the credential must have the form "user:password"`)
}

// schemeForHeader returns the scheme for one entry of a credential that is a set of headers.
// An entry that has the name of an API key in the query or in a cookie goes there.
func (sec security) schemeForHeader(name string) scheme {
	for _, s := range sec.schemes {
		if s.in != inHeader && strings.EqualFold(s.name, name) {
			return s
		}
	}
	return scheme{in: inHeader, name: name}
}

func (own *secrets) add(s scheme, secret string) {
	if s == basicScheme {
		secret = base64.StdEncoding.EncodeToString([]byte(secret))
	}
	switch s.in {
	case inQuery:
		own.query = append(own.query, pair{name: escape(s.name), value: escape(secret)})
	case inCookie:
		own.cookies = append(own.cookies, pair{name: s.name, value: secret})
	default:
		own.header.Set(s.name, s.prefix+secret)
	}
}

// reservedHeaders belong to the connection, or carry credentials.
var reservedHeaders = []string{
	"Host", "Authorization", "Proxy-Authorization", "Cookie", "Content-Length", "Transfer-Encoding", "Connection",
	"Keep-Alive", "Upgrade", "Te", "Trailer", "Expect", "Accept-Encoding",
}

// isProtected reports whether an input may not set a name in a location. Those are the reserved
// headers, the source's own headers, and the places of the document's API keys.
func (a *api) isProtected(in, name string) bool {
	if in == inHeader {
		isReserved := slices.Contains(reservedHeaders, http.CanonicalHeaderKey(name))
		if isReserved || a.headers.Values(name) != nil {
			return true
		}
	}
	for _, s := range a.schemes {
		if s.in == in && sameName(in, s.name, name) {
			return true
		}
	}
	return false
}

// sameName compares two names in a location. Only a header's name ignores case.
func sameName(in, a, b string) bool {
	if in == inHeader {
		return strings.EqualFold(a, b)
	}
	return a == b
}
