package rpcfront_test

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/rpcfront"
)

func newClient(t *testing.T, url string, timeout time.Duration) *rpcfront.Client {
	client := rpcfront.NewClient(url, rpcfront.ClientOptions{Token: "secret", Timeout: timeout})
	t.Cleanup(func() { client.Close() })
	return client
}

func clientOf(t *testing.T, handler http.HandlerFunc, timeout time.Duration) *rpcfront.Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return newClient(t, server.URL, timeout)
}

func wantError(t *testing.T, err error, code, text string, unreachable bool) {
	t.Helper()
	if err == nil || diag.AsError(err).Code != code || !strings.Contains(err.Error(), text) || errors.Is(err, rpcfront.ErrUnreachable) != unreachable {
		t.Errorf("got %#v; want %s with %q, unreachable: %v", err, code, text, unreachable)
	}
}

func TestClientCarriesRepliesAndErrorsWhole(t *testing.T) {
	client := newClient(t, serve(t, scripted, 1<<20).URL, time.Minute)
	large := `{"a":"` + strings.Repeat("<", 1<<19) + `"}`
	for params, want := range map[string]string{exact: exact, "": "{}", large: large} {
		if reply, err := client.Invoke(t.Context(), "echo", []byte(params)); err != nil || string(reply) != want {
			t.Errorf("got %.200s, %v", reply, err)
		}
	}
	_, err := client.Invoke(t.Context(), "conflict", nil)
	if diff := cmp.Diff(conflict, diag.AsError(err)); diff != "" {
		t.Error(diff)
	}
	_, err = client.Invoke(t.Context(), "newer", nil)
	wantError(t, err, diag.NeedsNewerWf, "upgrade wf", false)
	_, err = client.Invoke(t.Context(), "echo", []byte("{"))
	wantError(t, err, diag.InvalidParams, "not valid JSON", false)
	_, err = client.Invoke(t.Context(), "echo", []byte(`{"a":"`+strings.Repeat("x", 8<<20)+`"}`))
	wantError(t, err, diag.TooLarge, "max_request_bytes", false)
}

func TestClientSaysWhenNothingWasSent(t *testing.T) {
	server := serve(t, scripted, 0)
	server.Close()
	_, err := newClient(t, server.URL, time.Minute).Invoke(t.Context(), "echo", nil)
	wantError(t, err, diag.Unavailable, server.URL, true)
}

func TestAnUnreachableErrorHasItsCause(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	_, err := newClient(t, server.URL, time.Minute).Invoke(t.Context(), "echo", nil)
	wantError(t, err, diag.Unavailable, server.URL, true)
	if _, found := errors.AsType[*tls.CertificateVerificationError](err); !found {
		t.Errorf("%v has no certificate error in its chain", err)
	}
}

func TestClientExplainsWhatIsNotJSONRPC(t *testing.T) {
	for _, c := range []struct {
		status      int
		code        string
		unreachable bool
	}{{404, diag.Unavailable, true}, {307, diag.Unavailable, true}, {200, diag.Unavailable, true}, {403, diag.Forbidden, false}, {413, diag.TooLarge, false}, {502, diag.Unavailable, false}} {
		_, err := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", "/again")
			http.Error(w, "sent with "+r.Header.Get("Authorization"), c.status)
		}, time.Minute).Invoke(t.Context(), "echo", nil)
		wantError(t, err, c.code, "sent with Bearer secret", c.unreachable)
	}
}

func TestClientNeverSendsTwice(t *testing.T) {
	var received atomic.Int32
	client := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		if received.Add(1) > 1 {
			panic(http.ErrAbortHandler) // Drops the reused connection.
		}
		rpcfront.Handler(scripted, rpcfront.Options{}).ServeHTTP(w, r)
	}, time.Minute)
	if _, err := client.Invoke(t.Context(), "echo", nil); err != nil {
		t.Fatal(err)
	}
	_, err := client.Invoke(t.Context(), "echo", nil)
	wantError(t, err, diag.Unavailable, "may have taken effect", false)
	if n := received.Load(); n != 2 {
		t.Errorf("two calls were received %d times", n)
	}
}

func TestClientTimesOutOnlyAfterTheWait(t *testing.T) {
	client := clientOf(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}, 500*time.Millisecond)
	_, err := client.Invoke(t.Context(), "run.start", []byte(`{"wait_seconds": 0.25}`))
	if err == nil || !strings.Contains(err.Error(), "timed out after 750ms") {
		t.Errorf("got %v", err)
	}
}

func TestACallerWhoLeavesCancelsTheOperation(t *testing.T) {
	ctx, leave := context.WithCancel(t.Context())
	cancelled := make(chan struct{})
	server := serve(t, invoker(func(ctx context.Context, _ string, _ json.RawMessage) (json.RawMessage, error) {
		leave()
		<-ctx.Done()
		close(cancelled)
		return nil, ctx.Err()
	}), 0)
	if _, err := newClient(t, server.URL, 0).Invoke(ctx, "echo", nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	<-cancelled
}

func TestConcurrentCallersKeepTheirConnections(t *testing.T) {
	const callers = 64
	var together sync.WaitGroup
	var opened atomic.Int32
	server := httptest.NewUnstartedServer(rpcfront.Handler(invoker(func(context.Context, string, json.RawMessage) (json.RawMessage, error) {
		together.Done()
		together.Wait()
		return []byte("{}"), nil
	}), rpcfront.Options{}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			opened.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	client := newClient(t, server.URL, time.Minute)
	for range 5 {
		var round sync.WaitGroup
		together.Add(callers)
		for range callers {
			round.Go(func() {
				if _, err := client.Invoke(t.Context(), "echo", nil); err != nil {
					t.Error(err)
				}
			})
		}
		round.Wait()
	}
	// net/http drops a connection whose writer is slow to report, as under load.
	if n := opened.Load(); n >= 2*callers {
		t.Errorf("five rounds of %d callers opened %d connections", callers, n)
	}
}
