package python

import (
	"context"
	"maps"
	"time"

	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/child"
	"github.com/wf/wf/sources/internal/settings"
)

const (
	// importTimeout is generous, because some libraries take very long to import.
	importTimeout = 2 * time.Minute
	// maxExtraProcesses is how many processes a source may have beyond its "workers":
	// retired ones that still have calls, and one that imports new code.
	maxExtraProcesses = 8
)

// workerStart is the outcome of startWorker.
type workerStart struct {
	// worker is nil if no process was started. After an error it is retired.
	worker   *worker
	imported *importResult
	err      error
}

// files returns what was read of the code, also if its import failed.
func (start workerStart) files() []moduleFile {
	if start.worker == nil {
		return nil
	}
	return start.worker.files()
}

// startWorker waits for a permit, starts a process, and waits for its import. The worker takes
// the pinned files in place of those on disk.
func (s *source) startWorker(pinned []moduleFile) workerStart {
	select {
	case s.permits <- struct{}{}:
	case <-s.lifetime.Done():
		return workerStart{err: context.Cause(s.lifetime)}
	}
	w, err := s.launch(pinned)
	if err != nil {
		<-s.permits
		return workerStart{err: err}
	}
	imported, err := s.awaitImport(w)
	if err != nil {
		w.retire()
	}
	return workerStart{worker: w, imported: imported, err: err}
}

func (s *source) freePermits() int { return cap(s.permits) - len(s.permits) }

// launch starts a process, which gives the caller's permit back when it ends.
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
		return nil, settings.Errorf(settings.PathOf(err), "%s", s.hide(err.Error()))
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
		return nil, settings.Errorf("/python", "%v", err)
	}
	w := newWorker(process, credential, s.hide)
	s.processes.Go(func() {
		w.run(s.lifetime, setupLine, s.setup.Logger)
		<-s.permits
	})
	return w, nil
}

// awaitImport returns the functions of a new worker.
func (s *source) awaitImport(w *worker) (*importResult, error) {
	var imported *importResult
	select {
	case imported = <-w.imported:
	case <-w.ended:
		// A worker ends right after it has reported a failed import, so both may be ready.
		if len(w.imported) == 0 {
			return nil, settings.Errorf("", "Python ended before it had imported %s: %s", s.config.Module, w.exitReason())
		}
		imported = <-w.imported
	case <-time.After(importTimeout):
		return nil, settings.Errorf("/module", "importing %s took more than %v", s.config.Module, importTimeout)
	case <-s.lifetime.Done():
		return nil, context.Cause(s.lifetime)
	}
	if imported.Error != "" {
		return nil, settings.Errorf(imported.Setting, "%s", s.hide(imported.Error))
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
