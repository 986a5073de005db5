package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
)

// worker is a child as the parent sees it. It takes one load at a time.
type worker struct {
	spec     spec
	greeting greeting
	in       *json.Encoder
	out      *json.Decoder
	// server is the child that an "rpc" child calls. It is nil for any other.
	server *worker
	// stop tells the child to end, and waits for it. It may be called again, as the end of the measure does.
	stop func() error
}

// start runs a child, under the wrapper command if there is one, and waits until it is ready.
func (b *bench) start(s spec, wrapper ...string) (*worker, error) {
	s, err := b.prepare(s)
	if err != nil {
		return nil, err
	}
	line := slices.Concat(wrapper, []string{s.program})
	cmd := exec.CommandContext(b.ctx, line[0], line[1:]...)
	cmd.Env = append(os.Environ(), childVariable+"="+s.encode())
	cmd.Env = append(cmd.Env, s.env...)
	cmd.Stderr = os.Stderr
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}

	w := &worker{spec: s, in: json.NewEncoder(in), out: json.NewDecoder(out)}
	w.stop = sync.OnceValue(func() error {
		closeErr := in.Close()
		waitErr := cmd.Wait()
		return w.wrapError(errors.Join(closeErr, waitErr))
	})
	b.cleanups = append(b.cleanups, w.stop)
	if err := w.out.Decode(&w.greeting); err != nil {
		return nil, w.wrapError(err)
	}
	return w, nil
}

// prepare fills in a spec's defaults, and makes the directories that it names.
func (b *bench) prepare(s spec) (spec, error) {
	s.Name = cmp.Or(s.Name, s.Kind)
	s.Dir = cmp.Or(s.Dir, filepath.Join(b.dir, s.Name))
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return spec{}, err
	}
	if s.program == "" {
		self, err := os.Executable()
		if err != nil {
			return spec{}, err
		}
		s.program = self
	}
	if b.profileDir != "" {
		s.Profile = filepath.Join(b.profileDir, filepath.Base(b.dir)+"-"+s.Name+".prof")
		if err := os.MkdirAll(b.profileDir, 0o750); err != nil {
			return spec{}, err
		}
	}
	return s, nil
}

// startOverRPC starts a wf server, under the wrapper if there is one, and a client of the same
// build. It returns the client, which takes the loads.
func (b *bench) startOverRPC(s spec, wrapper ...string) (*worker, error) {
	s.Kind = kindWF
	s.Name = cmp.Or(s.Name, "server")
	s.Serve = true
	server, err := b.start(s, wrapper...)
	if err != nil {
		return nil, err
	}
	client, err := b.start(spec{Kind: kindRPC, Name: s.Name + "-client", URL: server.greeting.URL, program: s.program})
	if err != nil {
		return nil, err
	}
	client.server = server
	return client, nil
}

// wrapError adds the child's name to an error. It returns nil for nil.
func (w *worker) wrapError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the %s process: %w", w.spec.Name, err)
}

// apply has the child run a load, and waits for the outcome.
func (w *worker) apply(l load) (outcome, error) {
	cpuBefore := w.cpuMilliseconds()
	if err := w.in.Encode(l); err != nil {
		return outcome{}, w.wrapError(err)
	}
	var result outcome
	if err := w.out.Decode(&result); err != nil {
		return outcome{}, w.wrapError(err)
	}
	result.CPUMS = w.cpuMilliseconds() - cpuBefore
	return result, nil
}

// applyAndStop runs one load, and then ends the child.
func (w *worker) applyAndStop(l load) error {
	_, err := w.apply(l)
	return errors.Join(err, w.stop())
}

// cpuMilliseconds returns the processor time that the child has used, with that of its server.
func (w *worker) cpuMilliseconds() float64 {
	total := cpuMilliseconds(w.greeting.PID)
	if w.server != nil {
		total += w.server.cpuMilliseconds()
	}
	return total
}

// round returns a function for alternate that applies the load.
func (w *worker) round(l load) func() (outcome, error) {
	return func() (outcome, error) { return w.apply(l) }
}
