// Package signin talks to the OpenID Connect provider of server.access.oidc. A server checks access
// tokens with a Provider. The console and "wf login" get them through a Client.
//
// Nothing here keeps a sign-in: the caller stores the Attempt and the tokens. Start reading at provider.go.
package signin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/time/rate"

	"github.com/wf/wf/internal/weburl"
)

// These bound each request to the provider.
const (
	requestTimeout = 10 * time.Second
	maxReplyBytes  = 1 << 20
)

// ErrUnavailable is in the chain of an error that says nothing about the token, since the provider could not be asked.
var ErrUnavailable = errors.New("the sign-in provider is unavailable")

// Provider is what an issuer has published about itself. It is safe for concurrent use.
type Provider struct {
	issuer    string
	published discovery
	keys      *oidc.RemoteKeySet
}

// discovery is the part of a provider's openid-configuration that wf reads.
type discovery struct {
	AuthURL         string   `json:"authorization_endpoint"`
	TokenURL        string   `json:"token_endpoint"`
	KeysURL         string   `json:"jwks_uri"`
	RegistrationURL string   `json:"registration_endpoint"`
	RevocationURL   string   `json:"revocation_endpoint"`
	Scopes          []string `json:"scopes_supported"`
}

// Discover reads an issuer's openid-configuration. Its keys are fetched when a token first needs them.
func Discover(ctx context.Context, issuer string) (*Provider, error) {
	found, err := oidc.NewProvider(withHTTPClient(ctx), issuer)
	if err != nil {
		return nil, unavailable(err)
	}
	p := &Provider{issuer: issuer}
	if err := found.Claims(&p.published); err != nil {
		return nil, unavailable(err)
	}
	for _, endpoint := range []string{p.published.AuthURL, p.published.TokenURL, p.published.KeysURL} {
		if endpoint != "" && !weburl.IsSecure(endpoint) {
			return nil, unavailable(fmt.Errorf("its endpoint %q is not an https URL", endpoint))
		}
	}
	// Anyone can cause a fetch of the keys, by sending a token with an unknown one.
	paced := pacedTransport{limiter: rate.NewLimiter(rate.Every(time.Second), 5)}
	keysClient := &http.Client{Transport: paced, Timeout: requestTimeout}
	p.keys = oidc.NewRemoteKeySet(oidc.ClientContext(context.Background(), keysClient), p.published.KeysURL)
	return p, nil
}

// Verify checks a JWT's signature, issuer, audience and times.
func (p *Provider) Verify(ctx context.Context, token, audience string) (*oidc.IDToken, error) {
	keys := &watchedKeys{KeySet: p.keys}
	// A provider lists the algorithms of its ID tokens only, and may sign access tokens with another.
	algorithms := []string{
		oidc.RS256, oidc.RS384, oidc.RS512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.EdDSA,
	}
	verifier := oidc.NewVerifier(p.issuer, keys, &oidc.Config{ClientID: audience, SupportedSigningAlgs: algorithms})
	verified, err := verifier.Verify(ctx, token)
	if keys.fetchErr != nil {
		return nil, unavailable(keys.fetchErr)
	}
	return verified, err
}

// watchedKeys notes that the keys could not be fetched, which a verifier's error has only as text.
type watchedKeys struct {
	oidc.KeySet
	fetchErr error
}

func (k *watchedKeys) VerifySignature(ctx context.Context, token string) ([]byte, error) {
	payload, err := k.KeySet.VerifySignature(ctx, token)
	k.fetchErr = errors.Unwrap(err) // A RemoteKeySet wraps no other error.
	return payload, err
}

// pacedTransport delays the requests that come too fast.
type pacedTransport struct{ limiter *rate.Limiter }

func (t pacedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := t.limiter.Wait(r.Context()); err != nil {
		return nil, err
	}
	return boundedTransport{}.RoundTrip(r)
}

// boundedTransport fails the reading of a reply that exceeds maxReplyBytes. The package oidc would read it to its end.
type boundedTransport struct{}

func (boundedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	response.Body = boundedBody{http.MaxBytesReader(nil, response.Body, maxReplyBytes)}
	return response, nil
}

// boundedBody rewords the error of http.MaxBytesReader, which speaks of a request.
type boundedBody struct{ io.ReadCloser }

func (b boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if _, exceeds := errors.AsType[*http.MaxBytesError](err); exceeds {
		return n, fmt.Errorf("the reply exceeds %d MiB", maxReplyBytes>>20)
	}
	return n, err
}

// withHTTPClient gives a timeout to the requests of the packages oidc and oauth2.
func withHTTPClient(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, httpClient())
}

func httpClient() *http.Client {
	return &http.Client{Transport: boundedTransport{}, Timeout: requestTimeout}
}

// unavailable shortens its cause, which may quote a whole error page.
func unavailable(cause error) error {
	return fmt.Errorf("%w: %.300s", ErrUnavailable, strings.Join(strings.Fields(cause.Error()), " "))
}

// SameOrigin reports whether two URLs have the same scheme, host and port.
func SameOrigin(a, b string) bool { return origin(a) != "" && origin(a) == origin(b) }

func origin(address string) string {
	u, err := url.Parse(strings.ToLower(address))
	if err != nil || u.Host == "" {
		return ""
	}
	if u.Scheme == "https" {
		u.Host = strings.TrimSuffix(u.Host, ":443")
	}
	return u.Scheme + "://" + u.Host
}
