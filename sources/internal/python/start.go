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

const importTimeout = 2 * time.Minute

// load starts a worker on the code that is on disk.
func (s *source) load() error {
	next := s.now()
	w, nodes, err := s.start(nil)
	next.broken, next.tried = err, nil
	switch {
	case err == nil:
		next.current, next.nodes = w, nodes
	case w != nil:
		next.tried = w.files()
	}
	if err != nil && next.current != nil && s.life.Err() == nil {
		s.setup.Logger.Warn("the edited code doesn't load; the last good code is serving", "error", err)
	}
	s.publish(next)
	return err
}

// restart starts a worker on the code of the one that has ended.
func (s *source) restart() (err error) {
	next := s.now()
	if next.current, next.nodes, err = s.start(next.current.files()); err == nil {
		s.publish(next)
	}
	return err
}

func (s *source) publish(next state) {
	if next.nodes != nil {
		if listing := s.describe(next); !reflect.DeepEqual(listing, next.listing) {
			next.listing = listing
		}
	}
	s.mu.Lock()
	previous := s.state.current
	s.state = next
	s.mu.Unlock()
	if previous != nil && previous != next.current {
		previous.retire()
	}
}

func (s *source) describe(state state) *capability.Listing {
	listing := &capability.Listing{Capabilities: state.nodes.Capabilities}
	if state.broken != nil {
		listing.Diagnostics = append(listing.Diagnostics,
			diag.Warning(diag.InvalidConfig, pathOf(state.broken), "the last good code is serving: %v", state.broken))
	}
	for _, reason := range state.nodes.LeftOut {
		listing.Diagnostics = append(listing.Diagnostics, diag.Warning(diag.CapabilityMissing, "/registry", "%s", s.hide(reason)))
	}
	return listing
}

// start returns a worker that has imported the module, taking the pinned files
// in place of those on disk. A worker returned beside an error is retired.
func (s *source) start(pinned []file) (*worker, *loaded, error) {
	if s.life.Err() != nil {
		return nil, nil, context.Cause(s.life)
	}
	credential, err := s.setup.Auth.Resolve(s.life)
	if err != nil {
		return nil, nil, err
	}
	w, err := s.launch(pinned, credential)
	if err != nil {
		return nil, nil, blame(pathOf(err), "%s", s.hide(err.Error()))
	}
	nodes, err := s.imported(w)
	if err != nil {
		w.retire()
	}
	return w, nodes, err
}

func (s *source) launch(pinned []file, credential *auth.Credential) (*worker, error) {
	c, err := s.config.resolve(s.setup.Dir)
	if err != nil {
		return nil, err
	}
	maps.Copy(c.Env, credential.Env)
	greeting, err := c.greeting(s.setup.MaxValueBytes, pinned)
	if err != nil {
		return nil, err
	}
	process, err := child.Start(child.Spec{
		Command: c.Python, Args: arguments(), Dir: c.Path, Env: c.Env,
		Hide: s.hide, OnStderr: func(line string) { s.setup.Logger.Info(line) },
	})
	if err != nil {
		return nil, blame("/python", "%v", err)
	}
	w := newWorker(process, s.hide)
	w.credential = credential
	s.workers.Go(func() { w.run(s.life, greeting, s.setup.Logger) })
	return w, nil
}

func (s *source) imported(w *worker) (*loaded, error) {
	var nodes *loaded
	select {
	case nodes = <-w.loaded:
	case <-w.gone:
		if len(w.loaded) == 0 {
			return nil, blame("", "Python ended before it had imported %s: %s", s.config.Module, w.ending())
		}
		nodes = <-w.loaded
	case <-time.After(importTimeout):
		return nil, blame("/module", "importing %s took more than %v", s.config.Module, importTimeout)
	case <-s.life.Done():
		return nil, context.Cause(s.life)
	}
	if nodes.Error != "" {
		return nil, blame(nodes.Setting, "%s", s.hide(nodes.Error))
	}
	// A default or a description may have been made from the environment.
	for i := range nodes.Capabilities {
		c, hide := &nodes.Capabilities[i], s.setup.Auth.HideOutput
		c.InputSchema, c.OutputSchema = hide(c.InputSchema), hide(c.OutputSchema)
		c.Description = s.setup.Auth.HideSecrets(c.Description)
	}
	return nodes, nil
}
