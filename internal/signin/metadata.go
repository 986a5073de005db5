package signin

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/wf/wf/internal/weburl"
)

// MetadataPath, followed by a resource's own path, is where a server describes that resource.
const MetadataPath = "/.well-known/oauth-protected-resource"

// Metadata tells a client where it gets a token for a server (RFC 9728).
type Metadata struct {
	Resource      string   `json:"resource"`
	Name          string   `json:"resource_name"`
	Issuers       []string `json:"authorization_servers"`
	Scopes        []string `json:"scopes_supported"`
	BearerMethods []string `json:"bearer_methods_supported"`
	// ClientID is wf's own addition: a client without a secret, which "wf login" may use.
	ClientID string `json:"wf_client_id,omitempty"`
}

// ReadMetadata follows the challenge of a server's endpoint. What it returns has an issuer, and a resource
// on that same server: one that named another could get itself a token for that.
func ReadMetadata(ctx context.Context, endpoint string) (Metadata, error) {
	address, err := findMetadata(ctx, endpoint)
	if err != nil {
		return Metadata{}, err
	}
	response, err := get(ctx, address)
	if err != nil {
		return Metadata{}, err
	}
	defer response.Body.Close()
	var metadata Metadata
	err = json.NewDecoder(response.Body).Decode(&metadata)
	switch {
	case err != nil || len(metadata.Issuers) == 0:
		return Metadata{}, fmt.Errorf("%s answered %s, and named no provider", address, response.Status)
	case !weburl.IsSecure(metadata.Issuers[0]):
		return Metadata{}, fmt.Errorf("the server's provider %q has no https URL", metadata.Issuers[0])
	case !SameOrigin(metadata.Resource, endpoint):
		return Metadata{}, fmt.Errorf("the server asks for a token for another server, %q", metadata.Resource)
	}
	return metadata, nil
}

func findMetadata(ctx context.Context, endpoint string) (string, error) {
	response, err := get(ctx, endpoint)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	challenges, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate")) // What can't be read offers nothing.
	for _, challenge := range challenges {
		address := challenge.Params["resource_metadata"]
		if SameOrigin(address, endpoint) {
			return address, nil
		}
		if address != "" {
			return "", fmt.Errorf("the server's public address is %q; give --url that one", origin(address))
		}
	}
	return "", fmt.Errorf("the server answered %s, and offers no sign-in; it needs server.access.oidc in its config", response.Status)
}

func get(ctx context.Context, address string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	return httpClient().Do(request)
}
