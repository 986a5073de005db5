package python

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/family"
	"github.com/wf/wf/sources/internal/settings"
)

var errClosed = errors.New("the source is closed")

// These are the reasons to start a worker. Callers with the same reason share one start.
const (
	startToLoad    = "load"
	startToRefresh = "refresh"
	startToFill    = "fill"
)

// source serves the functions of one Python module. It is safe for concurrent use.
type source struct {
	setup  family.Setup
	config config
	// hide takes secrets out of a text.
	hide func(string) string

	// lifetime ends at Close, and every worker with it.
	lifetime context.Context
	stop     context.CancelCauseFunc
	// processes counts the goroutines that own a process, so that Close can wait for them.
	processes sync.WaitGroup
	// permits is a semaphore. Each process holds one element until it has ended.
	permits chan struct{}

	// starts joins the callers that need a new worker for the same reason.
	starts singleflight.Group
	// starting is held while workers start, which may take minutes. Only its holder changes state.
	starting sync.Mutex

	// mu guards state, and makes the choice of a worker one step. It is only ever held briefly.
	mu    sync.Mutex
	state state
}

// state is what a source has loaded. It is replaced as a whole.
type state struct {
	// workers have the last good code, and are empty until some code has loaded. One stays here
	// after its process has ended, because its replacement needs its files.
	workers  []*worker
	imported *importResult
	listing  *capability.Listing

	// wasFilled says that a call has once had all the workers started. A listing needs only one.
	wasFilled bool
	// fillAfter is when to try again to start a missing worker, while others take the calls.
	fillAfter time.Time

	// loadErr says why the code on disk failed to load, and failedFiles what was read of that code.
	loadErr     error
	failedFiles []moduleFile
}

// New makes a source of the python family. It checks the settings, but starts no worker.
func New(setup family.Setup) (capability.Source, []diag.Diagnostic) {
	s := &source{setup: setup, config: config{Workers: 1}, hide: setup.Auth.Hide}
	problems := setup.Decode(&s.config)
	problems = append(problems, setup.Auth.Expect(auth.Program)...)
	if len(problems) == 0 {
		problems = s.config.check()
	}
	if len(problems) > 0 {
		return nil, problems
	}
	s.setup.Logger = cmp.Or(setup.Logger, slog.New(slog.DiscardHandler)).With("source", setup.ID)
	s.permits = make(chan struct{}, s.config.Workers+maxExtraProcesses)
	s.lifetime, s.stop = context.WithCancelCause(context.Background())
	return s, nil
}

func (s *source) snapshot() state {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state
}

// List returns a capability for each function. It loads the code at the first use, and with
// "reload" after each edit. If an edit doesn't load, it lists the last good code with a warning.
func (s *source) List(ctx context.Context) (*capability.Listing, error) {
	if _, err := s.setup.Auth.Resolve(ctx); err != nil {
		return nil, err
	}
	err := s.startIf(ctx, startToLoad, s.needsLoad, s.load)
	if err != nil && ctx.Err() != nil {
		return nil, err // The caller has stopped waiting, so the last listing may be out of date.
	}
	listing := s.snapshot().listing
	if listing == nil || s.isClosed() {
		return nil, cmp.Or(err, errClosed)
	}
	return listing, nil
}

// needsLoad reports whether the code must be read from disk.
func (s *source) needsLoad() bool {
	current := s.snapshot()
	switch {
	case len(current.workers) == 0:
		return true
	case !s.config.Reload:
		return false
	case current.loadErr != nil:
		return anyChanged(current.failedFiles)
	default:
		return anyChanged(filesOf(current.workers))
	}
}

// Refresh loads the code on disk. If that fails, the last good code keeps serving.
func (s *source) Refresh(ctx context.Context) error {
	// A refresh that is under way may have read the files before the caller's edit, so don't join it.
	s.starts.Forget(startToRefresh)
	return s.startIf(ctx, startToRefresh, func() bool { return true }, s.load)
}

// FindEdit names a file that differs from what the workers have imported. It has no listing, since to import code is to run it.
func (s *source) FindEdit(context.Context) (*core.SourceEdit, error) {
	for _, file := range filesOf(s.snapshot().workers) {
		if file.hasChanged() {
			return &core.SourceEdit{What: "the file " + filepath.Base(file.Path)}, nil
		}
	}
	return nil, nil
}

// startIf runs start if it is needed, once for all who ask for the same reason at the same time.
// The start goes on when ctx ends. Otherwise, callers with short timeouts could keep a slow
// import from ever finishing.
func (s *source) startIf(ctx context.Context, reason string, needed func() bool, start func() error) error {
	if !needed() {
		return nil
	}
	select {
	case result := <-s.startInBackground(reason, needed, start):
		return result.Err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// startInBackground is startIf without the wait. Nobody has to receive from the channel.
func (s *source) startInBackground(reason string, needed func() bool, start func() error) <-chan singleflight.Result {
	return s.starts.DoChan(reason, func() (any, error) {
		s.starting.Lock()
		defer s.starting.Unlock()
		// A start for another reason may have done the work meanwhile.
		if !needed() {
			return nil, nil
		}
		return nil, start()
	})
}

// Validate imports the code in a worker of its own. If the credential is not available, it
// imports without it. A failure is then only a warning, because that may be its cause.
func (s *source) Validate(ctx context.Context) []diag.Diagnostic {
	trial := &source{setup: s.setup, config: s.config, hide: s.hide, permits: make(chan struct{}, 1)}
	trial.lifetime, trial.stop = context.WithCancelCause(s.lifetime)
	defer trial.Close()
	lacksCredential := s.setup.Auth.Check(ctx) != nil
	if lacksCredential {
		trial.setup.Auth, _ = auth.New(nil, nil)
	}

	listing, err := trial.List(ctx)
	if err == nil {
		return listing.Diagnostics
	}
	if lacksCredential {
		return []diag.Diagnostic{diag.Warning(diag.InvalidConfig, settings.PathOf(err), "without its credential: %v", err)}
	}
	return []diag.Diagnostic{diag.Problem(diag.InvalidConfig, settings.PathOf(err), "%v", err)}
}

// Close ends every worker, and with them the calls in flight. It waits for the processes to end.
func (s *source) Close() error {
	s.stop(errClosed)
	// A start that is under way may still add a worker.
	s.starting.Lock()
	defer s.starting.Unlock()
	s.processes.Wait()
	return nil
}

func (s *source) isClosed() bool { return s.lifetime.Err() != nil }
