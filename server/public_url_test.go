package server_test

import (
	"encoding/json"
	"net/http"
	"testing"
)

// savedURL saves a webhook, and returns the URL that it shows.
func (r *running) savedURL() string {
	r.hook("push", `{}`)
	var shown struct{ URL string }
	if err := json.Unmarshal(must(r.API().Invoke(r.t.Context(), "trigger.inspect", []byte(`{"id": "push"}`))), &shown); err != nil {
		r.t.Fatal(err)
	}
	return shown.URL
}

func TestAWebhooksURLIsThatOfItsListener(t *testing.T) {
	r := start(t, configIn(t, t.TempDir(), everyKind))
	if got, want := r.savedURL(), r.base()+"/hooks/push"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestThePublicURLOpensOnlyTheWebhookTransport(t *testing.T) {
	r := start(t, configIn(t, t.TempDir(), everyKind+`, "public_url": "https://wf.example.com/edge/"`))
	if got, want := r.savedURL(), "https://wf.example.com/edge/hooks/push"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for path, want := range map[string]int{"/hooks/push": http.StatusUnauthorized, "/rpc": http.StatusForbidden, "/ui/": http.StatusForbidden} {
		if got, text := send(t, http.MethodPost, r.base()+path, "{}", "Host: wf.example.com", "Origin: https://wf.example.com"); got != want {
			t.Errorf("%s: got %d %s, want %d", path, got, text, want)
		}
	}
}
