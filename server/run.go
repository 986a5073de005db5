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

	"github.com/wf/wf/server/config"
	"github.com/wf/wf/server/internal/logs"
)

// Run is a server's whole life, for a main function. It logs to stderr, where
// it prints the URLs once they answer, and stops as Serve does when ctx ends.
// If SIGINT or SIGTERM comes after that, it returns an error at once, and the
// process must exit: the store is safe against that as against a crash.
func Run(ctx context.Context, cfg *config.Config, stderr io.Writer) error {
	cfg, err := cfg.Resolved()
	if err != nil {
		return err
	}
	stderr = &lockedWriter{to: stderr}
	done := make(chan error, 1)
	go func() {
		err := run(ctx, cfg, stderr)
		if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
			err = nil // Being stopped while starting is no failure.
		}
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return awaitStop(cfg, stderr, done)
	}
}

// awaitStop returns the result of a server that is stopping, unless another signal comes first.
func awaitStop(cfg *config.Config, stderr io.Writer, done <-chan error) error {
	again := make(chan os.Signal, 1)
	signal.Notify(again, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(again)
	notice := fmt.Sprintf("wf is stopping: calls in flight have %v to finish; signal again to stop at once", callGrace)
	logs.Announce(cfg.Server.Log, stderr, notice)
	select {
	case err := <-done:
		return err
	case <-again:
		return errors.New("stopped at once; the next server takes over the runs that were going")
	}
}

// run starts a server in the order that the package's comment gives, and serves until ctx ends.
func run(ctx context.Context, cfg *config.Config, stderr io.Writer) error {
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
	s.start(opts)

	err = s.serve(ctx, endpoints, func(urls []string) {
		logs.Announce(cfg.Server.Log, stderr, "wf is serving "+strings.Join(urls, " "))
	})
	grace, cancel := context.WithTimeout(context.Background(), callGrace)
	defer cancel()
	return errors.Join(err, s.Close(grace))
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
