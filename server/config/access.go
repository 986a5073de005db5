package config

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/weburl"
)

// Access says who may call a server. With neither Tokens nor OIDC it serves only this machine.
type Access struct {
	Tokens []Token `json:"tokens,omitempty"`
	OIDC   *OIDC   `json:"oidc,omitempty"`
	// AllowedHosts are the names under which clients reach the server, such as a
	// proxy's, each with its port if browsers write one.
	AllowedHosts []string `json:"allowed_hosts,omitempty"`
}

func (a Access) needsToken() bool { return len(a.Tokens) > 0 || a.OIDC != nil }

// Token gives a name and a role to the bearer of what the server's variable TokenEnv, or the file TokenFile, holds.
type Token struct {
	Name     string `json:"name"`
	Role     string `json:"role"`
	TokenEnv string `json:"token_env,omitempty"`
	// TokenFile is read again at each reload. A running server can't be given a new variable.
	TokenFile string `json:"token_file,omitempty"`
}

// TLS makes every listener serve HTTPS, from PEM files.
type TLS struct {
	CertFile string `json:"cert_file,omitempty"`
	KeyFile  string `json:"key_file,omitempty"`
}

// IsLoopback reports whether a host, without a port, can only be this machine.
// It makes no DNS query.
func IsLoopback(host string) bool { return weburl.IsLoopback(host) }

var callerRoles = []string{core.Viewer.String(), core.Operator.String(), core.Author.String(), core.Admin.String()}

func (r *resolver) access(a Access, at string) Access {
	a.Tokens = slices.Clone(a.Tokens)
	for i, t := range a.Tokens {
		a.Tokens[i] = r.token(t, a.Tokens[:i], fmt.Sprintf("%s/tokens/%d", at, i))
	}
	a.OIDC = r.oidc(a.OIDC, at+"/oidc")
	if len(a.AllowedHosts) > 0 && !a.needsToken() {
		r.report(at+"/allowed_hosts",
			`"allowed_hosts" needs "tokens" or "oidc": without them, whoever reaches the proxy could author workflows`)
	}
	a.AllowedHosts = slices.Clone(a.AllowedHosts)
	for i, host := range a.AllowedHosts {
		a.AllowedHosts[i] = strings.ToLower(host)
		if !isPlainHost(host) {
			r.report(fmt.Sprintf("%s/allowed_hosts/%d", at, i),
				`a host is a whole name with no scheme or path, such as "wf.example.com" or "wf.example.com:8443"`)
		}
	}
	return a
}

func (r *resolver) token(t Token, earlier []Token, at string) Token {
	nameTaken := slices.ContainsFunc(earlier, func(other Token) bool { return other.Name == t.Name })
	if strings.TrimSpace(t.Name) == "" {
		r.report(at, `"name" is missing; runs and saves record it`)
	} else if nameTaken {
		r.report(at+"/name", "two tokens are named %q", t.Name)
	}
	if t.Role == "" {
		r.report(at, `"role" is missing%s`, diag.Hint(t.Role, callerRoles))
	} else {
		r.role(t.Role, at+"/role")
	}
	switch {
	case t.TokenFile == "":
		r.variable(t.TokenEnv, at, "token_env", "WF_TOKEN_CI")
	case t.TokenEnv != "":
		r.report(at, `a token takes either "token_env" or "token_file"`)
	default:
		t.TokenFile = r.absolute(t.TokenFile, at+"/token_file")
	}
	return t
}

// isPlainHost accepts a name or an address with an optional port, and no wildcard.
func isPlainHost(host string) bool {
	u, err := url.Parse("//" + host)
	if err != nil || strings.Contains(host, "*") {
		return false
	}
	return u.Host == host && u.Hostname() != ""
}

// variable checks the name of an environment variable. It never repeats what it
// refuses, which may be the secret itself.
func (r *resolver) variable(name, at, key, example string) {
	if name == "" {
		r.report(at, "%q is missing: the name of an environment variable, such as %q", key, example)
		return
	}
	if ok, _ := regexp.MatchString(`^[A-Za-z_]\w*$`, name); !ok {
		r.report(at+"/"+key,
			"%q must be the name of an environment variable, such as %q, with no $ and not its value", key, example)
	}
}

func (r *resolver) tls(t TLS, at string) TLS {
	if t == (TLS{}) {
		return t
	}
	if t.CertFile == "" || t.KeyFile == "" {
		r.report(at, `"tls" needs both "cert_file" and "key_file"`)
	}
	return TLS{
		CertFile: r.absolute(t.CertFile, at+"/cert_file"),
		KeyFile:  r.absolute(t.KeyFile, at+"/key_file"),
	}
}

func (r *resolver) log(l Log, at string) Log {
	return Log{
		Format: r.choice(l.Format, at, "format", "text", "json"),
		Level:  r.choice(cmp.Or(l.Level, "info"), at, "level", "debug", "info", "warn", "error"),
	}
}

// choice returns the known value that was written, in upper or lower case. The default is the first of them.
func (r *resolver) choice(written, at, key string, known ...string) string {
	chosen := cmp.Or(strings.ToLower(written), known[0])
	if !slices.Contains(known, chosen) {
		r.report(at+"/"+key, "unknown %s %q%s", key, written, diag.Hint(chosen, known))
	}
	return chosen
}
