package mcpfront_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/mcpfront"
)

// direct calls a front without a network, so that its clock can be a fake one.
type direct struct {
	*testing.T
	front *mcpfront.Front
}

func newDirect(t *testing.T) direct {
	front := mcpfront.New(echo, mcpfront.Options{Caller: func(header http.Header) core.Principal {
		return core.Principal{Name: header.Get("Authorization"), Role: core.Author}
	}})
	t.Cleanup(func() { _ = front.Close(context.Background()) })
	return direct{t, front}
}

func (d direct) send(ctx context.Context, method, caller, session, body string) *httptest.ResponseRecorder {
	request, answer := httptest.NewRequestWithContext(ctx, method, "/", strings.NewReader(body)), httptest.NewRecorder()
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"*/*"}, "Mcp-Session-Id": {session}, "Authorization": {caller}}
	d.front.ServeHTTP(answer, request)
	return answer
}

func (d direct) open(caller string) string {
	defer synctest.Wait()
	return d.send(d.Context(), http.MethodPost, caller, "", hello).Header().Get("Mcp-Session-Id")
}

func (d direct) wantAlive(caller, session string, want bool) {
	d.Helper()
	if answer := d.send(d.Context(), http.MethodPost, caller, session, `{"jsonrpc":"2.0","id":1,"method":"ping"}`); (answer.Code == http.StatusOK) != want {
		d.Errorf("%d %s", answer.Code, answer.Body)
	}
}

func TestASessionEndsAnHourAfterItsClientHasGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDirect(t)
		before := runtime.NumGoroutine()
		abandoned, used, listening, deleted := d.open("a"), d.open("a"), d.open("a"), d.open("a")
		stream, hangUp := context.WithCancel(t.Context())
		go d.send(stream, http.MethodGet, "a", listening, "")
		d.send(t.Context(), http.MethodDelete, "a", deleted, "")
		d.wantAlive("a", deleted, false)
		for range 2 {
			time.Sleep(59 * time.Minute)
			d.wantAlive("a", used, true)
		}
		d.wantAlive("a", abandoned, false)
		d.wantAlive("a", listening, true)
		hangUp()
		time.Sleep(61 * time.Minute)
		d.wantAlive("a", listening, false)
		if synctest.Wait(); runtime.NumGoroutine() > before {
			t.Errorf("%d goroutines are left", runtime.NumGoroutine()-before)
		}
	})
}

func TestACallerKeepsOnlyItsLatestIdleSessions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDirect(t)
		others, oldest, next := d.open("b"), d.open("a"), d.open("a")
		for range 255 {
			d.open("a")
		}
		d.wantAlive("a", oldest, false)
		d.wantAlive("a", next, true)
		d.wantAlive("b", others, true)
	})
}
