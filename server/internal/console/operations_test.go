package console_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server/internal/console"
)

type tooOld struct{}

func (tooOld) Invoke(context.Context, string, json.RawMessage) (json.RawMessage, error) {
	return nil, diag.Errorf(diag.NeedsNewerWf, "upgrade wf")
}

func TestAnErrorReachesThePagesWithItsCode(t *testing.T) {
	ctx := core.WithPrincipal(t.Context(), core.Principal{Role: core.Viewer})
	request := httptest.NewRequestWithContext(ctx, http.MethodPost, "/ui/rpc", strings.NewReader(rpc("run.inspect")))
	answer := httptest.NewRecorder()
	console.Handler(console.Options{API: tooOld{}, Base: "/ui"}).ServeHTTP(answer, request)
	if !strings.Contains(answer.Body.String(), `"data":{"code":"needs_newer_wf","message":"upgrade wf"}`) {
		t.Errorf("got %d %s", answer.Code, answer.Body)
	}
}
