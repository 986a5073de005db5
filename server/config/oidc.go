package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/weburl"
)

// OIDC lets callers in who bring an access token of an OpenID Connect provider.
type OIDC struct {
	// Issuer is the provider's URL, exactly as its tokens have it.
	Issuer string `json:"issuer"`
	// Audience must be in a token's "aud".
	Audience string     `json:"audience"`
	Roles    *OIDCRoles `json:"roles,omitempty"`
	// DefaultRole is for a caller to whom Roles gives none. Without it, that caller is refused.
	DefaultRole string `json:"default_role,omitempty"`
	// Scopes are what clients ask the provider for. The default is openid, email and profile.
	Scopes []string `json:"scopes,omitempty"`
	// ClientID is the client through which the console signs in. So does "wf login", if the client has no secret.
	ClientID        string `json:"client_id,omitempty"`
	ClientSecretEnv string `json:"client_secret_env,omitempty"`
}

// OIDCRoles gives a caller the highest role that Map has for a value of the token's Claim.
type OIDCRoles struct {
	Claim string            `json:"claim"`
	Map   map[string]string `json:"map"`
}

// oidc returns a copy that has its defaults, or nil for nil.
func (r *resolver) oidc(written *OIDC, at string) *OIDC {
	if written == nil {
		return nil
	}
	o := *written
	if o.Issuer == "" {
		r.report(at, `"issuer" is missing: the provider's URL, such as "https://id.example.com"`)
	} else if !weburl.IsSecure(o.Issuer) || strings.ContainsAny(o.Issuer, "?#@ ") {
		r.report(at+"/issuer", `"issuer" must be an https URL with no user or query; http is only for this machine`)
	} else if issuer, _, isDocument := strings.Cut(o.Issuer, "/.well-known/"); isDocument {
		r.report(at+"/issuer", `"issuer" is the provider's own URL, without the path of its metadata: %q`, issuer)
	}
	if strings.TrimSpace(o.Audience) == "" {
		r.report(at, `"audience" is missing: what this server is called in a token's "aud", such as "https://wf.example.com/mcp"`)
	}
	if o.Roles != nil {
		r.oidcRoles(*o.Roles, at+"/roles")
	}
	if o.DefaultRole != "" {
		r.role(o.DefaultRole, at+"/default_role")
	}
	if len(o.Scopes) == 0 {
		o.Scopes = []string{"openid", "email", "profile"}
	}
	for _, scope := range o.Scopes {
		if scope == "" || strings.ContainsAny(scope, " \t\r\n\"\\") {
			r.report(at+"/scopes", "a scope is one word, with no quote or backslash, not %q", scope)
		}
	}
	if o.ClientSecretEnv != "" {
		r.variable(o.ClientSecretEnv, at, "client_secret_env", "WF_OIDC_SECRET")
	}
	if o.ClientSecretEnv != "" && o.ClientID == "" {
		r.report(at, `"client_secret_env" needs "client_id"`)
	}
	return &o
}

func (r *resolver) oidcRoles(roles OIDCRoles, at string) {
	if roles.Claim == "" {
		r.report(at, `"claim" is missing: the claim of a token that has its groups or roles, such as "groups"`)
	}
	if len(roles.Map) == 0 {
		r.report(at, `"map" is missing: the role for each value of the claim, such as {"developers": "author"}`)
	}
	for _, value := range slices.Sorted(maps.Keys(roles.Map)) {
		r.role(roles.Map[value], string(jsontext.Pointer(at+"/map").AppendToken(value)))
	}
}

func (r *resolver) role(name, at string) {
	if core.RoleNamed(name) == 0 {
		r.report(at, "unknown role %q%s", name, diag.Hint(name, callerRoles))
	}
}
