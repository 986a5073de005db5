package python

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/child"
)

const readBufferBytes = 64 << 10

// worker is one Python process, which serves one version of the code. One goroutine reads its
// output and one writes its input; run owns both. Its other methods are safe for concurrent use.
type worker struct {
	process *child.Process
	// credential is the one in the process's environment.
	credential *auth.Credential
	hide       func(string) string

	// requests has no buffer, so a request that wasn't received has certainly not been written.
	requests chan request
	// imported gets one value, when the import is over.
	imported chan *importResult
	// retired is closed, under mu, when the worker stops taking calls.
	retired chan struct{}
	// ended is closed once the process has ended and all its answers are delivered.
	ended chan struct{}

	// hasBegunCall tells a worker that ends because of its calls from one that ends by itself.
	hasBegunCall atomic.Bool
	// isStalled says that a call has waited long for the worker, which has said nothing since.
	isStalled atomic.Bool

	// mu guards the fields below.
	mu     sync.Mutex
	lastID uint64
	// pending has each call that has no answer yet, by id.
	pending   map[uint64]*pendingCall
	filesRead []moduleFile
	// callers counts the calls that someone still waits for, or is cancelling.
	callers int
	// cancellationsDone is closed once every cancelled call has ended, or has retired the worker.
	// It is nil before the first cancellation.
	cancellationsDone chan struct{}
}

func newWorker(process *child.Process, credential *auth.Credential, hide func(string) string) *worker {
	return &worker{
		process:    process,
		credential: credential,
		hide:       hide,
		requests:   make(chan request),
		imported:   make(chan *importResult, 1),
		retired:    make(chan struct{}),
		ended:      make(chan struct{}),
		pending:    map[uint64]*pendingCall{},
	}
}

// run talks to the process until it has ended. The end of ctx stops the process.
func (w *worker) run(ctx context.Context, setupLine []byte, logger *slog.Logger) {
	defer close(w.ended)
	stopWatching := context.AfterFunc(ctx, w.process.Stop)
	defer stopWatching()

	var writer sync.WaitGroup
	writer.Go(func() { w.writeRequests(setupLine) })
	w.readMessages(logger)
	w.retire()
	w.process.Stop()
	writer.Wait()
}

// readMessages returns when the process's output ends.
func (w *worker) readMessages(logger *slog.Logger) {
	reader := bufio.NewReaderSize(w.process.Stdout, readBufferBytes)
	for {
		line, err := reader.ReadBytes('\n')
		if err != nil {
			return
		}
		var m message
		if err := json.Unmarshal(line, &m); err == nil {
			w.deliver(m)
			continue
		}
		// Any other line was printed before Python took over the output, as by a wrapper script.
		if text := bytes.TrimSpace(line); len(text) > 0 {
			logger.Info(w.hide(string(text)))
		}
	}
}

// writeRequests returns when the process has ended.
func (w *worker) writeRequests(setupLine []byte) {
	_, _ = w.process.Stdin.Write(setupLine) // If this fails, the way the process ends says why.
	for {
		select {
		case req := <-w.requests:
			if _, err := w.process.Stdin.Write(req.text); err != nil {
				w.retire()
				w.deliver(message{ID: req.id, unsent: true})
			}
		case <-w.process.Done():
			return
		}
	}
}

// deliver hands a message to whoever waits for it. It doesn't block, because each channel has
// space for the one value that it ever gets.
func (w *worker) deliver(m message) {
	w.isStalled.Store(false)
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case m.File != nil:
		w.filesRead = append(w.filesRead, *m.File)
	case m.Loaded != nil:
		w.imported <- m.Loaded
	case w.pending[m.ID] == nil: // Nobody waits for it.
	case m.Ready:
		w.pending[m.ID].ready <- struct{}{}
	default:
		w.pending[m.ID].answer <- m
		delete(w.pending, m.ID)
	}
}

// files returns the project's modules that the worker has imported so far. A function may
// import more of them later.
func (w *worker) files() []moduleFile {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clip(w.filesRead)
}

// exitReason says how the process ended. It may be called only after ended is closed.
func (w *worker) exitReason() string {
	reason := "exit status 0"
	if err := w.process.Err(); err != nil {
		reason = err.Error()
	}
	if tail := w.process.StderrTail(); tail != "" {
		return fmt.Sprintf("%s; its last output:\n%s", reason, tail)
	}
	return reason
}

// acquire keeps the process running for one call, until release. It reports false if the worker is retired.
func (w *worker) acquire() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.isRetired() {
		return false
	}
	w.callers++
	return true
}

func (w *worker) release() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.callers--
	w.stopIfUnused()
}

// retire makes the worker begin no more calls. Its process stops when those that it has begun are over.
func (w *worker) retire() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.isRetired() {
		close(w.retired)
	}
	w.stopIfUnused()
}

// stopIfUnused stops a retired worker that has no callers left. The caller holds w.mu.
func (w *worker) stopIfUnused() {
	if w.isRetired() && w.callers == 0 {
		go w.process.Stop() // It returns when the process has ended, which run waits for.
	}
}

func (w *worker) isRetired() bool {
	select {
	case <-w.retired:
		return true
	default:
		return false
	}
}

// load is the number of the worker's calls, or more than any such number if it is stalled.
func (w *worker) load() int {
	if w.isStalled.Load() {
		return math.MaxInt
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.callers
}
