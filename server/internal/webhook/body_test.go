package webhook_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server/internal/webhook"
)

type receiver struct{}

func (receiver) Receive(_ context.Context, call core.WebhookCall) (core.WebhookReply, error) {
	if http.Header(call.Header).Get("Authorization") != "Bearer secret" {
		return core.WebhookReply{}, diag.Errorf(diag.Forbidden, "not the secret")
	}
	call.OnProved()
	return core.WebhookReply{Status: http.StatusAccepted}, nil
}

func TestBodiesThatAreNotYetProvedShareOneBudget(t *testing.T) {
	const limit = 16 << 20
	handler := webhook.Handler(receiver{}, limit)
	post := func(token string, body io.Reader) int {
		request, answer := httptest.NewRequest(http.MethodPost, "/t", body), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+token)
		handler.ServeHTTP(answer, request)
		return answer.Code
	}
	var strangers sync.WaitGroup
	var unfinished []io.Closer
	for range 4 {
		body, sender := io.Pipe()
		strangers.Go(func() { post("wrong", body) })
		_, _ = sender.Write(make([]byte, limit))
		_, _ = sender.Write(nil) // It returns once the handler has taken the rest, and reads again.
		unfinished = append(unfinished, sender)
	}
	if got := post("secret", strings.NewReader("{}")); got != http.StatusServiceUnavailable {
		t.Errorf("with the budget spent, a delivery got %d", got)
	}
	for _, sender := range unfinished {
		_ = sender.Close()
	}
	strangers.Wait()
	for range 5 {
		if got := post("secret", strings.NewReader(strings.Repeat(" ", limit))); got != http.StatusAccepted {
			t.Fatalf("with the budget free, a delivery got %d", got)
		}
	}
}
