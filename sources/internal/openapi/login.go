package openapi

import (
	"cmp"
	"context"
	"net/url"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/auth"
)

// LoginEndpoints takes what the user hasn't given from the spec. With both addresses given, it does
// without a spec that can't be read, because that may need the credential.
func (s *source) LoginEndpoints(ctx context.Context, given auth.Endpoints) (auth.Endpoints, error) {
	a, err := s.currentAPI(ctx)
	if err != nil && given.AuthURL != "" && given.TokenURL != "" {
		return given, nil
	}
	if err != nil {
		return auth.Endpoints{}, err
	}
	endpoints := a.login
	endpoints.AuthURL = cmp.Or(given.AuthURL, endpoints.AuthURL)
	if given.TokenURL != "" {
		endpoints.TokenURL = given.TokenURL
		endpoints.RefreshURL = ""
	}
	return endpoints, nil
}

// LoginEndpoints has nothing to add, since there is no document.
func (s *plainSource) LoginEndpoints(_ context.Context, given auth.Endpoints) (auth.Endpoints, error) {
	if s.hasManyHosts {
		return auth.Endpoints{}, diag.Errorf(diag.InvalidParams,
			`a login needs a source with a "base_url", so that its token goes to one API only`)
	}
	return given, nil
}

// loginEndpoints returns the authorizationCode flow of the scheme that security_scheme names, or
// else of the first that has one. Its addresses are empty if there is none.
func (im *importer) loginEndpoints() auth.Endpoints {
	declared := im.doc.declaredSchemes()
	for _, id := range append([]string{im.config.securityScheme}, sortedKeys(declared)...) {
		fields, _ := im.doc.follow(declared[id]) // A scheme with a broken $ref has no flow.
		flow := asObject(asObject(fields["flows"])["authorizationCode"])
		if fields["flow"] == "accessCode" { // Swagger 2.0 has one flow to a scheme.
			flow = fields
		}
		if flow != nil {
			return auth.Endpoints{
				AuthURL:    im.absoluteURL(asText(flow["authorizationUrl"])),
				TokenURL:   im.absoluteURL(asText(flow["tokenUrl"])),
				RefreshURL: im.absoluteURL(asText(flow["refreshUrl"])),
				Scopes:     sortedKeys(asObject(flow["scopes"])),
			}
		}
	}
	return auth.Endpoints{}
}

// absoluteURL resolves an address against the API's server. It returns one that it can't resolve as it is.
func (im *importer) absoluteURL(written string) string {
	server, err := im.baseURL(specOperation{})
	if written == "" || err != nil {
		return written
	}
	// The server's user and query may hold a secret, and this address is shown.
	base := url.URL{Scheme: server.Scheme, Host: server.Host, Path: server.Path}
	address, err := base.Parse(written)
	if err != nil {
		return written
	}
	return address.String()
}
