package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/wf/wf/server/config"
	"github.com/wf/wf/server/internal/logs"
)

// lastCommitsTimeout is how long the store has, after a second signal, to record the calls that were cut off.
const lastCommitsTimeout = 2 * time.Second

// Run is a server's whole life, for a main function. It logs to stderr, where
// it prints the URLs once they answer, and stops as Serve does when ctx ends.
// SIGHUP reloads the config.
// If SIGINT or SIGTERM comes after ctx has ended, it cuts off the calls in flight and returns an error
// within two seconds. The process must then exit: the store is safe against that as against a crash.
func Run(ctx context.Context, cfg *config.Config, stderr io.Writer) error {
	cfg, err := cfg.Resolved()
	if err != nil {
		return err
	}
	stderr = &lockedWriter{to: stderr}
	// A SIGHUP that comes during the start waits here, where it would otherwise end the process.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	graceCut, cutGrace := context.WithCancel(context.Background())
	defer cutGrace()
	done := make(chan error, 1)
	go func() {
		err := run(ctx, graceCut, cfg, stderr, hangups)
		if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
			err = nil // Being stopped while starting is no failure.
		}
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return awaitStop(cfg, stderr, done, cutGrace)
	}
}

// awaitStop returns the result of a server that is stopping, unless another signal comes first.
func awaitStop(cfg *config.Config, stderr io.Writer, done <-chan error, cutGrace func()) error {
	again := make(chan os.Signal, 1)
	signal.Notify(again, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(again)
	notice := fmt.Sprintf("wf is stopping: calls in flight have %v to finish; signal again to stop at once",
		cfg.Server.ShutdownGrace)
	logs.Announce(cfg.Server.Log, stderr, notice)
	select {
	case err := <-done:
		return err
	case <-again:
	}

	cutGrace()
	var err error
	select {
	case err = <-done:
	case <-time.After(lastCommitsTimeout):
	}
	return errors.Join(errors.New("stopped at once; the next server takes over the runs that were going"), err)
}

// run starts a server in the order that the package's comment gives, and serves until ctx ends.
// The end of graceCut ends the shutdown's grace before its time.
func run(ctx, graceCut context.Context, cfg *config.Config, stderr io.Writer, hangups <-chan os.Signal) error {
	logger := logs.New(cfg.Server.Log, stderr)
	endpoints, err := planEndpoints(ctx, cfg, logger)
	if err != nil {
		return err
	}
	opts := Options{Background: true, Logger: logger}
	s, err := prepare(ctx, cfg, opts)
	if err != nil {
		return err
	}
	if err := endpoints.listen(ctx); err != nil {
		return errors.Join(err, s.releaseOnce())
	}
	s.noteWebhookPort(endpoints)
	s.reloader.policy.Store(&endpoints.policy)
	s.start(opts)
	context.AfterFunc(graceCut, s.endGrace)

	serving, endServing := context.WithCancel(ctx)
	var reloading sync.WaitGroup
	reloading.Go(func() { s.reloadOnSignal(serving, hangups) })
	err = s.serve(ctx, endpoints, func(urls []string) {
		logs.Announce(cfg.Server.Log, stderr, "wf is serving "+strings.Join(urls, " "))
	})
	endServing()
	reloading.Wait()
	return errors.Join(err, s.Close(graceCut))
}

// lockedWriter lets Run and its logger share a writer.
type lockedWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *lockedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(p)
}
