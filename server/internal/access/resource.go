package access

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/wf/wf/core"
	"github.com/wf/wf/internal/signin"
	"github.com/wf/wf/server/config"
	"github.com/wf/wf/server/internal/answer"
)

// Resource is a path that takes bearer tokens.
type Resource struct {
	Policy Policy
	Path   string
	// PublicURL is server.public_url, or "".
	PublicURL string
	Log       *slog.Logger
}

// SignedIn passes on a request whose caller has a role, and tells any other caller how to get one.
func (res Resource) SignedIn(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if core.PrincipalOf(r.Context()).Role >= core.Viewer {
			next.ServeHTTP(w, r)
			return
		}
		token := Bearer(r.Header)
		if token == "" {
			w.Header().Set("WWW-Authenticate", res.challenge(r))
			const message = `unauthorized: this server needs the header "Authorization: Bearer TOKEN"`
			http.Error(w, message, http.StatusUnauthorized)
			return
		}
		who, err := res.Policy.identifyByProvider(r.Context(), token)
		if err != nil {
			res.refuse(w, r, err)
			return
		}
		next.ServeHTTP(w, r.WithContext(core.WithPrincipal(r.Context(), who)))
	})
}

// refuse answers 401 only where another token could help, since a client then signs in again.
func (res Resource) refuse(w http.ResponseWriter, r *http.Request, err error) {
	log := res.Log.With("path", r.URL.Path, "from", r.RemoteAddr)
	switch {
	case errors.Is(err, signin.ErrUnavailable):
		log.Warn("a token could not be checked", "error", err)
		w.Header().Set("Retry-After", "5")
		http.Error(w, signin.ErrUnavailable.Error()+"; the server's log says why", http.StatusServiceUnavailable)
		return
	case errors.Is(err, errNoRole):
		log.Info("a caller without a role was refused", "error", err)
		http.Error(w, "forbidden: "+err.Error(), http.StatusForbidden)
		return
	case errors.Is(err, errUnknownToken):
		log.Info("an unknown token was refused")
	default:
		log.Info("an invalid token was refused", "error", fmt.Sprintf("%.300s", err))
	}
	w.Header().Set("WWW-Authenticate", res.challenge(r)+`, error="invalid_token"`)
	http.Error(w, "unauthorized: "+err.Error(), http.StatusUnauthorized)
}

func (res Resource) challenge(r *http.Request) string {
	const realm = `Bearer realm="wf"`
	if res.Policy.oidc == nil {
		return realm
	}
	metadata := res.serverURL(r) + signin.MetadataPath + res.escapedPath()
	return fmt.Sprintf("%s, resource_metadata=%q, scope=%q", realm, metadata, strings.Join(res.Policy.oidc.cfg.Scopes, " "))
}

// ServeMetadata describes the resource (RFC 9728). It needs a policy with OIDC, and no answer from the provider.
func (res Resource) ServeMetadata(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "this path takes GET", http.StatusMethodNotAllowed)
		return
	}
	cfg := res.Policy.oidc.cfg
	server := res.serverURL(r)
	metadata := signin.Metadata{
		Resource:      server + res.escapedPath(),
		Name:          "wf",
		Issuers:       []string{cfg.Issuer},
		Scopes:        cfg.Scopes,
		BearerMethods: []string{"header"},
	}
	// A provider makes the resource that a client asks for the token's audience. But a client asks only for one on the server that it calls.
	if signin.SameOrigin(cfg.Audience, server) {
		metadata.Resource = cfg.Audience
	}
	if cfg.ClientSecretEnv == "" {
		metadata.ClientID = cfg.ClientID
	}
	answer.JSON(w, http.StatusOK, metadata)
}

func (res Resource) escapedPath() string {
	return strings.TrimSuffix((&url.URL{Path: res.Path}).EscapedPath(), "/")
}

// serverURL returns the address under which the caller knows this server. Guard has checked the Host.
func (res Resource) serverURL(r *http.Request) string {
	name := (&url.URL{Host: r.Host}).Hostname()
	_, notAnIP := netip.ParseAddr(name)
	if notAnIP != nil && !config.IsLoopback(name) {
		// OAuth needs TLS, which a proxy may have ended.
		named := "https://" + r.Host
		if signin.SameOrigin(named, res.PublicURL) {
			return res.PublicURL
		}
		return named
	}
	// A proxy may have put the listener's address in the place of the public name.
	if r.TLS != nil {
		return cmp.Or(res.PublicURL, "https://"+r.Host)
	}
	return cmp.Or(res.PublicURL, "http://"+r.Host)
}
