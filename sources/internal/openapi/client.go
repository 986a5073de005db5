package openapi

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/wf/wf/sources/internal/family"
)

const connectTimeout = 30 * time.Second

// client sends the calls of one source, of either family. It is safe for concurrent use.
type client struct {
	setup family.Setup
	http  *http.Client
	// hideHost returns the text of a failure to connect, without what may be a secret.
	hideHost func(error) string
	// hasManyHosts says that the calls choose their hosts, so one host's trouble is not the source's.
	hasManyHosts bool

	// lifetime ends at Close, and every request with it.
	lifetime context.Context
	stop     context.CancelCauseFunc
}

func newClient(setup family.Setup, transport http.RoundTripper, hideHost func(error) string) *client {
	s := &client{setup: setup, hideHost: hideHost}
	s.http = &http.Client{
		Transport: transport,
		// An exchange follows redirects itself, by stricter rules than those of net/http.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	s.lifetime, s.stop = context.WithCancelCause(context.Background())
	return s
}

// Close ends the calls in flight.
func (s *client) Close() error {
	s.stop(errors.New("the source has been stopped"))
	s.http.CloseIdleConnections()
	return nil
}

// untilClosed returns a context that also ends when the source is closed, and a function
// that releases it.
func (s *client) untilClosed(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	// AfterFunc runs in a goroutine, which would let a request slip out of a closed source.
	if s.lifetime.Err() != nil {
		cancel(context.Cause(s.lifetime))
	}
	stopWatching := context.AfterFunc(s.lifetime, func() { cancel(context.Cause(s.lifetime)) })
	release := func() {
		stopWatching()
		cancel(nil)
	}
	return ctx, release
}
