package python

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/child"
)

// message is one line from a worker; py/wf_worker.py describes the protocol.
type message struct {
	File   *file       `json:"file"`
	Loaded *loaded     `json:"loaded"`
	ID     uint64      `json:"id"`
	Error  *raisedInfo `json:"error"`

	Outcome string          `json:"outcome"`
	Output  json.RawMessage `json:"output"`
	// unsent stands in for the answer to a request that could not be written.
	unsent bool
}

// loaded is the end of a worker's import: its nodes, or an Error.
type loaded struct {
	Capabilities []capability.Capability `json:"capabilities"`
	LeftOut      []string                `json:"left_out"`
	Error        string                  `json:"error"`
	Setting      string                  `json:"setting"`
}

type raisedInfo struct {
	Code      string `json:"code"`
	Message   string `json:"message"`
	Type      string `json:"type"`
	Traceback string `json:"traceback"`
}

// request is written whole, or the worker never acts on it.
type request struct {
	id   uint64 // Zero if no answer is expected.
	text []byte
}

// worker is one Python process, which serves one version of the code.
type worker struct {
	process *child.Process
	hide    func(string) string
	// credential is in its environment.
	credential *auth.Credential
	requests   chan request
	loaded     chan *loaded
	// gone is closed once the process has ended and all its answers are delivered.
	gone chan struct{}

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]chan message
	read    []file
	users   int
	retired bool
	// doubt is closed once the latest abandoned call has ended, or has retired the worker.
	doubt chan struct{}
}

func newWorker(process *child.Process, hide func(string) string) *worker {
	return &worker{
		process: process, hide: hide, requests: make(chan request), loaded: make(chan *loaded, 1),
		gone: make(chan struct{}), waiting: map[uint64]chan message{},
	}
}

// run serves until the process ends or ctx does.
func (w *worker) run(ctx context.Context, greeting []byte, logger *slog.Logger) {
	defer close(w.gone)
	defer context.AfterFunc(ctx, w.process.Stop)()
	var writing sync.WaitGroup
	writing.Go(func() { w.write(greeting) })
	for reader := bufio.NewReaderSize(w.process.Stdout, 64<<10); ; {
		line, err := reader.ReadBytes('\n')
		if err != nil {
			break
		}
		var m message
		if json.Unmarshal(line, &m) == nil {
			w.receive(m)
		} else if line = bytes.TrimSpace(line); len(line) > 0 {
			logger.Info(w.hide(string(line))) // A wrapper script spoke before Python did.
		}
	}
	w.retire()
	w.process.Stop()
	writing.Wait()
}

func (w *worker) write(greeting []byte) {
	_, _ = w.process.Stdin.Write(greeting) // If this fails, the process's end says why.
	for {
		select {
		case r := <-w.requests:
			if _, err := w.process.Stdin.Write(r.text); err != nil {
				w.retire()
				w.receive(message{ID: r.id, unsent: true})
			}
		case <-w.process.Done():
			return
		}
	}
}

func (w *worker) receive(m message) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case m.File != nil:
		w.read = append(w.read, *m.File)
	case m.Loaded != nil:
		w.loaded <- m.Loaded
	case w.waiting[m.ID] != nil:
		w.waiting[m.ID] <- m
		delete(w.waiting, m.ID)
	}
}

// files returns the project's modules that the worker has imported so far.
func (w *worker) files() []file {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clip(w.read)
}

// ending says how the process ended. It is called once gone is closed.
func (w *worker) ending() string {
	how := "exit status 0"
	if err := w.process.Err(); err != nil {
		how = err.Error()
	}
	if tail := w.process.StderrTail(); tail != "" {
		return fmt.Sprintf("%s; its last output:\n%s", how, tail)
	}
	return how
}

// acquire keeps the worker for one call, unless it is retired.
func (w *worker) acquire() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.retired {
		w.users++
	}
	return !w.retired
}

func (w *worker) release() { w.update(func() { w.users-- }) }

// retire takes no more calls, and stops the process when those in flight are over.
func (w *worker) retire() { w.update(func() { w.retired = true }) }

func (w *worker) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
	if w.retired && w.users == 0 {
		go w.process.Stop() // It returns when the process has gone, which run waits for.
	}
}

func (w *worker) isRetired() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.retired
}
