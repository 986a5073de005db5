package openapi

import (
	"context"
	"sync/atomic"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/family"
	"github.com/wf/wf/sources/internal/settings"
	"github.com/wf/wf/sources/internal/web"
)

// source is one HTTP API. It is safe for concurrent use.
type source struct {
	*client
	config config

	// loaded is the last spec that could be read. It is nil until the first use.
	loaded atomic.Pointer[api]
	// loading holds a token while the spec is read. It is a channel and not a mutex,
	// so that a caller can stop waiting when its context ends.
	loading chan struct{}
}

// New makes a source of the openapi family. It checks the settings, but doesn't read the spec.
func New(setup family.Setup) (capability.Source, []diag.Diagnostic) {
	s := &source{loading: make(chan struct{}, 1)}
	problems := setup.Decode(&s.config)
	if len(problems) == 0 {
		problems = s.config.check()
	}
	problems = append(problems, setup.Auth.Expect(auth.HTTP)...)
	if len(problems) > 0 {
		return nil, problems
	}
	s.client = newClient(setup, web.NewTransport(connectTimeout), s.config.hideHost)
	return s, nil
}

// List returns a capability for each API operation. The first use reads the spec.
func (s *source) List(ctx context.Context) (*capability.Listing, error) {
	a, err := s.currentAPI(ctx)
	if err != nil {
		return nil, err
	}
	if listing := a.refusedListing.Load(); listing != nil {
		return listing, nil
	}
	return &a.listing, nil
}

// Connected reports whether the spec has been read. It says nothing about the API's server.
func (s *source) Connected() bool { return s.loaded.Load() != nil }

// Refresh reads the spec again. It keeps the last good one if the new one can't be read.
func (s *source) Refresh(ctx context.Context) error {
	return s.loadIf(ctx, func() bool { return true })
}

// Validate reads the spec, and reports the API operations that are left out. It doesn't
// replace the spec that calls use.
func (s *source) Validate(ctx context.Context) []diag.Diagnostic {
	a, err := s.load(ctx)
	if err == nil {
		a.checkSchemas()
		s.hideSecretsIn(a.listing.Diagnostics)
		return a.listing.Diagnostics
	}
	return []diag.Diagnostic{diag.Problem(diag.InvalidConfig, settings.PathOf(err), "%v", err)}
}

// currentAPI returns the loaded spec, and loads it if this is the first use.
func (s *source) currentAPI(ctx context.Context) (*api, error) {
	if a := s.loaded.Load(); a != nil {
		return a, nil
	}
	if err := s.loadIf(ctx, func() bool { return !s.Connected() }); err != nil {
		return nil, err
	}
	return s.loaded.Load(), nil
}

// loadIf loads the spec, for one caller at a time. It asks needed when the caller's turn has
// come, because another caller may have loaded the spec meanwhile.
func (s *source) loadIf(ctx context.Context, needed func() bool) error {
	ctx, release := s.untilClosed(ctx)
	defer release()
	select {
	case s.loading <- struct{}{}:
		defer func() { <-s.loading }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if !needed() {
		return nil
	}
	a, err := s.load(ctx)
	if err != nil {
		return err
	}
	s.loaded.Store(a)
	return nil
}
