package webhook_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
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

func (code refusing) Deliver(context.Context, core.WebhookRequest) (string, error) {
	return "", diag.Errorf(string(code), "not now")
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

// recording keeps the last delivery.
type recording struct{ core.WebhookRequest }

func (r *recording) Deliver(_ context.Context, request core.WebhookRequest) (string, error) {
	r.WebhookRequest = request
	return "run", nil
}

func TestASignatureCoversTheBytesAsSentInTheirCharset(t *testing.T) {
	const body = "\"K\xf6ln\""
	const contentType = "application/json; charset=ISO-8859-1"
	mac := hmac.New(sha256.New, []byte("secret"))
	mac.Write([]byte(body))
	request := httptest.NewRequest(http.MethodPost, "/t", strings.NewReader(body))
	request.Header.Set("X-Hub-Signature-256", "sha256="+hex.EncodeToString(mac.Sum(nil)))
	request.Header.Set("Content-Type", contentType)
	var got recording
	webhook.Handler(&got, 100).ServeHTTP(httptest.NewRecorder(), request)
	if got.ContentType != contentType || string(got.Body) != body || !got.Proves("secret") {
		t.Errorf("got %q as %q", got.Body, got.ContentType)
	}
}
