package webhook_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server/internal/webhook"
)

// refusing refuses every delivery with its code.
type refusing string

func (code refusing) Receive(context.Context, core.WebhookCall) (core.WebhookReply, error) {
	return core.WebhookReply{}, diag.Errorf(string(code), "not now")
}

func TestASenderIsToldToTryAgainWhenThatMayHelp(t *testing.T) {
	for _, code := range []string{diag.Unavailable, diag.NeedsNewerWf} {
		request := httptest.NewRequest(http.MethodPost, "/t", strings.NewReader("{}"))
		request.Header.Set("Authorization", "Bearer secret")
		answer := httptest.NewRecorder()
		webhook.Handler(refusing(code), 100).ServeHTTP(answer, request)
		retries := answer.Code == http.StatusServiceUnavailable && answer.Header().Get("Retry-After") != ""
		if !retries || !strings.Contains(answer.Body.String(), `"code":"`+code+`"`) {
			t.Errorf("%s: got %d %v %s", code, answer.Code, answer.Header(), answer.Body)
		}
	}
}
