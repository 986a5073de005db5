package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const (
	// tokenTimeout bounds a request to an authorization server.
	tokenTimeout = 20 * time.Second
	// maxRenewalLead is how long before it expires a token is refreshed, at most.
	// For a short-lived token it is a quarter of its life.
	maxRenewalLead = time.Minute
)

// grant returns what the record trades for an access token.
func (r Record) grant() url.Values {
	if r.Kind == kindOAuthClient {
		return url.Values{"grant_type": {"client_credentials"}}
	}
	return url.Values{"grant_type": {"refresh_token"}, "refresh_token": {r.RefreshToken}}
}

// requestToken trades a grant for an access token, as the record's client. Package
// clientcredentials makes the request for any grant, since oauth2's own refresh can't
// send scopes or a resource.
func requestToken(ctx context.Context, r Record, grant url.Values) (*oauth2.Token, error) {
	ctx, cancel := context.WithTimeout(ctx, tokenTimeout)
	defer cancel()
	client := &http.Client{
		Timeout:   tokenTimeout,
		Transport: newOAuthTransport(),
		// A redirect could take a secret elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	defer client.CloseIdleConnections()
	ctx = context.WithValue(ctx, oauth2.HTTPClient, client)

	request := clientcredentials.Config{
		ClientID:       r.ClientID,
		ClientSecret:   r.ClientSecret,
		TokenURL:       r.TokenURL,
		Scopes:         r.Scopes,
		EndpointParams: maps.Clone(grant),
	}
	if r.Audience != "" {
		request.EndpointParams.Set("audience", r.Audience)
	}
	if r.Resource != "" {
		request.EndpointParams.Set("resource", r.Resource)
	}
	// A client's secret goes by HTTP Basic, and in the body if that is refused.
	// oauth2's own search for the style would send the token again after any failure.
	if r.ClientSecret != "" {
		request.AuthStyle = oauth2.AuthStyleInHeader
		token, err := request.Token(ctx)
		if !refusesClient(err) {
			return token, err
		}
	}
	request.AuthStyle = oauth2.AuthStyleInParams
	return request.Token(ctx)
}

func newOAuthTransport() *http.Transport {
	return &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true}
}

// refusesClient reports whether the endpoint refused how the client identified
// itself, and not the grant.
func refusesClient(err error) bool {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok || refusal.ErrorCode == "invalid_grant" {
		return false
	}
	status := refusal.Response.StatusCode
	return status == http.StatusUnauthorized || status == http.StatusBadRequest
}

// withToken returns a copy that has the new token. The refresh token stays unless the provider rotated it.
func (c content) withToken(token *oauth2.Token) content {
	c.Token = token.AccessToken
	c.RefreshToken = cmp.Or(token.RefreshToken, c.RefreshToken)
	c.RenewAt = time.Time{}
	if !token.Expiry.IsZero() {
		lead := min(maxRenewalLead, time.Until(token.Expiry)/4)
		c.RenewAt = token.Expiry.Add(-lead)
	}
	return c
}

// describeTokenError says, in at most 500 characters and without the secrets, why
// a token request failed, and whether asking again is pointless. It leaves out a
// body that is no OAuth error, since that may hold a token.
func describeTokenError(err error, secrets ...string) (why string, permanent bool) {
	why = err.Error()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		status := refusal.Response.StatusCode
		permanent = status < http.StatusInternalServerError && status != http.StatusTooManyRequests
		why = fmt.Sprintf("the token endpoint answered HTTP %d", status)
		if refusal.ErrorCode != "" {
			why += ": " + strings.TrimSpace(refusal.ErrorCode+" "+refusal.ErrorDescription)
		}
	} else if urlErr, ok := errors.AsType[*url.Error](err); ok {
		why = urlErr.Err.Error()
	}
	return fmt.Sprintf("%.500s", newHider(nil, secrets).inMessage(why)), permanent
}
