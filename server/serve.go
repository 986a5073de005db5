package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/wf/wf/server/internal/access"
)

const (
	// callGrace is how long calls in flight may go on once the server stops.
	callGrace = 10 * time.Second
	// answerGrace is how long callers then have to take their answers.
	answerGrace = 2 * time.Second
)

// Serve hosts the config's transports, and calls ready (if not nil) with their
// URLs. When ctx ends it stops listening, gives calls in flight 10 seconds,
// and answers the callers who wait on a run; the Server is then only good for Close.
// Close ends it in the same way, with its own grace.
func (s *Server) Serve(ctx context.Context, ready func(urls []string)) error {
	bound, err := listen(s.cfg, s.logger)
	if err != nil {
		return err
	}
	defer bound.close()
	return s.serve(ctx, bound, ready)
}

func (s *Server) serve(ctx context.Context, bound *sites, ready func(urls []string)) error {
	s.serving.RLock()
	defer s.serving.RUnlock()
	if s.closing.Err() != nil {
		return errors.New("the server is closed")
	}
	policy := bound.policy
	if !policy.NeedsToken() {
		token, err := access.EnsureToken(ctx, s.cfg.AdminTokenPath())
		if err != nil {
			return fmt.Errorf("can't keep the admin token: %w", err)
		}
		policy = access.Local(token)
	}
	group, ctx := errgroup.WithContext(ctx)
	hosts := make([]*host, len(bound.all))
	for i, site := range bound.all {
		hosts[i] = s.newHost(site, policy)
		group.Go(func() error {
			if err := hosts[i].Serve(site.listener); !errors.Is(err, http.ErrServerClosed) {
				return fmt.Errorf("serving %s: %w", site.address, err)
			}
			return nil
		})
	}
	if ready != nil {
		ready(bound.urls())
	}
	select {
	case <-ctx.Done():
		defer time.AfterFunc(callGrace, s.endGrace).Stop()
	case <-s.closing.Done():
	}
	s.stop(hosts)
	return group.Wait()
}

// stop drains the API beside the listeners, not after them: a request that
// waits on a run ends only once the API is closing.
func (s *Server) stop(hosts []*host) {
	answers, cutOff := context.WithCancel(context.Background())
	defer cutOff()
	var stopping sync.WaitGroup
	for _, h := range hosts {
		stopping.Go(func() { h.stop(answers) })
	}
	_ = s.drained() // Close returns this error.
	defer time.AfterFunc(answerGrace, cutOff).Stop()
	stopping.Wait()
}

// host serves one site.
type host struct {
	*http.Server
	routes routes
}

func (s *Server) newHost(site *site, policy access.Policy) *host {
	routes := s.routes(site.transports, policy)
	h := &host{s.patience.server(policy.Guard(site.host, routes)), routes}
	h.ErrorLog = slog.NewLogLogger(s.logger.Handler(), slog.LevelWarn)
	return h
}

// stop lets requests finish until ctx ends, and then drops their connections.
// The errors that it ignores say only that ctx did end.
func (h *host) stop(ctx context.Context) {
	var fronts sync.WaitGroup
	for _, route := range h.routes {
		if route.close != nil {
			fronts.Go(func() { _ = route.close(ctx) })
		}
	}
	_ = h.Shutdown(ctx)
	_ = h.Close()
	fronts.Wait()
}
