// Package access decides which requests reach a front, and who sent them.
package access

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server/config"
)

const minTokenLength = 16

// Policy knows a server's tokens.
type Policy struct {
	// bearers is keyed by digest, so that the time of a look-up tells nothing about a token.
	bearers    map[[sha256.Size]byte]core.Principal
	needsToken bool
	hosts      []string
}

// Local returns the policy of a server without access tokens: every caller is a
// core.Author, but for the bearer of adminToken.
func Local(adminToken string) Policy {
	return Policy{bearers: map[[sha256.Size]byte]core.Principal{digest(adminToken): {Name: "admin", Role: core.Admin}}}
}

// FromEnv reads the tokens of a resolved config. No problem shows a token.
func FromEnv(cfg config.Access) (p Policy, problems []diag.Diagnostic) {
	p = Policy{bearers: map[[sha256.Size]byte]core.Principal{}, needsToken: len(cfg.Tokens) > 0, hosts: cfg.AllowedHosts}
	for i, t := range cfg.Tokens {
		token := strings.TrimSpace(os.Getenv(t.TokenEnv))
		if flaw := p.flaw(token); flaw != "" {
			at := fmt.Sprintf("/server/access/tokens/%d/token_env", i)
			problems = append(problems, diag.Problem(diag.InvalidConfig, at, "$%s %s; make a token with: openssl rand -hex 24", t.TokenEnv, flaw))
			continue
		}
		p.bearers[digest(token)] = core.Principal{Name: t.Name, Role: core.RoleNamed(t.Role)}
	}
	return p, problems
}

func (p Policy) flaw(token string) string {
	other, taken := p.Lookup(token)
	switch {
	case token == "":
		return "is not set"
	case strings.ContainsFunc(token, func(c rune) bool { return c <= ' ' || c > '~' }):
		return "has a space, or a character that is not printable ASCII"
	case len(token) < minTokenLength:
		return fmt.Sprintf("is shorter than %d characters", minTokenLength)
	case taken:
		return fmt.Sprintf("holds the same token as that of %q", other.Name)
	}
	return ""
}

func digest(token string) [sha256.Size]byte { return sha256.Sum256([]byte(token)) }

// NeedsToken reports whether a caller without a known token may do nothing.
func (p Policy) NeedsToken() bool { return p.needsToken }

// Lookup returns whose token it is.
func (p Policy) Lookup(token string) (core.Principal, bool) {
	who, known := p.bearers[digest(token)]
	return who, known
}

// Caller names who sent a request. One who may do nothing has no role.
func (p Policy) Caller(header http.Header) core.Principal {
	who, known := p.Lookup(Bearer(header))
	if !known && !p.needsToken {
		who.Role = core.Author
	}
	return who
}

// Bearer returns a request's token, or "".
func Bearer(header http.Header) string {
	if scheme, token, _ := strings.Cut(header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}
