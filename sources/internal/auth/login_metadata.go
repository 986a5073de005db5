package auth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	sdkauth "github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/wf/wf/internal/signin"
)

// This file reads the metadata of an MCP server and of its authorization server. Servers and their
// users differ on whether an address ends in a slash, so both spellings count as the same address.

// findResource returns the metadata of the server at an address. named is where its challenge says
// that is, or empty. A server that has none is its own authorization server, as in MCP 2025-03-26.
func findResource(
	ctx context.Context, client *http.Client, address *url.URL, named string,
) (*oauthex.ProtectedResourceMetadata, error) {
	// The resource goes into the browser's address, so it leaves out the query and the user, where keys are kept.
	origin := (&url.URL{Scheme: address.Scheme, Host: address.Host}).String()
	path := address.EscapedPath()
	atRoot := origin + signin.MetadataPath
	places := append(spellings(atRoot+path), atRoot)
	if named != "" {
		places = slices.Insert(places, 0, named)
	}
	// Metadata that names any other resource is refused, or a server could obtain a token for another.
	resources := spellings(origin + path)
	if strings.Trim(path, "/") != "" {
		resources = append(resources, spellings(origin)...)
	}
	for _, place := range places {
		for _, resource := range resources {
			metadata, err := oauthex.GetProtectedResourceMetadata(ctx, place, resource, client)
			if err != nil {
				continue
			}
			if len(metadata.AuthorizationServers) == 0 {
				return nil, errors.New("the source's metadata names no authorization server")
			}
			return metadata, nil
		}
	}
	return &oauthex.ProtectedResourceMetadata{Resource: origin + path, AuthorizationServers: []string{origin}}, nil
}

// spellings returns an address as it is, and then with its trailing slash added or removed.
func spellings(address string) []string {
	if bare, hasSlash := strings.CutSuffix(address, "/"); hasSlash {
		return []string{address, bare}
	}
	return []string{address, address + "/"}
}

// findAuthServer returns an issuer's metadata. One that has none gets the endpoints of MCP 2025-03-26.
func findAuthServer(ctx context.Context, client *http.Client, issuer string) (*oauthex.AuthServerMeta, error) {
	// RFC 8414 drops the slash before it forms the well-known address. Some servers keep it.
	bare := strings.TrimSuffix(issuer, "/")
	for _, spelling := range slices.Compact([]string{bare, issuer}) {
		metadata, err := sdkauth.GetAuthServerMetadata(ctx, spelling, client)
		if err != nil {
			return nil, fmt.Errorf("can't read the authorization server's metadata: %w", err)
		}
		if metadata != nil {
			return metadata, nil
		}
	}
	return &oauthex.AuthServerMeta{
		Issuer:                issuer,
		AuthorizationEndpoint: bare + "/authorize",
		TokenEndpoint:         bare + "/token",
		RegistrationEndpoint:  bare + "/register",
	}, nil
}
