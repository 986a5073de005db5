package python

import (
	"context"
	"maps"
	"reflect"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/child"
)

// The methods in this file run while source.starting is held.

// importTimeout is generous, because some libraries take very long to import.
const importTimeout = 2 * time.Minute

// load starts a worker on the code that is on disk. If that fails, the current worker stays.
func (s *source) load() error {
	w, err := s.launch(nil)
	if err != nil {
		s.recordLoadFailure(err, nil)
		return err
	}
	imported, err := s.awaitImport(w)
	if err != nil {
		w.retire()
		s.recordLoadFailure(err, w.files())
		return err
	}

	next := s.snapshot()
	next.worker = w
	next.imported = imported
	next.loadErr = nil
	next.failedFiles = nil
	s.setState(next)
	return nil
}

// recordLoadFailure keeps the files that were read, so that only another edit leads to another try.
func (s *source) recordLoadFailure(err error, files []moduleFile) {
	next := s.snapshot()
	next.loadErr = err
	next.failedFiles = files
	if next.worker != nil && !s.isClosed() {
		s.setup.Logger.Warn("the edited code doesn't load; the last good code is serving", "error", err)
	}
	s.setState(next)
}

// replaceWorker starts a worker on the code of the one that is retired, and not on the code on disk.
func (s *source) replaceWorker() error {
	next := s.snapshot()
	w, err := s.launch(next.worker.files())
	if err != nil {
		return err
	}
	imported, err := s.awaitImport(w)
	if err != nil {
		w.retire()
		return err
	}
	next.worker = w
	next.imported = imported
	s.setState(next)
	return nil
}

// setState gives a state its listing and makes it the current one. It retires the worker that is replaced.
func (s *source) setState(next state) {
	if next.imported != nil {
		// An equal listing keeps its pointer, which tells the catalog that nothing has changed.
		listing := s.listingOf(next)
		if !reflect.DeepEqual(listing, next.listing) {
			next.listing = listing
		}
	}
	s.mu.Lock()
	previous := s.state.worker
	s.state = next
	s.mu.Unlock()
	if previous != nil && previous != next.worker {
		previous.retire()
	}
}

func (s *source) listingOf(loaded state) *capability.Listing {
	var warnings []diag.Diagnostic
	if err := loaded.loadErr; err != nil {
		warning := diag.Warning(diag.InvalidConfig, settingPath(err), "the last good code is serving: %v", err)
		warnings = append(warnings, warning)
	}
	for _, reason := range loaded.imported.LeftOut {
		warnings = append(warnings, diag.Warning(diag.CapabilityMissing, "/registry", "%s", s.hide(reason)))
	}
	return &capability.Listing{Capabilities: loaded.imported.Capabilities, Diagnostics: warnings}
}

// launch starts a worker, which then imports the module. It takes the pinned files in place of
// those on disk.
func (s *source) launch(pinned []moduleFile) (*worker, error) {
	if s.isClosed() {
		return nil, context.Cause(s.lifetime)
	}
	credential, err := s.setup.Auth.Resolve(s.lifetime)
	if err != nil {
		return nil, err
	}
	w, err := s.startProcess(pinned, credential)
	if err != nil {
		// The message may quote a setting whose value came from a variable.
		return nil, settingErrorf(settingPath(err), "%s", s.hide(err.Error()))
	}
	return w, nil
}

func (s *source) startProcess(pinned []moduleFile, credential *auth.Credential) (*worker, error) {
	resolved, err := s.config.resolve(s.setup.Dir)
	if err != nil {
		return nil, err
	}
	maps.Copy(resolved.Env, credential.Env)
	setupLine, err := encodeSetup(resolved, s.setup.MaxValueBytes, pinned)
	if err != nil {
		return nil, err
	}
	process, err := child.Start(child.Spec{
		Command:  resolved.Python,
		Args:     interpreterArgs(),
		Dir:      resolved.Path,
		Env:      resolved.Env,
		Hide:     s.hide,
		OnStderr: func(line string) { s.setup.Logger.Info(line) },
	})
	if err != nil {
		return nil, settingErrorf("/python", "%v", err)
	}
	w := newWorker(process, credential, s.hide)
	s.workers.Go(func() { w.run(s.lifetime, setupLine, s.setup.Logger) })
	return w, nil
}

// awaitImport returns the functions of a new worker. After an error, the caller must retire the worker.
func (s *source) awaitImport(w *worker) (*importResult, error) {
	var imported *importResult
	select {
	case imported = <-w.imported:
	case <-w.ended:
		// A worker ends right after it has reported a failed import, so both may be ready.
		if len(w.imported) == 0 {
			return nil, settingErrorf("", "Python ended before it had imported %s: %s", s.config.Module, w.exitReason())
		}
		imported = <-w.imported
	case <-time.After(importTimeout):
		return nil, settingErrorf("/module", "importing %s took more than %v", s.config.Module, importTimeout)
	case <-s.lifetime.Done():
		return nil, context.Cause(s.lifetime)
	}
	if imported.Error != "" {
		return nil, settingErrorf(imported.Setting, "%s", s.hide(imported.Error))
	}

	// A default or a description may have been made from a secret in the environment.
	for i := range imported.Capabilities {
		c := &imported.Capabilities[i]
		c.InputSchema = s.setup.Auth.HideOutput(c.InputSchema)
		c.OutputSchema = s.setup.Auth.HideOutput(c.OutputSchema)
		c.Description = s.setup.Auth.HideSecrets(c.Description)
	}
	return imported, nil
}
