// Package openapi makes the operations of an HTTP API capabilities, from its
// Swagger 2.0 or OpenAPI 3 document.
//
// The document is read as plain JSON. Its schemas leave as JSON again, so a
// library's typed model would only add to every command's size and start-up.
package openapi

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/jsonfile"
	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/family"
	"github.com/wf/wf/sources/internal/web"
)

const connectTimeout = 30 * time.Second

type source struct {
	family.Setup
	config
	client *http.Client

	loaded atomic.Pointer[api]
	// loading holds a token while the spec is read.
	loading chan struct{}

	life context.Context
	end  context.CancelCauseFunc
}

// New is the family's constructor. The spec is read at first use.
func New(setup family.Setup) (capability.Source, []diag.Diagnostic) {
	s := &source{Setup: setup, loading: make(chan struct{}, 1)}
	problems := jsonfile.Decode(setup.Settings, &s.config)
	if len(problems) == 0 {
		problems = s.check()
	}
	if problems = append(problems, setup.Auth.Expect(auth.HTTP)...); len(problems) > 0 {
		return nil, problems
	}
	s.client = &http.Client{
		Transport:     web.Transport(connectTimeout),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	s.life, s.end = context.WithCancelCause(context.Background())
	return s, nil
}

func (s *source) List(ctx context.Context) (*capability.Listing, error) {
	a, err := s.current(ctx)
	if err != nil {
		return nil, err
	}
	return cmp.Or(a.refused.Load(), &a.listing), nil
}

func (s *source) Connected() bool { return s.loaded.Load() != nil }

// Refresh keeps the last good spec if the new one can't be read.
func (s *source) Refresh(ctx context.Context) error { return s.replace(ctx, true) }

// Validate reads the spec, and reports the operations that it leaves out.
func (s *source) Validate(ctx context.Context) []diag.Diagnostic {
	a, err := s.load(ctx)
	if err == nil {
		return a.listing.Diagnostics
	}
	path := ""
	if setting, ok := errors.AsType[*settingError](err); ok {
		path = "/" + setting.key
	}
	return []diag.Diagnostic{diag.Problem(diag.InvalidConfig, path, "%v", err)}
}

// Close ends the calls in flight.
func (s *source) Close() error {
	s.end(errors.New("the source has been stopped"))
	s.client.CloseIdleConnections()
	return nil
}

func (s *source) current(ctx context.Context) (*api, error) {
	if s.Connected() {
		return s.loaded.Load(), nil
	}
	err := s.replace(ctx, false)
	return s.loaded.Load(), err
}

// replace loads the spec, if it is wanted again or nobody has loaded it meanwhile.
func (s *source) replace(ctx context.Context, again bool) error {
	ctx, release := s.bind(ctx)
	defer release()
	select {
	case s.loading <- struct{}{}:
		defer func() { <-s.loading }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if !again && s.Connected() {
		return nil
	}
	a, err := s.load(ctx)
	if err == nil {
		s.loaded.Store(a)
	}
	return err
}

// bind returns a context that also ends with the source.
func (s *source) bind(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	if s.life.Err() != nil {
		cancel(context.Cause(s.life))
	}
	stop := context.AfterFunc(s.life, func() { cancel(context.Cause(s.life)) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}
