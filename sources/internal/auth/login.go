package auth

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/weburl"
)

const (
	// loginTimeout bounds a whole login, with the user's time in the browser.
	loginTimeout = 10 * time.Minute
	// maxLogins bounds the unfinished logins, each of which has a goroutine.
	maxLogins = 64
)

// Provider is how a login reaches its authorization server. It is a Challenge or Endpoints.
type Provider interface {
	// authorize calls l.awaitCode once, and then sets l.result. Its error holds no secret.
	authorize(ctx context.Context, l *login) error
}

// login is one run of a Provider's authorization flow. That is a single blocking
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

// BeginLogin returns the address that the user must visit.
func (v *Vault) BeginLogin(ctx context.Context, source string, provider Provider, client core.Login) (string, error) {
	redirect, err := url.Parse(client.RedirectURI)
	if err != nil || !weburl.IsLoopbackHTTP(redirect) {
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
	if err := v.startLogin(l, provider); err != nil {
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

func (v *Vault) startLogin(l *login, provider Provider) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.life.Err() != nil || len(v.logins) >= maxLogins {
		return fmt.Errorf("the server is stopping, or has %d unfinished logins", maxLogins)
	}
	v.logins[l] = true
	v.goroutines.Go(func() { v.runLogin(l, provider) })
	return nil
}

// runLogin is a login's goroutine.
func (v *Vault) runLogin(l *login, provider Provider) {
	defer close(l.done)
	ctx, cancel := context.WithTimeout(v.life, loginTimeout)
	defer cancel()
	l.err = provider.authorize(ctx, l)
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

// awaitCode gives BeginLogin the address for the browser, and waits for FinishLogin's callback.
// It returns the callback's query, which has a code and the address's state.
func (l *login) awaitCode(ctx context.Context, address string) (url.Values, error) {
	if !weburl.IsSecure(address) {
		return nil, errors.New("the authorization endpoint is not an https:// address")
	}
	l.url, _ = url.Parse(address) // weburl.IsSecure has parsed it.
	close(l.urlReady)
	select {
	case query := <-l.callback:
		if query.Get("code") == "" {
			why := strings.TrimSpace(query.Get("error") + " " + query.Get("error_description"))
			return nil, fmt.Errorf("the authorization server gave no code: %s", why)
		}
		return query, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// loginRecord makes a login's record from its OAuth client: a bearer if there is no refresh token. The
// client has no scopes, so that a refresh asks for just those that were granted.
func loginRecord(token *oauth2.Token, client Record) content {
	if token.RefreshToken == "" {
		return content{Record: Record{Kind: kindBearer, Token: token.AccessToken}}
	}
	client.Kind = kindOAuth
	return content{Record: client}.withToken(token)
}
