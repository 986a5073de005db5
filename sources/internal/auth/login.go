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
	// loginTimeout bounds a whole login, with the user's time in the browser.
	loginTimeout = 10 * time.Minute
	// maxLogins bounds the unfinished logins, each of which has a goroutine.
	maxLogins = 64
)

// Challenge is a server's answer to a request without a credential.
type Challenge struct {
	// URL is the server's address.
	URL    *url.URL
	Status int
	Header http.Header
}

// login is one run of the SDK's authorization flow. That is a single blocking
// call, so it runs in a goroutine of the Vault's, which waits between BeginLogin
// and FinishLogin. It ends with the flow, after loginTimeout, or at Vault.Close.
type login struct {
	core.Login
	source string

	// urlReady is closed once url is set, which is the address for the browser.
	urlReady chan struct{}
	url      *url.URL
	// callback gets one value: the query of the browser's redirect. Its buffer
	// keeps the sender from waiting.
	callback chan url.Values
	// done is closed once result or err is set.
	done   chan struct{}
	result content
	err    error
}

// BeginLogin discovers the authorization server, and returns the address that the user must visit.
func (v *Vault) BeginLogin(ctx context.Context, source string, challenge Challenge, client core.Login) (string, error) {
	if !isLoopbackHTTP(client.RedirectURI) {
		return "", diag.Errorf(diag.InvalidParams, "redirect_uri must start with http:// and be on a loopback address")
	}
	// If the tokens can't be stored, it is better to say so before the user has logged in.
	if _, err := v.keyForWriting(ctx); err != nil {
		return "", err
	}
	l := &login{
		Login:    client,
		source:   source,
		urlReady: make(chan struct{}),
		callback: make(chan url.Values, 1),
		done:     make(chan struct{}),
	}
	if err := v.startLogin(l, challenge); err != nil {
		return "", err
	}
	select {
	case <-l.urlReady:
		return l.url.String(), nil
	case <-l.done:
		return "", l.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// FinishLogin trades the callback's code for tokens, and stores them as the
// record id. They join the other headers of the record that they replace.
func (v *Vault) FinishLogin(ctx context.Context, source, callback, id string) error {
	l := v.deliverCallback(source, callback)
	if l == nil {
		return diag.Errorf(diag.Conflict,
			"no login to %q awaits this callback: one lasts %v, in the process that started it", source, loginTimeout)
	}
	// A code works only once, so the tokens are awaited and stored even if the caller leaves.
	<-l.done
	if l.err != nil {
		return l.err
	}
	if old := v.cacheOf(id).reread(ctx); old.err == nil && old.Headers != nil {
		l.result.Headers = maps.Clone(old.Headers)
		l.result.Plain = slices.Clone(old.Plain)
	}
	return v.put(context.WithoutCancel(ctx), id, l.result)
}

func (v *Vault) startLogin(l *login, challenge Challenge) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.life.Err() != nil || len(v.logins) >= maxLogins {
		return fmt.Errorf("the server is stopping, or has %d unfinished logins", maxLogins)
	}
	v.logins[l] = true
	v.goroutines.Go(func() { v.runLogin(l, challenge) })
	return nil
}

// runLogin is a login's goroutine.
func (v *Vault) runLogin(l *login, challenge Challenge) {
	defer close(l.done)
	ctx, cancel := context.WithTimeout(v.life, loginTimeout)
	defer cancel()
	if err := l.authorize(ctx, challenge); err != nil {
		l.err = l.explain(err, challenge)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	delete(v.logins, l)
}

// deliverCallback hands a callback to the login that awaits it, and returns that
// login, or nil. A login takes only one callback.
func (v *Vault) deliverCallback(source, callback string) *login {
	_, rawQuery, _ := strings.Cut(callback, "?")
	query, _ := url.ParseQuery(rawQuery)
	v.mu.Lock()
	defer v.mu.Unlock()
	for l := range v.logins {
		if l.awaits(source, query.Get("state")) {
			delete(v.logins, l)
			l.callback <- query
			return l
		}
	}
	return nil
}

// awaits reports whether the login has sent a browser off with this OAuth state. It doesn't block.
func (l *login) awaits(source, state string) bool {
	select {
	case <-l.urlReady:
		return l.source == source && l.url.Query().Get("state") == state
	default:
		return false
	}
}

// authorize runs the SDK's flow, which calls awaitCode and then keepToken.
func (l *login) authorize(ctx context.Context, challenge Challenge) error {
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

// awaitCode gives BeginLogin the address for the browser, and waits for FinishLogin's callback.
func (l *login) awaitCode(ctx context.Context, args *sdkauth.AuthorizationArgs) (*sdkauth.AuthorizationResult, error) {
	if !isSecureURL(args.URL) {
		return nil, errors.New("the authorization endpoint is not an https:// address")
	}
	l.url, _ = url.Parse(args.URL) // isSecureURL has parsed it.
	close(l.urlReady)
	select {
	case query := <-l.callback:
		code := query.Get("code")
		if code == "" {
			why := strings.TrimSpace(query.Get("error") + " " + query.Get("error_description"))
			return nil, fmt.Errorf("the authorization server gave no code: %s", why)
		}
		return &sdkauth.AuthorizationResult{Code: code, State: query.Get("state"), Iss: query.Get("iss")}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// keepToken makes the login's record: a bearer if there is no refresh token. It
// leaves out the scopes, so that a refresh asks for just those that were granted.
func (l *login) keepToken(_ context.Context, config *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
	if token.RefreshToken == "" {
		l.result = content{Record: Record{Kind: kindBearer, Token: token.AccessToken}}
		return oauth2.StaticTokenSource(token), nil
	}
	refreshable := Record{
		Kind:         kindOAuth,
		TokenURL:     config.Endpoint.TokenURL,
		ClientID:     config.ClientID,
		ClientSecret: config.ClientSecret,
		Resource:     l.url.Query().Get("resource"),
	}
	l.result = content{Record: refreshable}.withToken(token)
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
