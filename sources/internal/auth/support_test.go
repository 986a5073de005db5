package auth

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/wf/wf/store"
)

func TestMain(m *testing.M) {
	_ = os.Unsetenv(keyVariable)
	goleak.VerifyTestMain(m)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// vaultIn opens the store in dir as a process of its own would.
func vaultIn(t *testing.T, dir string) *Vault {
	s := must(store.Open(t.Context(), store.Config{Default: store.Location{Kind: "filesystem", Root: dir}}))
	v := NewVault(s.Ports().Secrets, s.KeyFile())
	t.Cleanup(func() {
		v.Close()
		_ = s.Close()
	})
	return v
}

func set(t *testing.T, v *Vault, id, record string) {
	t.Helper()
	if err := v.Set(t.Context(), id, must(Parse([]byte(record)))); err != nil {
		t.Fatal(err)
	}
}

func accessTo(v *Vault, id string, use Use, more ...string) *Access {
	a, _ := New(v, fmt.Appendf(nil, `{"auth":{"kind":"record","id":%q%s}}`, id, strings.Join(more, "")))
	if problems := a.Expect(use); problems != nil {
		panic(problems)
	}
	return a
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func fails(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("%q is not in the error: %v", part, err)
		}
	}
	if strings.Contains(strings.ToLower(err.Error()), "s3cret") {
		t.Errorf("the error shows a secret: %v", err)
	}
}

func errOf[T any](_ T, err error) error { return err }

// issuer is a token endpoint whose refresh tokens work once.
type issuer struct {
	*httptest.Server
	mu               sync.Mutex
	requests, issued int
	expiresIn        int
	// before may answer in the endpoint's place.
	before func(http.ResponseWriter, *http.Request) (answered bool)
}

func newIssuer(t *testing.T) *issuer {
	i := &issuer{expiresIn: 3600}
	i.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		i.mu.Lock()
		defer i.mu.Unlock()
		i.requests++
		w.Header().Set("Content-Type", "application/json")
		if i.before != nil && i.before(w, r) {
			return
		}
		if given := r.FormValue("refresh_token"); r.FormValue("grant_type") != "refresh_token" || given != fmt.Sprint("refresh-s3cret-", i.issued) {
			w.WriteHeader(http.StatusBadRequest)
			_ = json.NewEncoder(w).Encode(map[string]string{"error": "invalid_grant", "error_description": given + " is spent"})
			return
		}
		i.issued++
		fmt.Fprintf(w, `{"access_token":"access-s3cret-%d","refresh_token":"refresh-s3cret-%[1]d","expires_in":%d}`, i.issued, i.expiresIn)
	}))
	t.Cleanup(i.Close)
	return i
}

func (i *issuer) record(more string) string {
	return fmt.Sprintf(`{"kind":"oauth_refresh_token","token_url":%q,"client_id":"wf","refresh_token":"refresh-s3cret-0"%s}`, i.URL, more)
}

func (i *issuer) intercept(before func(http.ResponseWriter, *http.Request) bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.before = before
}

func (i *issuer) asked() int {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.requests
}
