package access

import (
	"encoding/json"
	"net/http/httptest"
	"testing"

	"github.com/wf/wf/server/config"
)

func TestTheRoleOfAClaim(t *testing.T) {
	var token claims
	err := json.Unmarshal([]byte(`{"scope": "openid read", "team": "on call", "groups": [7, "write", "read"], "count": 1,
		"realm_access": {"roles": ["write"]}, "https://example.com/roles": ["read"]}`), &token)
	if err != nil {
		t.Fatal(err)
	}
	roles := map[string]string{"read": "viewer", "on call": "operator", "write": "author"}
	for claim, want := range map[string]string{
		"scope": "viewer", "team": "operator", "groups": "author", "realm_access.roles": "author", "https://example.com/roles": "viewer",
		"count": "none", "realm_access": "none", "realm_access.other": "none", "missing": "none",
	} {
		if got := token.role(&config.OIDCRoles{Claim: claim, Map: roles}); got.String() != want {
			t.Errorf("%s gives %v, want %s", claim, got, want)
		}
	}
}

func TestTheAddressUnderWhichACallerKnowsTheServer(t *testing.T) {
	for _, c := range []struct{ request, public, want string }{
		{"http://127.0.0.1:8765", "", "http://127.0.0.1:8765"},
		{"https://localhost:8765", "", "https://localhost:8765"},
		{"http://wf.example.com:8443", "", "https://wf.example.com:8443"},
		{"http://127.0.0.1:8765", "https://wf.example.com", "https://wf.example.com"},
		{"http://example.com", "https://example.com/wf", "https://example.com/wf"},
		{"http://wf.example.com", "https://hooks.example.com", "https://wf.example.com"},
	} {
		if got := (Resource{PublicURL: c.public}).serverURL(httptest.NewRequest("GET", c.request, nil)); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
