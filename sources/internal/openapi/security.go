package openapi

import (
	"cmp"
	"encoding/base64"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/wf/wf/sources/internal/auth"
)

// scheme is a security scheme: the place of a secret, and what stands before it.
type scheme struct{ id, in, name, prefix string }

const basic = "Basic "

var bearer = scheme{in: inHeader, name: "Authorization", prefix: "Bearer "}

// security is where an operation wants its credential.
type security struct {
	// open says that the operation asks for none, in so many words.
	open bool
	// schemes are those that it names, in the document's order.
	schemes []scheme
}

// schemes returns the security schemes that take a secret, by id.
func (d *document) schemes() map[string]scheme {
	declared := asObject(asObject(d.root["components"])["securitySchemes"])
	if d.swagger {
		declared = asObject(d.root["securityDefinitions"])
	}
	found := map[string]scheme{}
	for id, v := range declared {
		entry, _ := d.follow(v)
		s := bearer
		switch kind, word := entry["type"], strings.ToLower(asText(entry["scheme"])); {
		case kind == "apiKey" && defaultStyles[asText(entry["in"])] != "" && entry["in"] != inPath && asText(entry["name"]) != "":
			s = scheme{in: asText(entry["in"]), name: asText(entry["name"])}
		case kind == "basic", kind == "http" && word == "basic":
			s.prefix = basic
		case kind == "oauth2", kind == "openIdConnect", kind == "http" && (word == "bearer" || word == ""):
		case kind == "http" && word != "digest":
			s.prefix = asText(entry["scheme"]) + " "
		default:
			continue
		}
		s.id = id
		found[id] = s
	}
	return found
}

// security uses the chosen scheme, if there is one, wherever a credential is sent.
func (im *importer) security(operation object) (sec security) {
	requirements, own := operation["security"].([]any)
	if sec.open = own && len(requirements) == 0; !own {
		requirements = asList(im.root["security"])
	}
	if im.SecurityScheme != "" {
		sec.schemes = []scheme{im.known[im.SecurityScheme]}
		return sec
	}
	for _, requirement := range requirements {
		for _, id := range keys(asObject(requirement)) {
			if s, ok := im.known[id]; ok {
				sec.schemes = append(sec.schemes, s)
			}
		}
	}
	if len(requirements) == 0 && len(im.known) == 1 { // Many documents define a scheme, and never apply it.
		sec.schemes = []scheme{im.known[keys(im.known)[0]]}
	}
	return sec
}

// forToken returns the scheme for a single token. Only "user:password" suits basic.
func (sec security) forToken(token string) (scheme, error) {
	isBasic := func(s scheme) bool { return s.prefix == basic }
	if i := slices.IndexFunc(sec.schemes, isBasic); i >= 0 && strings.Contains(token, ":") {
		return sec.schemes[i], nil
	}
	others := slices.DeleteFunc(slices.Clone(sec.schemes), isBasic)
	if len(others) == 0 && len(sec.schemes) > 0 {
		return scheme{}, errors.New(`the API uses basic authentication, so the credential must have the form "user:password"`)
	}
	return append(others, bearer)[0], nil
}

// secrets is a credential, in the places where a request carries it.
type secrets struct {
	header         http.Header
	query, cookies []pair
}

// place puts a token where a scheme says. Of a credential's headers, one that has
// the name of a key in the query or in a cookie goes there.
func (sec security) place(c *auth.Credential) (secrets, error) {
	placed := secrets{header: http.Header{}}
	switch {
	case sec.open:
	case c.Token != "":
		s, err := sec.forToken(c.Token)
		placed.add(s, c.Token)
		return placed, err
	default:
		for _, name := range keys(c.Header) {
			i := slices.IndexFunc(sec.schemes, func(s scheme) bool { return s.in != inHeader && strings.EqualFold(s.name, name) })
			s := scheme{name: name}
			if i >= 0 {
				s = sec.schemes[i]
			}
			placed.add(s, c.Header.Get(name))
		}
	}
	return placed, nil
}

func (p *secrets) add(s scheme, secret string) {
	if s.prefix == basic {
		secret = base64.StdEncoding.EncodeToString([]byte(secret))
	}
	switch cmp.Or(s.in, inHeader) {
	case inQuery:
		p.query = append(p.query, pair{escape(s.name), escape(secret)})
	case inCookie:
		p.cookies = append(p.cookies, pair{s.name, secret})
	default:
		p.header.Set(s.name, s.prefix+secret)
	}
}

// reserved are the headers that belong to the connection, or carry credentials.
var reserved = []string{
	"Host", "Authorization", "Proxy-Authorization", "Cookie", "Content-Length", "Transfer-Encoding", "Connection",
	"Keep-Alive", "Upgrade", "Te", "Trailer", "Expect", "Accept-Encoding",
}

// guards reports whether a name in a place is kept from an input.
func (a *api) guards(in, name string) bool {
	if in == inHeader && (slices.Contains(reserved, http.CanonicalHeaderKey(name)) || a.header.Values(name) != nil) {
		return true
	}
	for _, s := range a.known {
		if s.in == in && (s.name == name || in == inHeader && strings.EqualFold(s.name, name)) {
			return true
		}
	}
	return false
}
