// Package python serves a project's Python functions from a worker process.
//
// A worker keeps the code that it started with. New code gets a new worker, and
// the old one ends after its last call. A worker that crashed or hung is replaced
// by one that is handed the same code, whatever is on disk by then.
package python

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/jsonfile"
	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/family"
)

var errClosed = errors.New("the source is closed")

type source struct {
	setup  family.Setup
	config config
	hide   func(string) string

	// life ends at Close, and every worker with it.
	life    context.Context
	end     context.CancelCauseFunc
	workers sync.WaitGroup
	flights singleflight.Group
	// starting is held while a worker starts.
	starting sync.Mutex

	mu    sync.Mutex
	state state
}

// state is replaced whole, by the holder of source.starting.
type state struct {
	// current has the last good code. It stays here after its process has ended.
	current *worker
	nodes   *loaded
	listing *capability.Listing
	// broken says why the code on disk failed to load, and tried what was read of it.
	broken error
	tried  []file
}

// New makes a source of the python family.
func New(setup family.Setup) (capability.Source, []diag.Diagnostic) {
	s := &source{setup: setup, hide: setup.Auth.Hide}
	if problems := append(jsonfile.Decode(setup.Settings, &s.config), setup.Auth.Expect(auth.Program)...); len(problems) > 0 {
		return nil, problems
	}
	if module := s.config.Module; module == "" || strings.HasSuffix(module, ".py") || strings.ContainsAny(module, `/\`) {
		return nil, []diag.Diagnostic{diag.Problem(diag.InvalidConfig, "/module",
			`"module" is %q, and must be a name to import, such as "ops" for ops.py in "path"`, module)}
	}
	s.setup.Logger = cmp.Or(setup.Logger, slog.New(slog.DiscardHandler)).With("source", setup.ID)
	s.life, s.end = context.WithCancelCause(context.Background())
	return s, nil
}

func (s *source) now() state {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

func (s *source) List(ctx context.Context) (*capability.Listing, error) {
	if _, err := s.setup.Auth.Resolve(ctx); err != nil {
		return nil, err
	}
	err := s.startIf(ctx, "load", s.outdated, s.load)
	if listing := s.now().listing; listing != nil && s.life.Err() == nil && (err == nil || ctx.Err() == nil) {
		return listing, nil
	}
	return nil, cmp.Or(err, errClosed)
}

// outdated reports whether the code must be read from disk.
func (s *source) outdated() bool {
	switch state := s.now(); {
	case state.current == nil:
		return true
	case !s.config.Reload:
		return false
	case state.broken != nil:
		return changed(state.tried)
	default:
		return changed(state.current.files())
	}
}

// Refresh loads the code on disk. If that fails, the last good code keeps serving.
func (s *source) Refresh(ctx context.Context) error {
	s.flights.Forget("refresh") // One under way may have read the files too early.
	return s.startIf(ctx, "refresh", func() bool { return true }, s.load)
}

// serving returns the worker for a new call, and starts one if it must.
func (s *source) serving(ctx context.Context) (*worker, error) {
	if _, err := s.List(ctx); err != nil {
		return nil, err
	}
	s.now().current.settle(ctx)
	if w := s.now().current; s.setup.Auth.Outdated(ctx, w.credential) {
		w.retire()
	}
	err := s.startIf(ctx, "restart", func() bool { return s.now().current.isRetired() }, s.restart)
	return s.now().current, err
}

// startIf runs start once for all who need it at the same time. It goes on when
// ctx ends, so that impatient callers can't keep a slow import from finishing.
func (s *source) startIf(ctx context.Context, key string, needed func() bool, start func() error) error {
	if !needed() {
		return nil
	}
	flight := s.flights.DoChan(key, func() (any, error) {
		s.starting.Lock()
		defer s.starting.Unlock()
		if !needed() {
			return nil, nil
		}
		return nil, start()
	})
	select {
	case result := <-flight:
		return result.Err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Validate imports the code in a worker of its own. If the credential is not at
// hand, that may be why an import fails, which is then only a warning.
func (s *source) Validate(ctx context.Context) []diag.Diagnostic {
	trial := &source{setup: s.setup, config: s.config, hide: s.hide}
	trial.life, trial.end = context.WithCancelCause(s.life)
	defer trial.Close()
	report, aside := diag.Problem, ""
	if s.setup.Auth.Check(ctx) != nil {
		trial.setup.Auth, _ = auth.New(nil, nil)
		report, aside = diag.Warning, "without its credential: "
	}
	listing, err := trial.List(ctx)
	if err != nil {
		return []diag.Diagnostic{report(diag.InvalidConfig, pathOf(err), "%s%v", aside, err)}
	}
	return listing.Diagnostics
}

// Close ends every worker, and with them the calls in flight.
func (s *source) Close() error {
	s.end(errClosed)
	s.starting.Lock()
	defer s.starting.Unlock()
	s.workers.Wait()
	return nil
}
