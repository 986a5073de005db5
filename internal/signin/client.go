package signin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/wf/wf/internal/weburl"
)

// Client is an application that is registered with a provider. It signs people in by the code flow, with PKCE.
type Client struct {
	ID string `json:"id"`
	// Secret is "" for a public client.
	Secret string `json:"secret,omitempty"`
	// Resource, unless empty, names the server that the access tokens are for (RFC 8707).
	Resource string   `json:"resource,omitempty"`
	Scopes   []string `json:"scopes,omitempty"`
}

// Attempt is what must be kept, in private, while the browser is at the provider.
type Attempt struct {
	RedirectURI string
	State       string
	Nonce       string
	Verifier    string
}

// Registration describes wf to a provider, as a public client on the user's machine (RFC 7591).
// It serves both a login to a wf server and a login to a source.
func Registration(redirectURI string) *oauthex.ClientRegistrationMetadata {
	return &oauthex.ClientRegistrationMetadata{
		ClientName:              "wf",
		ApplicationType:         "native",
		RedirectURIs:            []string{redirectURI},
		GrantTypes:              []string{"authorization_code", "refresh_token"},
		TokenEndpointAuthMethod: "none",
	}
}

// Register returns the client with the id that the provider gives to a new [Registration].
func (p *Provider) Register(ctx context.Context, c Client, redirectURI string) (Client, error) {
	if !weburl.IsSecure(p.published.RegistrationURL) {
		return Client{}, errors.New("the provider doesn't let clients register themselves")
	}
	registered, err := oauthex.RegisterClient(ctx, p.published.RegistrationURL, Registration(redirectURI), httpClient())
	if err != nil {
		return Client{}, fmt.Errorf("the provider didn't register a client: %w", err)
	}
	c.ID = registered.ClientID
	c.Secret = registered.ClientSecret
	return c, nil
}

// Begin returns the address for the browser, and what Finish needs when that comes back to redirectURI.
func (p *Provider) Begin(c Client, redirectURI string) (string, Attempt) {
	attempt := Attempt{RedirectURI: redirectURI, State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	config := p.config(c, redirectURI)
	options := append(c.resourceOption(), oidc.Nonce(attempt.Nonce), oauth2.S256ChallengeOption(attempt.Verifier))
	config.Scopes = withScope(c.Scopes, oidc.ScopeOpenID)
	if slices.Contains(p.published.Scopes, oidc.ScopeOfflineAccess) {
		// OpenID Connect gives a refresh token only after a prompt for consent.
		config.Scopes = withScope(config.Scopes, oidc.ScopeOfflineAccess)
		options = append(options, oauth2.ApprovalForce)
	}
	return config.AuthCodeURL(attempt.State, options...), attempt
}

func withScope(scopes []string, scope string) []string {
	if slices.Contains(scopes, scope) {
		return scopes
	}
	return slices.Concat(scopes, []string{scope})
}

// Finish trades the query that the browser came back with for tokens.
func (p *Provider) Finish(ctx context.Context, c Client, attempt Attempt, rawQuery string) (*oauth2.Token, error) {
	query, _ := url.ParseQuery(rawQuery) // What can't be read is missing below.
	switch {
	case attempt.State == "" || query.Get("state") != attempt.State:
		return nil, errors.New("this sign-in has expired, or was not the last one that this browser began")
	case query.Has("iss") && query.Get("iss") != p.issuer:
		return nil, fmt.Errorf("the answer is not from the provider %s", p.issuer)
	case query.Get("code") == "":
		return nil, refusal(query.Get("error"), query.Get("error_description"))
	}
	options := append(c.resourceOption(), oauth2.VerifierOption(attempt.Verifier))
	token, err := p.config(c, attempt.RedirectURI).Exchange(withHTTPClient(ctx), query.Get("code"), options...)
	if err != nil {
		return nil, tokenError(err)
	}
	rawIdentity, _ := token.Extra("id_token").(string)
	identity, err := p.Verify(ctx, rawIdentity, c.ID)
	if err != nil {
		return nil, fmt.Errorf("the provider's ID token can't be used: %w", err)
	}
	if identity.Nonce != attempt.Nonce {
		return nil, errors.New("the provider's ID token is for another sign-in")
	}
	return token, nil
}

// Refresh returns new tokens. They have the old refresh token, unless the provider has replaced it.
func (p *Provider) Refresh(ctx context.Context, c Client, refreshToken string) (*oauth2.Token, error) {
	params := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {refreshToken}}
	if c.Resource != "" {
		params.Set("resource", c.Resource)
	}
	// The refresh of oauth2.Config can't send a resource. This type lets its grant be replaced.
	request := clientcredentials.Config{
		ClientID:       c.ID,
		ClientSecret:   c.Secret,
		TokenURL:       p.published.TokenURL,
		AuthStyle:      c.authStyle(),
		EndpointParams: params,
	}
	token, err := request.Token(withHTTPClient(ctx))
	if err != nil {
		return nil, tokenError(err)
	}
	return token, nil
}

// Revoke tells the provider to end a refresh token (RFC 7009). It does nothing if the provider has no way to.
func (p *Provider) Revoke(ctx context.Context, c Client, refreshToken string) error {
	if refreshToken == "" || !weburl.IsSecure(p.published.RevocationURL) {
		return nil
	}
	form := url.Values{"token": {refreshToken}, "token_type_hint": {"refresh_token"}, "client_id": {c.ID}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.published.RevocationURL, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if c.Secret != "" {
		request.SetBasicAuth(url.QueryEscape(c.ID), url.QueryEscape(c.Secret))
	}
	response, err := httpClient().Do(request)
	if err != nil {
		return unavailable(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the provider answered %s", response.Status)
	}
	return nil
}

func (p *Provider) config(c Client, redirectURI string) *oauth2.Config {
	return &oauth2.Config{
		ClientID:     c.ID,
		ClientSecret: c.Secret,
		RedirectURL:  redirectURI,
		Endpoint:     oauth2.Endpoint{AuthURL: p.published.AuthURL, TokenURL: p.published.TokenURL, AuthStyle: c.authStyle()},
	}
}

// authStyle sends a secret by HTTP Basic, which every provider must take (RFC 6749).
func (c Client) authStyle() oauth2.AuthStyle {
	if c.Secret == "" {
		return oauth2.AuthStyleInParams
	}
	return oauth2.AuthStyleInHeader
}

func (c Client) resourceOption() []oauth2.AuthCodeOption {
	if c.Resource == "" {
		return nil
	}
	return []oauth2.AuthCodeOption{oauth2.SetAuthURLParam("resource", c.Resource)}
}

// tokenError tells the token endpoint's refusal from its absence.
func tokenError(err error) error {
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	if ok && answer.ErrorCode != "" && answer.Response.StatusCode < http.StatusTooManyRequests {
		return refusal(answer.ErrorCode, answer.ErrorDescription)
	}
	return unavailable(err)
}

func refusal(code, description string) error {
	return fmt.Errorf("the provider refused: %.300q", strings.TrimSuffix(code+": "+description, ": "))
}
