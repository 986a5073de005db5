package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/wf/wf/internal/duration"
)

// answerGrace is how long callers have to take their answers once the API has drained.
const answerGrace = 2 * time.Second

// Serve hosts the config's transports, and calls ready (if not nil) with their
// URLs. No port opens before the config is accepted and admin.token is written.
//
// When ctx ends it gives calls in flight the config's shutdown_grace, and answers
// the callers who wait on a run. Only a port that takes webhooks stays open meanwhile.
// The Server is then only good for Close. Close ends it in the same way, with its own grace.
func (s *Server) Serve(ctx context.Context, ready func(urls []string)) error {
	s.serving.RLock()
	defer s.serving.RUnlock()
	if s.closing.Err() != nil {
		return errors.New("the server is closed")
	}
	endpoints, err := s.listen(ctx)
	if err != nil {
		return err
	}
	s.noteWebhookPort(endpoints)
	return s.serve(ctx, endpoints, ready)
}

// listen opens the endpoints under the tokens in force. No reload comes between reading those and storing their policy.
func (s *Server) listen(ctx context.Context) (*endpoints, error) {
	s.reloader.mu.Lock()
	defer s.reloader.mu.Unlock()
	endpoints, err := planEndpoints(ctx, new(s.reloader.inForce), s.logger)
	if err != nil {
		return nil, err
	}
	if err := endpoints.listen(ctx); err != nil {
		return nil, err
	}
	s.reloader.policy.Store(&endpoints.policy)
	return endpoints, nil
}

// serve answers requests on endpoints that listen, and closes them when it returns.
// It ends when ctx does, when Close is called, or when a listener fails.
func (s *Server) serve(ctx context.Context, endpoints *endpoints, ready func(urls []string)) error {
	defer endpoints.close()
	group, ctx := errgroup.WithContext(ctx)
	var hosts []*host
	for _, e := range endpoints.all {
		h := s.newHost(e)
		hosts = append(hosts, h)
		group.Go(func() error {
			if err := h.Serve(e.listener); !errors.Is(err, http.ErrServerClosed) {
				return fmt.Errorf("serving %s: %w", e.address, err)
			}
			return nil
		})
	}
	if ready != nil {
		ready(endpoints.urls())
	}
	select {
	case <-ctx.Done():
		grace, _ := duration.Parse(s.cfg.Server.ShutdownGrace) // Resolved has checked it.
		graceTimer := time.AfterFunc(grace, s.endGrace)
		defer graceTimer.Stop()
	case <-s.closing.Done(): // Close ends the grace itself.
	}
	s.stop(hosts)
	return group.Wait()
}

// stop drains the API and stops the hosts. One that takes webhooks listens until the API has
// drained, since a sender may not try again. Any other stops listening at once, so that
// a load balancer turns to another node. Its requests that wait on a run end with the drain.
func (s *Server) stop(hosts []*host) {
	answering, cutOff := context.WithCancel(context.Background())
	defer cutOff()
	drained := make(chan struct{})
	var stopping sync.WaitGroup
	for _, h := range hosts {
		stopping.Go(func() {
			if h.takesWebhooks {
				<-drained
			}
			h.stop(answering)
		})
	}
	_ = s.drainOnce() // Close returns this error.
	close(drained)
	answerTimer := time.AfterFunc(answerGrace, cutOff)
	defer answerTimer.Stop()
	stopping.Wait()
}
