package console

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"golang.org/x/oauth2"

	"github.com/wf/wf/internal/signin"
	"github.com/wf/wf/server/internal/answer"
)

// A sign-in through the provider is kept in these cookies, so any node can take any of its requests.
const (
	// attemptCookie holds the state, the nonce and the PKCE verifier while the browser is at the provider.
	attemptCookie = "wf_attempt"
	accessCookie  = "wf_access"
	refreshCookie = "wf_refresh"

	attemptSeconds = 600
	// maxCookieBytes leaves room for a name within the 4,096 bytes that browsers store.
	maxCookieBytes = 4000
)

func (c *console) hasProvider() bool { return c.OIDC != nil && c.OIDC.Client().ID != "" }

// serveProvider takes the two steps of a sign-in. The provider sends the browser back to the sign-in
// page, whose script posts the query here. So no cookie has to go with a request from another site.
func (c *console) serveProvider(w http.ResponseWriter, r *http.Request) {
	if !c.hasProvider() {
		http.Error(w, "this server has no server.access.oidc.client_id", http.StatusNotFound)
		return
	}
	if r.Method != http.MethodPost {
		refuseMethod(w, "POST")
		return
	}
	var given struct{ Callback string }
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<16)).Decode(&given); err != nil {
		http.Error(w, `the body must be {} or {"callback": "…"}: `+err.Error(), http.StatusBadRequest)
		return
	}
	provider, err := c.OIDC.Provider(r.Context())
	if err != nil {
		refuseSignIn(w, err)
		return
	}
	if given.Callback == "" {
		c.beginSignIn(w, r, provider)
		return
	}
	who, err := c.finishSignIn(w, r, provider, given.Callback)
	if err != nil {
		refuseSignIn(w, err)
		return
	}
	c.writeVisitor(w, who)
}

// refuseSignIn uses one status for every cause, since the page shows the text only of a status below 500.
func refuseSignIn(w http.ResponseWriter, err error) {
	http.Error(w, err.Error(), http.StatusForbidden)
}

func (c *console) beginSignIn(w http.ResponseWriter, r *http.Request, provider *signin.Provider) {
	// The Origin is the console's address as the browser knows it, also behind a proxy. A foreign one never gets here.
	page := url.URL{Path: c.Base + "/sign-in"}
	address, attempt := provider.Begin(c.OIDC.Client(), r.Header.Get("Origin")+page.EscapedPath())
	encoded, _ := json.Marshal(attempt) // It has only strings.
	cookie := c.cookie(r, attemptCookie, base64.RawURLEncoding.EncodeToString(encoded))
	cookie.MaxAge = attemptSeconds
	http.SetCookie(w, cookie)
	answer.JSON(w, http.StatusOK, map[string]string{"url": address})
}

func (c *console) finishSignIn(w http.ResponseWriter, r *http.Request, provider *signin.Provider, query string) (visitor, error) {
	// A missing or damaged cookie gives an attempt that Finish refuses.
	var attempt signin.Attempt
	encoded, _ := base64.RawURLEncoding.DecodeString(cookieValue(r, attemptCookie))
	_ = json.Unmarshal(encoded, &attempt)
	token, err := provider.Finish(r.Context(), c.OIDC.Client(), attempt, query)
	if err != nil {
		return visitor{}, err
	}
	c.dropCookies(w, r, attemptCookie, tokenCookie, refreshCookie)
	return c.keepTokens(w, r, token)
}

// keepTokens puts the tokens into cookies, if the access token names someone who has a role.
func (c *console) keepTokens(w http.ResponseWriter, r *http.Request, token *oauth2.Token) (visitor, error) {
	who, err := c.OIDC.Identify(r.Context(), token.AccessToken)
	if err != nil {
		return visitor{}, err
	}
	if size := len(token.AccessToken); size > maxCookieBytes {
		return visitor{}, fmt.Errorf("the provider's access token has %d bytes, and a cookie holds %d; give it fewer claims", size, maxCookieBytes)
	}
	http.SetCookie(w, c.cookie(r, accessCookie, token.AccessToken))
	if token.RefreshToken != "" {
		http.SetCookie(w, c.cookie(r, refreshCookie, url.QueryEscape(token.RefreshToken)))
	}
	return visitor{Principal: who, signedIn: true}, nil
}

// renew trades the refresh token for a new access token. Without one that works, it returns the visitor who has not signed in.
// A provider may take a refresh token only once, so the pages make one such request at a time.
func (c *console) renew(w http.ResponseWriter, r *http.Request) visitor {
	provider, refreshToken := c.refreshTokenOf(r)
	if provider == nil {
		return c.anonymous(r)
	}
	token, err := provider.Refresh(r.Context(), c.OIDC.Client(), refreshToken)
	var who visitor
	if err == nil {
		who, err = c.keepTokens(w, r, token)
	}
	if err != nil && !errors.Is(err, signin.ErrUnavailable) {
		c.dropCookies(w, r, accessCookie, refreshCookie)
	}
	return who
}

// revoke ends the browser's refresh token. The browser is signed out even if the provider can't be told.
func (c *console) revoke(r *http.Request) {
	if provider, refreshToken := c.refreshTokenOf(r); provider != nil {
		_ = provider.Revoke(r.Context(), c.OIDC.Client(), refreshToken)
	}
}

// refreshTokenOf returns a nil provider if the browser has no refresh token, or the provider is unavailable.
func (c *console) refreshTokenOf(r *http.Request) (*signin.Provider, string) {
	token, _ := url.QueryUnescape(cookieValue(r, refreshCookie)) // A damaged cookie gives "".
	if token == "" || !c.hasProvider() {
		return nil, ""
	}
	provider, _ := c.OIDC.Provider(r.Context())
	return provider, token
}
