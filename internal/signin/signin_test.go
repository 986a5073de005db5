package signin

import (
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
)

func TestFinishRefusesTheAnswerToAnotherSignIn(t *testing.T) {
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	published := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.RS256}}}
	mux := http.NewServeMux()
	mux.Handle("/", published)
	server := httptest.NewServer(mux)
	defer server.Close()
	published.SetIssuer(server.URL)
	mux.HandleFunc("/token", func(w http.ResponseWriter, _ *http.Request) {
		claims := fmt.Sprintf(`{"iss": %q, "aud": "wf", "sub": "ada", "exp": 9999999999, "nonce": "n"}`, server.URL)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token": "a", "id_token": %q}`, oidctest.SignIDToken(key, "k", oidc.RS256, claims))
	})
	provider, err := Discover(t.Context(), server.URL)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ client, nonce, query, want string }{
		{"wf", "n", "state=s&code=c", "<nil>"},
		{"wf", "other", "state=s&code=c", "for another sign-in"},
		{"other", "n", "state=s&code=c", "expected audience"},
		{"wf", "n", "state=other&code=c", "not the last one"},
		{"wf", "n", "state=s&code=c&iss=https://other.example.com", "not from the provider"},
	} {
		_, err := provider.Finish(t.Context(), Client{ID: c.client}, Attempt{State: "s", Nonce: c.nonce}, c.query)
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestAServerCannotAskForAnotherServersToken(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer resource_metadata="http://%s/metadata"`, r.Host))
		fmt.Fprint(w, `{"resource": "https://other.example.com", "authorization_servers": ["https://id.example.com"]}`)
	}))
	defer server.Close()
	if _, err := ReadMetadata(t.Context(), server.URL+"/rpc"); !strings.Contains(fmt.Sprint(err), "for another server") {
		t.Errorf("got %v", err)
	}
}

func TestAProvidersReplyIsNotReadWithoutEnd(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, strings.Repeat(" ", maxReplyBytes+1))
	}))
	defer server.Close()
	if _, err := Discover(t.Context(), server.URL); !strings.Contains(fmt.Sprint(err), "the reply exceeds 1 MiB") {
		t.Errorf("got %v", err)
	}
}
