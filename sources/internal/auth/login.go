package auth

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	sdkauth "github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

const (
	loginTime = 10 * time.Minute
	maxLogins = 64
)

// Challenge is a server's answer to a request without a credential.
type Challenge struct {
	URL    *url.URL
	Status int
	Header http.Header
}

// login is the SDK's flow, which waits in its goroutine between the two operations.
type login struct {
	source string
	core.Login
	// asked is closed once url is set, and done once err or got is.
	asked, done chan struct{}
	url         *url.URL
	answer      chan url.Values
	got         content
	err         error
}

// BeginLogin discovers the authorization server, and returns the address that the user must visit.
func (v *Vault) BeginLogin(ctx context.Context, source string, challenge Challenge, client core.Login) (string, error) {
	if u, err := url.Parse(client.RedirectURI); err != nil || u.Scheme != "http" || !isPrivate(client.RedirectURI) {
		return "", diag.Errorf(diag.InvalidParams, "redirect_uri must start with http:// and be on a loopback address")
	}
	if _, err := v.writingKey(ctx); err != nil {
		return "", err // Better now than after the user's trouble.
	}
	l := &login{source: source, Login: client, asked: make(chan struct{}), done: make(chan struct{}), answer: make(chan url.Values, 1)}
	if err := v.startLogin(l, challenge); err != nil {
		return "", err
	}
	select {
	case <-l.asked:
		return l.url.String(), nil
	case <-l.done:
		return "", l.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (v *Vault) startLogin(l *login, challenge Challenge) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.life.Err() != nil || len(v.logins) >= maxLogins {
		return fmt.Errorf("the server is stopping, or has %d unfinished logins", maxLogins)
	}
	v.logins[l] = true
	v.work.Go(func() {
		defer close(l.done)
		ctx, cancel := context.WithTimeout(v.life, loginTime)
		defer cancel()
		if err := l.authorize(ctx, challenge); err != nil {
			l.err = l.explain(err, challenge)
		}
		v.mu.Lock()
		defer v.mu.Unlock()
		delete(v.logins, l)
	})
	return nil
}

func (l *login) authorize(ctx context.Context, challenge Challenge) error {
	config := &sdkauth.AuthorizationCodeHandlerConfig{
		RedirectURL: l.RedirectURI, AuthorizationCodeFetcher: l.await, NewTokenSource: l.keep,
		RequestRefreshToken: true, AcceptUnadvertisedIss: true, Client: tokenClient(),
	}
	defer config.Client.CloseIdleConnections()
	// Discovery gets the SDK's guarded redirects. Its own transport would keep connections open.
	config.Client.CheckRedirect, config.Client.Transport.(*http.Transport).DisableKeepAlives = nil, true
	if len(l.Scopes) > 0 {
		config.ScopeFilter = func([]string) []string { return l.Scopes }
	}
	if l.ClientID == "" {
		config.DynamicClientRegistrationConfig = &sdkauth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "wf", RedirectURIs: []string{l.RedirectURI}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
	} else if config.PreregisteredClient = (&oauthex.ClientCredentials{ClientID: l.ClientID}); l.ClientSecret != "" {
		config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: l.ClientSecret}
	}
	handler, err := sdkauth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return err
	}
	// The resource goes into the browser's address, so it leaves out where keys are kept.
	resource := &url.URL{Scheme: challenge.URL.Scheme, Host: challenge.URL.Host, Path: challenge.URL.Path, RawPath: challenge.URL.RawPath}
	return handler.Authorize(ctx, &http.Request{URL: resource}, &http.Response{StatusCode: http.StatusUnauthorized, Header: challenge.Header, Body: http.NoBody})
}

func (l *login) await(ctx context.Context, args *sdkauth.AuthorizationArgs) (*sdkauth.AuthorizationResult, error) {
	if !isPrivate(args.URL) {
		return nil, errors.New("the authorization endpoint is not an https:// address")
	}
	l.url, _ = url.Parse(args.URL)
	close(l.asked)
	select {
	case query := <-l.answer:
		if query.Get("code") == "" {
			return nil, fmt.Errorf("the authorization server gave no code: %s", strings.TrimSpace(query.Get("error")+" "+query.Get("error_description")))
		}
		return &sdkauth.AuthorizationResult{Code: query.Get("code"), State: query.Get("state"), Iss: query.Get("iss")}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// keep leaves out the scopes, so that a refresh asks for just those that were granted.
func (l *login) keep(_ context.Context, config *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
	l.got = content{Record: Record{Kind: kindBearer, Token: token.AccessToken}}
	if token.RefreshToken != "" {
		l.got = content{Record: Record{
			Kind: kindOAuth, TokenURL: config.Endpoint.TokenURL, ClientID: config.ClientID, ClientSecret: config.ClientSecret,
			Resource: l.url.Query().Get("resource"),
		}}.with(token)
	}
	return oauth2.StaticTokenSource(token), nil
}

func (l *login) explain(err error, challenge Challenge) error {
	why, _ := explain(err, l.ClientSecret)
	switch {
	case l.url != nil:
	case challenge.Status != http.StatusUnauthorized:
		why = fmt.Sprintf("the source answered HTTP %d to a request without a credential, so it may have no OAuth (%s)", challenge.Status, why)
	case l.ClientID == "" && strings.Contains(why, "regist"):
		why += "; register a client with the provider, and give its id (--client-id)"
	}
	return errors.New(why)
}

// FinishLogin trades the callback's code for tokens, and stores them as the
// record id. They join the other headers of the record that they replace.
func (v *Vault) FinishLogin(ctx context.Context, source, callback, id string) error {
	l := v.answerLogin(source, callback)
	if l == nil {
		return diag.Errorf(diag.Conflict, "no login to %q awaits this callback: one lasts %v, in the process that started it", source, loginTime)
	}
	if <-l.done; l.err != nil {
		return l.err
	}
	if old := v.cell(id).reread(ctx); old.err == nil && old.Headers != nil {
		l.got.Headers, l.got.Plain = maps.Clone(old.Headers), slices.Clone(old.Plain)
	}
	return v.put(context.WithoutCancel(ctx), id, l.got)
}

func (v *Vault) answerLogin(source, callback string) *login {
	_, rawQuery, _ := strings.Cut(callback, "?")
	query, _ := url.ParseQuery(rawQuery)
	v.mu.Lock()
	defer v.mu.Unlock()
	for l := range v.logins {
		select {
		case <-l.asked:
			if l.source == source && l.url.Query().Get("state") == query.Get("state") {
				delete(v.logins, l)
				l.answer <- query
				return l
			}
		default:
		}
	}
	return nil
}
