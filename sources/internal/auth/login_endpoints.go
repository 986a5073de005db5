package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/url"

	"golang.org/x/oauth2"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/weburl"
)

// Endpoints is a Provider whose addresses are known, from an API's document or from the user.
type Endpoints struct {
	AuthURL  string
	TokenURL string
	// RefreshURL is empty if a token is refreshed at TokenURL.
	RefreshURL string
	// Scopes are asked for unless the user names others.
	Scopes []string
}

// authorize runs the authorization code flow, with PKCE. A server that doesn't know PKCE ignores it.
func (e Endpoints) authorize(ctx context.Context, l *login) error {
	if err := e.check(l.ClientID); err != nil {
		return err
	}
	verifier := oauth2.GenerateVerifier()
	config := oauth2.Config{
		ClientID:    l.ClientID,
		Endpoint:    oauth2.Endpoint{AuthURL: e.AuthURL},
		RedirectURL: l.RedirectURI,
		Scopes:      e.Scopes,
	}
	if len(l.Scopes) > 0 {
		config.Scopes = l.Scopes
	}
	visit := config.AuthCodeURL(rand.Text(), oauth2.S256ChallengeOption(verifier))
	answer, err := l.awaitCode(ctx, visit)
	if err != nil {
		return err
	}

	client := Record{TokenURL: e.TokenURL, ClientID: l.ClientID, ClientSecret: l.ClientSecret}
	token, err := requestToken(ctx, client, url.Values{
		"grant_type":    {"authorization_code"},
		"code":          {answer.Get("code")},
		"code_verifier": {verifier},
		"redirect_uri":  {l.RedirectURI},
	})
	if err != nil {
		why, _ := describeTokenError(err, client.secrets()...)
		return errors.New(why)
	}
	client.TokenURL = cmp.Or(e.RefreshURL, e.TokenURL)
	l.result = loginRecord(token, client)
	l.result.FromLogin = true
	return nil
}

// check finds what would fail the login only after the user has been to the browser.
func (e Endpoints) check(clientID string) error {
	for _, address := range []string{e.AuthURL, e.TokenURL, cmp.Or(e.RefreshURL, e.TokenURL)} {
		if !weburl.IsSecure(address) {
			return diag.Errorf(diag.InvalidParams,
				"a login's addresses must start with https://, or with http:// on a loopback address, "+
					"and %.200q doesn't; give others with --auth-url and --token-url", address)
		}
	}
	if clientID == "" {
		return diag.Errorf(diag.InvalidParams,
			"this login needs a client: register one with the provider, and give its id (--client-id)")
	}
	return nil
}
