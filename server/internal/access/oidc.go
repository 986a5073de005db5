package access

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/signin"
	"github.com/wf/wf/server/config"
)

const (
	// rediscoverAfter is how long a key that the provider has withdrawn may still be trusted.
	rediscoverAfter = time.Hour
	// retryAfter is how long a provider that has never answered is left alone after a failure.
	retryAfter = time.Second
)

// errNoRole is in the chain of the error for a valid token to which the config gives no role.
var errNoRole = errors.New("has no role on this server")

// OIDC names the bearers of a provider's access tokens. It first contacts the provider when such
// a token comes, so a server starts while that is down. It is safe for concurrent use.
type OIDC struct {
	cfg    config.OIDC
	secret string

	discoveries singleflight.Group
	// mu guards the fields below.
	mu sync.Mutex
	// provider is nil until a discovery has succeeded, and err says why.
	provider *signin.Provider
	err      error
	// nextDiscovery is when the provider is asked again.
	nextDiscovery time.Time
}

// newOIDC reads the client's secret from the environment.
func newOIDC(cfg config.OIDC) (*OIDC, []diag.Diagnostic) {
	o := &OIDC{cfg: cfg, secret: strings.TrimSpace(os.Getenv(cfg.ClientSecretEnv))}
	if cfg.ClientSecretEnv != "" && o.secret == "" {
		const at = "/server/access/oidc/client_secret_env"
		return o, []diag.Diagnostic{diag.Problem(diag.InvalidConfig, at, "$%s is not set", cfg.ClientSecretEnv)}
	}
	return o, nil
}

// Client returns the client through which the console signs in. Its ID is "" if the config has none.
func (o *OIDC) Client() signin.Client {
	client := signin.Client{ID: o.cfg.ClientID, Secret: o.secret, Scopes: o.cfg.Scopes}
	if audience, err := url.Parse(o.cfg.Audience); err == nil && audience.IsAbs() {
		client.Resource = o.cfg.Audience // A resource must be a URI.
	}
	return client
}

// Provider returns what the provider has published. Once it has that, it keeps it through any outage.
func (o *OIDC) Provider(ctx context.Context) (*signin.Provider, error) {
	o.mu.Lock()
	known := o.provider
	isDue := time.Now().After(o.nextDiscovery)
	if isDue && known != nil {
		o.nextDiscovery = time.Now().Add(rediscoverAfter) // So only this caller waits.
	}
	o.mu.Unlock()
	if isDue {
		_, _, _ = o.discoveries.Do("", func() (any, error) {
			o.discover(context.WithoutCancel(ctx))
			return nil, nil
		})
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.provider == nil {
		return nil, o.err
	}
	return o.provider, nil
}

func (o *OIDC) discover(ctx context.Context) {
	provider, err := signin.Discover(ctx, o.cfg.Issuer)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.err = err
	if err == nil {
		o.provider = provider
		o.nextDiscovery = time.Now().Add(rediscoverAfter)
	} else if o.provider == nil {
		o.nextDiscovery = time.Now().Add(retryAfter)
	}
}

// Identify returns whose access token it is, or why it is refused. No error shows the token.
func (o *OIDC) Identify(ctx context.Context, token string) (core.Principal, error) {
	if strings.Count(token, ".") != 2 {
		return core.Principal{}, fmt.Errorf("%w, and it is not a JWT, as the provider's access tokens must be", errUnknownToken)
	}
	provider, err := o.Provider(ctx)
	if err != nil {
		return core.Principal{}, err
	}
	verified, err := provider.Verify(ctx, token, o.cfg.Audience)
	if err != nil {
		return core.Principal{}, err
	}
	var all claims
	if err := verified.Claims(&all); err != nil {
		return core.Principal{}, err
	}
	who := core.Principal{Name: all.name(), Role: cmp.Or(all.role(o.cfg.Roles), core.RoleNamed(o.cfg.DefaultRole))}
	if who.Name == "" {
		return core.Principal{}, errors.New(`the token has no "sub"`)
	}
	if who.Role < core.Viewer {
		return core.Principal{}, fmt.Errorf("%s %w; roles or default_role in server.access.oidc can give one", who.Name, errNoRole)
	}
	return who, nil
}

// claims are those of a verified token.
type claims map[string]any

// name passes over an address that the provider says it has not verified.
func (c claims) name() string {
	email, _ := c["email"].(string)
	if verified := c["email_verified"]; verified == false || verified == "false" {
		email = ""
	}
	username, _ := c["preferred_username"].(string)
	subject, _ := c["sub"].(string)
	return cmp.Or(email, username, subject)
}

// role returns the highest role that the mapping gives, or the zero role.
func (c claims) role(mapping *config.OIDCRoles) core.Role {
	var highest core.Role
	if mapping == nil {
		return highest
	}
	for _, value := range c.values(mapping.Claim) {
		highest = max(highest, core.RoleNamed(mapping.Map[value]))
	}
	return highest
}

// values returns the strings of a claim. A name that no claim has is read as a path with dots.
func (c claims) values(name string) []string {
	var values []string
	switch claim := c[name].(type) {
	case string:
		if name == "scope" || name == "scp" {
			return strings.Fields(claim)
		}
		return []string{claim}
	case []any:
		for _, item := range claim {
			if text, ok := item.(string); ok {
				values = append(values, text)
			}
		}
	case nil:
		first, rest, _ := strings.Cut(name, ".")
		if inner, ok := c[first].(map[string]any); ok {
			return claims(inner).values(rest)
		}
	}
	return values
}
