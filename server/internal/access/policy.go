package access

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/smallfile"
	"github.com/wf/wf/server/config"
)

const minTokenLength = 16

var errUnknownToken = errors.New("this server knows no such token")

// Policy knows a server's tokens and host names. It never changes once made, so it is safe for concurrent use.
type Policy struct {
	// principals is keyed by digest, so that the time of a look-up tells nothing about a token.
	principals map[[sha256.Size]byte]core.Principal
	// oidc is nil unless the config has a provider.
	oidc       *OIDC
	needsToken bool
	// allowedHosts are lower-case, and may have a port.
	allowedHosts []string
	// publicHost is allowed too. It is kept apart, since an empty allowedHosts may allow every host.
	publicHost string
}

// Local returns the policy of a server without access tokens: every caller is a
// core.Author, except the bearer of adminToken.
func Local(adminToken string) Policy {
	admin := core.Principal{Name: "admin", Role: core.Admin}
	return Policy{principals: map[[sha256.Size]byte]core.Principal{digest(adminToken): admin}}
}

// FromEnv reads the tokens of a resolved config from the environment and from their files. No problem's message shows a token.
func FromEnv(cfg config.Access) (Policy, []diag.Diagnostic) {
	p := Policy{
		principals:   map[[sha256.Size]byte]core.Principal{},
		needsToken:   len(cfg.Tokens) > 0 || cfg.OIDC != nil,
		allowedHosts: cfg.AllowedHosts,
	}
	var problems []diag.Diagnostic
	if cfg.OIDC != nil {
		p.oidc, problems = newOIDC(*cfg.OIDC)
	}
	for i, t := range cfg.Tokens {
		token, key, err := p.readToken(t)
		if err != nil {
			at := fmt.Sprintf("/server/access/tokens/%d/%s", i, key)
			problems = append(problems, diag.Problem(diag.InvalidConfig, at, "%v; make a token with: openssl rand -hex 24", err))
			continue
		}
		p.principals[digest(token)] = core.Principal{Name: t.Name, Role: core.RoleNamed(t.Role)}
	}
	return p, problems
}

// readToken returns a token that can be added to the policy, and the key that says where it is kept.
func (p Policy) readToken(t config.Token) (token, key string, err error) {
	key = "token_env"
	place := "$" + t.TokenEnv
	token = os.Getenv(t.TokenEnv)
	if t.TokenFile != "" {
		key = "token_file"
		place = "the file"
		token, err = readTokenFile(t.TokenFile)
		if err != nil {
			return "", key, err
		}
	}
	token = strings.TrimSpace(token)
	if problem := p.tokenProblem(token); problem != "" {
		return "", key, fmt.Errorf("%s %s", place, problem)
	}
	return token, key, nil
}

// readTokenFile takes a file as Windows saves it too. Its error leaves out the path, which may be a token in the wrong place.
func readTokenFile(path string) (string, error) {
	data, err := smallfile.Read(path)
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		return "", fmt.Errorf("the file can't be read: %w", withPath.Err)
	}
	if err != nil {
		return "", err
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // These decoders never fail.
	if len(bytes.TrimSpace(text)) == 0 {
		return "", errors.New("the file is empty")
	}
	return string(text), nil
}

// tokenProblem says why a token can't be added to the policy, or returns "".
func (p Policy) tokenProblem(token string) string {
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

// WithHost returns the policy with one more allowed host, which may have a port.
func (p Policy) WithHost(host string) Policy {
	p.publicHost = strings.ToLower(host)
	return p
}

// NeedsToken reports whether a caller without a known token may do nothing.
func (p Policy) NeedsToken() bool { return p.needsToken }

// OIDC returns nil unless the config has a provider.
func (p Policy) OIDC() *OIDC { return p.oidc }

// Lookup returns whose fixed token it is.
func (p Policy) Lookup(token string) (core.Principal, bool) {
	who, known := p.principals[digest(token)]
	return who, known
}

// Caller names who sent a request. A caller who may do nothing has the zero role.
func (p Policy) Caller(header http.Header) core.Principal {
	who := p.fixedCaller(header)
	if who.Role < core.Viewer {
		who, _ = p.identifyByProvider(context.Background(), Bearer(header))
	}
	return who
}

func (p Policy) identifyByProvider(ctx context.Context, token string) (core.Principal, error) {
	if p.oidc == nil {
		return core.Principal{}, errUnknownToken
	}
	return p.oidc.Identify(ctx, token)
}

// fixedCaller is Caller without the provider.
func (p Policy) fixedCaller(header http.Header) core.Principal {
	who, known := p.Lookup(Bearer(header))
	if !known && !p.needsToken {
		who.Role = core.Author
	}
	return who
}

// Bearer returns a request's token, or "".
func Bearer(header http.Header) string {
	scheme, token, _ := strings.Cut(header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}
