package openapi

import (
	"context"
	"errors"
	"net/url"

	"github.com/wf/wf/core"
	"github.com/wf/wf/sources/internal/web"
)

// manyServers is what a ping has checked of a source that has no single server.
const manyServers = "its settings, but no server, since its calls go to several"

// FindEdit reads the spec and the overlay again, and doesn't replace those that calls use.
func (s *source) FindEdit(ctx context.Context) (*core.SourceEdit, error) {
	ctx, release := s.untilClosed(ctx)
	defer release()
	edited, err := s.load(ctx)
	if err != nil {
		return nil, err
	}
	if edited.digest == s.loaded.Load().digest {
		return nil, nil
	}
	return &core.SourceEdit{What: "the OpenAPI document", Listing: &edited.listing}, nil
}

// Ping connects to the server of the API operations, if they all have the same.
func (s *source) Ping(ctx context.Context) (string, error) {
	a, err := s.currentAPI(ctx)
	if err != nil {
		return "", err
	}
	var server *url.URL
	for _, op := range a.operations {
		if server != nil && !sameOrigin(server, op.baseURL) {
			return manyServers, nil
		}
		server = op.baseURL
	}
	if server == nil {
		return "its settings, but no server, since its document has no API operation", nil
	}
	return s.ping(ctx, server)
}

// Ping connects to the server of base_url, if the source has one.
func (s *plainSource) Ping(ctx context.Context) (string, error) {
	a, err := s.resolved()
	if err != nil {
		return "", err
	}
	if a.baseURL == nil {
		return manyServers, nil
	}
	return s.ping(ctx, a.baseURL)
}

func (s *client) ping(ctx context.Context, server *url.URL) (string, error) {
	checked, err := web.Ping(ctx, server)
	if err != nil {
		return "", errors.New(s.hideHost(err))
	}
	return checked, nil
}
