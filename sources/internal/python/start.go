package python

import (
	"cmp"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/settings"
)

// The methods in this file run while source.starting is held.

// fillBackoff is the pause after a worker has failed to start, while others take the calls.
const fillBackoff = 30 * time.Second

// load starts one worker on the code that is on disk. If that fails, the current workers stay.
func (s *source) load() error {
	start := s.startWorker(nil)
	if start.err != nil {
		s.recordLoadFailure(start.err, start.files())
		return start.err
	}
	next := s.snapshot()
	next.workers = []*worker{start.worker}
	next.imported = start.imported
	next.fillAfter = time.Time{}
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
	if len(next.workers) > 0 && !s.isClosed() {
		s.setup.Logger.Warn("the edited code doesn't load; the last good code is serving", "error", err)
	}
	s.setState(next)
}

// fill starts the workers that are missing, all at once. They get the code of those that are
// or were there, and not the code on disk. It fails only if that leaves none to take calls.
func (s *source) fill() error {
	next := s.snapshot()
	pinned := filesOf(next.workers)
	workers := slices.DeleteFunc(slices.Clone(next.workers), (*worker).isRetired)
	count := min(s.config.Workers-len(workers), s.freePermits())
	if len(workers) == 0 {
		count = max(count, 1) // Only the first worker is worth a wait for a permit.
	}
	starts := make([]workerStart, count)
	var starting sync.WaitGroup
	for i := range starts {
		starting.Go(func() { starts[i] = s.startWorker(pinned) })
	}
	starting.Wait()

	var failure error
	for _, start := range starts {
		if start.err != nil {
			failure = cmp.Or(failure, start.err)
			continue
		}
		workers = append(workers, start.worker)
		next.imported = start.imported
	}
	if len(workers) == 0 {
		return failure
	}
	if failure != nil && !s.isClosed() {
		s.setup.Logger.Warn("a worker failed to start; the others take its calls", "error", failure)
		next.fillAfter = time.Now().Add(fillBackoff)
	}
	next.workers = workers
	next.wasFilled = true
	s.setState(next)
	return nil
}

// setState gives a state its listing and makes it the current one. It retires the workers that are replaced.
func (s *source) setState(next state) {
	if next.imported != nil {
		// An equal listing keeps its pointer, which tells the catalog that nothing has changed.
		listing := s.listingOf(next)
		if !reflect.DeepEqual(listing, next.listing) {
			next.listing = listing
		}
	}
	s.mu.Lock()
	previous := s.state.workers
	s.state = next
	s.mu.Unlock()
	for _, w := range previous {
		if !slices.Contains(next.workers, w) {
			w.retire()
		}
	}
}

func (s *source) listingOf(loaded state) *capability.Listing {
	var warnings []diag.Diagnostic
	if err := loaded.loadErr; err != nil {
		warning := diag.Warning(diag.InvalidConfig, settings.PathOf(err), "the last good code is serving: %v", err)
		warnings = append(warnings, warning)
	}
	for _, reason := range loaded.imported.LeftOut {
		warnings = append(warnings, diag.Warning(diag.CapabilityMissing, "/registry", "%s", s.hide(reason)))
	}
	return &capability.Listing{Capabilities: loaded.imported.Capabilities, Diagnostics: warnings}
}
