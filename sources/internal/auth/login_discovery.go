package auth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	sdkauth "github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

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

// discover runs the SDK's flow, which calls awaitCode and then keepToken.
func (l *login) discover(ctx context.Context, challenge Challenge) error {
	// The SDK's own transport would keep connections open. Without a CheckRedirect,
	// discovery gets the SDK's guarded redirects.
	transport := newOAuthTransport()
	transport.DisableKeepAlives = true
	client := &http.Client{Timeout: tokenTimeout, Transport: transport}
	defer client.CloseIdleConnections()

	handler, err := sdkauth.NewAuthorizationCodeHandler(l.handlerConfig(client))
	if err != nil {
		return err
	}
	// The resource goes into the browser's address, so it leaves out the query and
	// the user, where keys are kept.
	resource := &url.URL{
		Scheme:  challenge.URL.Scheme,
		Host:    challenge.URL.Host,
		Path:    challenge.URL.Path,
		RawPath: challenge.URL.RawPath,
	}
	refusal := &http.Response{StatusCode: http.StatusUnauthorized, Header: challenge.Header, Body: http.NoBody}
	return handler.Authorize(ctx, &http.Request{URL: resource}, refusal)
}

// handlerConfig uses the OAuth client that the user gave, or else has one registered.
func (l *login) handlerConfig(client *http.Client) *sdkauth.AuthorizationCodeHandlerConfig {
	config := &sdkauth.AuthorizationCodeHandlerConfig{
		RedirectURL:              l.RedirectURI,
		AuthorizationCodeFetcher: l.awaitCode,
		NewTokenSource:           l.keepToken,
		RequestRefreshToken:      true,
		AcceptUnadvertisedIss:    true,
		Client:                   client,
	}
	if len(l.Scopes) > 0 {
		config.ScopeFilter = func([]string) []string { return l.Scopes }
	}
	if l.ClientID == "" {
		config.DynamicClientRegistrationConfig = &sdkauth.DynamicClientRegistrationConfig{
			Metadata: &oauthex.ClientRegistrationMetadata{
				ClientName:              "wf",
				RedirectURIs:            []string{l.RedirectURI},
				TokenEndpointAuthMethod: "none",
				GrantTypes:              []string{"authorization_code", "refresh_token"},
				ResponseTypes:           []string{"code"},
			},
		}
		return config
	}
	config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: l.ClientID}
	if l.ClientSecret != "" {
		config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: l.ClientSecret}
	}
	return config
}

// keepToken is told of the tokens by the SDK's flow.
func (l *login) keepToken(_ context.Context, config *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
	l.result = loginRecord(token, Record{
		TokenURL:     config.Endpoint.TokenURL,
		ClientID:     config.ClientID,
		ClientSecret: config.ClientSecret,
		Resource:     l.url.Query().Get("resource"),
	})
	return oauth2.StaticTokenSource(token), nil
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
	// The SDK has no error type for a failed registration, so its message is all there is to go by.
	if l.ClientID == "" && strings.Contains(why, "regist") {
		why += "; register a client with the provider, and give its id (--client-id)"
	}
	return errors.New(why)
}
