package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

// worker is a child as the parent sees it.
type worker struct {
	spec
	greeting greeting
	in       *json.Encoder
	out      *json.Decoder
	// server is the child that an "rpc" child calls.
	server *worker
	// stop waits for the child to end. The end of the measure calls it too.
	stop func() error
}

// environment is the variable that makes this program a child.
func (s spec) environment() string {
	text, _ := json.Marshal(s) // A spec is plain data.
	return string(text)
}

// start runs a child, under the wrapper command if there is one.
func (b *bench) start(s spec, wrapper ...string) (*worker, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	s.Name = cmp.Or(s.Name, s.Kind)
	s.Dir = cmp.Or(s.Dir, filepath.Join(b.dir, s.Name))
	if b.profiles != "" {
		s.Profile = filepath.Join(b.profiles, filepath.Base(b.dir)+"-"+s.Name+".prof")
		err = os.MkdirAll(b.profiles, 0o750)
	}
	line := append(wrapper, cmp.Or(s.program, self))
	cmd := exec.CommandContext(b.ctx, line[0], line[1:]...)
	cmd.Env, cmd.Stderr = append(os.Environ(), childVariable+"="+s.environment()), os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(err, inErr, outErr, os.MkdirAll(s.Dir, 0o700)); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	w := &worker{spec: s, in: json.NewEncoder(in), out: json.NewDecoder(out)}
	w.stop = sync.OnceValue(func() error { return w.explain(errors.Join(in.Close(), cmd.Wait())) })
	b.cleanups = append(b.cleanups, w.stop)
	return w, w.explain(w.out.Decode(&w.greeting))
}

// startRPC starts a server, under the wrapper if there is one, and returns its client.
func (b *bench) startRPC(s spec, wrapper ...string) (*worker, error) {
	s.Kind, s.Name, s.Serve = "wf", cmp.Or(s.Name, "server"), true
	server, err := b.start(s, wrapper...)
	if err != nil {
		return nil, err
	}
	client, err := b.start(spec{Kind: "rpc", Name: s.Name + "-client", URL: server.greeting.URL, program: s.program})
	if err == nil {
		client.server = server
	}
	return client, err
}

func (w *worker) explain(err error) error {
	if err != nil {
		return fmt.Errorf("the %s process: %w", w.Name, err)
	}
	return nil
}

func (w *worker) apply(l load) (result outcome, err error) {
	before := w.cpu()
	if err = w.in.Encode(l); err == nil {
		err = w.out.Decode(&result)
	}
	result.CPUMS = w.cpu() - before
	return result, w.explain(err)
}

// cpu includes the server's.
func (w *worker) cpu() float64 {
	if w == nil {
		return 0
	}
	return cpuMilliseconds(w.greeting.PID) + w.server.cpu()
}

// round returns a function for alternate.
func (w *worker) round(l load) func() (outcome, error) {
	return func() (outcome, error) { return w.apply(l) }
}
