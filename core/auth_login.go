package core

import (
	"context"

	"github.com/wf/wf/core/diag"
)

// LoginCatalog is a Catalog that can get a source's credential by OAuth. Tokens
// stay in the server; the caller only carries the browser's redirect to it.
type LoginCatalog interface {
	// BeginLogin returns the address that the user must visit.
	BeginLogin(ctx context.Context, source string, login Login) (url string, err error)
	// FinishLogin takes the address that the browser was sent back to, and
	// returns the id of the auth record that now has the tokens.
	FinishLogin(ctx context.Context, source, callback string) (record string, err error)
}

// Login is the OAuth client of one login. Without a ClientID, one is registered.
type Login struct {
	RedirectURI            string
	ClientID, ClientSecret string
	// Scopes, if any, replace those that the source asks for.
	Scopes []string
	// AuthURL and TokenURL, if set, replace the endpoints that the source or its document names.
	AuthURL, TokenURL string
}

type loginRequest struct {
	Source       string   `json:"source" wf:"positional"`
	RedirectURI  string   `json:"redirect_uri,omitzero" jsonschema:"To start: the loopback address where the caller awaits the browser"`
	ClientID     string   `json:"client_id,omitzero" jsonschema:"An HTTP API needs one. Default for an MCP server: register a client"`
	ClientSecret string   `json:"client_secret,omitzero"`
	Scopes       []string `json:"scopes,omitzero" jsonschema:"Default: those that the source asks for"`
	AuthURL      string   `json:"auth_url,omitzero" jsonschema:"The provider's authorization endpoint. Default: the source's own"`
	TokenURL     string   `json:"token_url,omitzero" jsonschema:"The provider's token endpoint. Default: the source's own"`
	Callback     string   `json:"callback,omitzero" jsonschema:"To finish: the address that the browser came back to"`
}

// loginReply has the URL when a login starts, and the rest when it has finished.
type loginReply struct {
	URL string `json:"url,omitzero"`
	*authReply
}

func (r loginRequest) check() error {
	starts := r.RedirectURI != ""
	finishes := r.Callback != ""
	choosesClient := r.ClientID != "" || len(r.Scopes) > 0 || r.AuthURL != "" || r.TokenURL != ""
	switch {
	case starts == finishes:
		return diag.Errorf(diag.InvalidParams, "give redirect_uri to start a login, or callback to finish it")
	case r.ClientSecret != "" && r.ClientID == "":
		return diag.Errorf(diag.InvalidParams, "a client's secret needs its id")
	case finishes && choosesClient:
		return diag.Errorf(diag.InvalidParams,
			"client_id, auth_url, token_url and scopes go with redirect_uri; a login is finished as it was started")
	}
	return nil
}

func (a *WorkflowApi) login(ctx context.Context, r loginRequest) (loginReply, error) {
	logins, ok := a.catalog.(LoginCatalog)
	if !ok {
		return loginReply{}, diag.Errorf(diag.Unavailable, "this server's sources have no login")
	}
	if err := r.check(); err != nil {
		return loginReply{}, err
	}
	if r.Callback == "" {
		return beginLogin(ctx, logins, r)
	}
	authRecord, err := logins.FinishLogin(ctx, r.Source, r.Callback)
	if err != nil {
		return loginReply{}, err
	}
	tried, err := tryCredential(ctx, a.catalog, authRecord)
	if err != nil {
		return loginReply{}, err
	}
	return loginReply{authReply: &tried}, nil
}

func beginLogin(ctx context.Context, logins LoginCatalog, r loginRequest) (loginReply, error) {
	url, err := logins.BeginLogin(ctx, r.Source, Login{
		RedirectURI:  r.RedirectURI,
		ClientID:     r.ClientID,
		ClientSecret: r.ClientSecret,
		Scopes:       r.Scopes,
		AuthURL:      r.AuthURL,
		TokenURL:     r.TokenURL,
	})
	if err != nil {
		return loginReply{}, err
	}
	return loginReply{URL: url}, nil
}
