package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/wf/wf/internal/signin"
)

var errNotRegistered = errors.New("failed to register a client")

// Challenge is a server's answer to a request without a credential. As a Provider, it
// discovers the authorization server from that answer, as MCP specifies.
type Challenge struct {
	// URL is the server's address.
	URL    *url.URL
	Status int
	Header http.Header
}

func (c Challenge) authorize(ctx context.Context, l *login) error {
	if err := l.discover(ctx, c); err != nil {
		return l.explain(err, c)
	}
	return nil
}

// discover finds the authorization server, and runs the authorization code flow there. The SDK's own
// flow can't be used: it compares addresses letter by letter, and registers a client before it knows the scopes.
func (l *login) discover(ctx context.Context, challenge Challenge) error {
	// The SDK's own transport would keep connections open. Without a CheckRedirect,
	// discovery gets the SDK's guarded redirects.
	transport := newOAuthTransport()
	transport.DisableKeepAlives = true
	client := &http.Client{Timeout: tokenTimeout, Transport: transport}
	defer client.CloseIdleConnections()

	offered, err := oauthex.ParseWWWAuthenticate(challenge.Header.Values("WWW-Authenticate"))
	if err != nil {
		return fmt.Errorf("can't read the source's WWW-Authenticate header: %w", err)
	}
	resource, err := findResource(ctx, client, challenge.URL, paramOf(offered, "resource_metadata"))
	if err != nil {
		return err
	}
	server, err := findAuthServer(ctx, client, resource.AuthorizationServers[0])
	if err != nil {
		return err
	}
	config := &oauth2.Config{
		ClientID:     l.ClientID,
		ClientSecret: l.ClientSecret,
		RedirectURL:  l.RedirectURI,
		Scopes:       l.scopes(paramOf(offered, "scope"), resource, server),
		Endpoint: oauth2.Endpoint{
			AuthURL:   server.AuthorizationEndpoint,
			TokenURL:  server.TokenEndpoint,
			AuthStyle: authStyleOf(server.TokenEndpointAuthMethodsSupported...),
		},
	}
	if l.ClientID == "" {
		if err := register(ctx, client, server, config); err != nil {
			return err
		}
	}
	return l.obtainTokens(context.WithValue(ctx, oauth2.HTTPClient, client), config, server, resource.Resource)
}

// paramOf returns a parameter of the first challenge that has it.
func paramOf(challenges []oauthex.Challenge, name string) string {
	for _, challenge := range challenges {
		if value := challenge.Params[name]; value != "" {
			return value
		}
	}
	return ""
}

// scopes returns the user's, else the challenge's, else all that the resource lists.
// It adds the one for a refresh token, where the server has it.
func (l *login) scopes(challenged string, resource *oauthex.ProtectedResourceMetadata, server *oauthex.AuthServerMeta) []string {
	const offline = "offline_access"
	scopes := slices.Clone(l.Scopes)
	if len(scopes) == 0 {
		scopes = strings.Fields(cmp.Or(challenged, strings.Join(resource.ScopesSupported, " ")))
	}
	if slices.Contains(server.ScopesSupported, offline) && !slices.Contains(scopes, offline) {
		scopes = append(scopes, offline)
	}
	return scopes
}

// authStyleOf says how a client identifies itself to a token endpoint that takes these methods.
func authStyleOf(methods ...string) oauth2.AuthStyle {
	switch {
	case slices.Contains(methods, "client_secret_post"):
		return oauth2.AuthStyleInParams
	case slices.Contains(methods, "client_secret_basic"):
		return oauth2.AuthStyleInHeader
	case slices.Contains(methods, "none"):
		return oauth2.AuthStyleInParams
	}
	return oauth2.AuthStyleAutoDetect
}

// register makes a client for config's scopes, since a server may refuse it any others, and puts it into config.
func register(ctx context.Context, client *http.Client, server *oauthex.AuthServerMeta, config *oauth2.Config) error {
	if server.RegistrationEndpoint == "" {
		return fmt.Errorf("%w: the authorization server offers no registration", errNotRegistered)
	}
	registration := signin.Registration(config.RedirectURL)
	registration.ResponseTypes = []string{"code"}
	registration.Scope = strings.Join(config.Scopes, " ")
	registered, err := oauthex.RegisterClient(ctx, server.RegistrationEndpoint, registration, client)
	if err != nil {
		return fmt.Errorf("%w: %w", errNotRegistered, err)
	}
	config.ClientID = registered.ClientID
	config.ClientSecret = registered.ClientSecret
	config.Endpoint.AuthStyle = authStyleOf(registered.TokenEndpointAuthMethod)
	return nil
}

// obtainTokens sends the user to the browser, and trades the code for tokens that are meant for the resource.
func (l *login) obtainTokens(ctx context.Context, config *oauth2.Config, server *oauthex.AuthServerMeta, resource string) error {
	verifier := oauth2.GenerateVerifier()
	forResource := oauth2.SetAuthURLParam("resource", resource)
	answer, err := l.awaitCode(ctx, config.AuthCodeURL(rand.Text(), oauth2.S256ChallengeOption(verifier), forResource))
	if err != nil {
		return err
	}
	// RFC 9207: a code from another authorization server must not be sent to this one.
	issuer := answer.Get("iss")
	if issuer != server.Issuer && (issuer != "" || server.AuthorizationResponseIssParameterSupported) {
		return fmt.Errorf("the browser's answer has the issuer %q, and not %q", issuer, server.Issuer)
	}
	token, err := config.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(verifier), forResource)
	if err != nil {
		return err
	}
	l.result = loginRecord(token, Record{
		TokenURL:     config.Endpoint.TokenURL,
		ClientID:     config.ClientID,
		ClientSecret: config.ClientSecret,
		Resource:     resource,
	})
	return nil
}

// explain words the flow's error. For one that came before the browser, it adds the likely reason.
func (l *login) explain(err error, challenge Challenge) error {
	why, _ := describeTokenError(err, l.ClientSecret)
	if l.url != nil {
		return errors.New(why)
	}
	if challenge.Status != http.StatusUnauthorized {
		return fmt.Errorf("the source answered HTTP %d to a request without a credential, so it may have no OAuth (%s)",
			challenge.Status, why)
	}
	if errors.Is(err, errNotRegistered) {
		why += "; register a client with the provider, and give its id (--client-id)"
	}
	return errors.New(why)
}
