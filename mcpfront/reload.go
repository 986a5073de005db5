package mcpfront

import (
	"context"
	"maps"
	"net/http"
	"sync"

	"github.com/wf/wf/core"
)

// Reload is for a server whose config has changed. It sets the limit on the bodies of HTTP requests,
// and ends the streams of notifications of those whom Options.Caller no longer knows. Calls in flight go on.
func (f *Front) Reload(maxRequestBytes int) {
	limits := core.Limits{MaxRequestBytes: maxRequestBytes}.WithDefaults()
	f.maxRequestBytes.Store(int64(limits.MaxRequestBytes))
	for request, end := range f.streams.all() {
		f.endIfRefused(request, end)
	}
}

func (f *Front) endIfRefused(stream *http.Request, end context.CancelFunc) {
	if f.opts.Caller(stream.Header).Role < core.Viewer {
		end()
	}
}

// streams has the open streams of notifications, each with the function that ends it. Its zero value is ready.
type streams struct {
	mu   sync.Mutex
	open map[*http.Request]context.CancelFunc
}

func (s *streams) add(request *http.Request, end context.CancelFunc) (forget func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open == nil {
		s.open = map[*http.Request]context.CancelFunc{}
	}
	s.open[request] = end
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.open, request)
	}
}

func (s *streams) all() map[*http.Request]context.CancelFunc {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.open)
}
