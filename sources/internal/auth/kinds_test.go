package auth

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/wf/wf/core/diag"
)

func TestABasicRecordIsSentAndHidden(t *testing.T) {
	v := vaultIn(t, t.TempDir())
	for _, c := range []struct{ user, password, shown string }{
		{"ada@example.com", " pass:s3cret ", "ada@example.com, [secret], Basic [secret]="},
		{"key-s3cret-1", "", "[secret], , Basic [secret]=="},
		{"key-s3cret-22", "x", "[secret], x, Basic [secret]"},
		{"", "pat-s3cret-", ", [secret], Basic [secret]"},
	} {
		set(t, v, "a", fmt.Sprintf(`{"kind":"basic","user":%q,"password":%q}`, c.user, c.password))
		access := accessTo(v, "a", HTTP)
		header := must(access.Resolve(t.Context())).Header.Get("Authorization")
		equal(t, header, "Basic "+base64.StdEncoding.EncodeToString([]byte(c.user+":"+c.password)))
		equal(t, access.HideSecrets(c.user+", "+c.password+", "+header), c.shown)
	}
	fails(t, accessTo(v, "a", Program, `,"as":"T"`).Check(t.Context()), "a program needs variables or a token")
}

func TestMistakesInBasicAndClientRecords(t *testing.T) {
	const client = `{"kind":"oauth_client_credentials","client_id":"wf",`
	for _, c := range [][2]string{
		{`{"kind":"basic"}`, `needs a "user"`},
		{`{"kind":"basic","user":"a:s3cret"}`, "no colon"},
		{`{"kind":"basic","user":"a","password":"s3cret\n"}`, "control character"},
		{client + `"token_url":"https://example.com"}`, `"client_secret"`},
		{client + `"client_secret":"s3cret","token_url":"http://example.com"}`, "https://"},
		{client + `"refresh_token":"s3cret"}`, "unknown key"},
	} {
		fails(t, errOf(Parse([]byte(c[0]))), c[1])
	}
}

// clientRecord makes the issuer take client credentials, in the body only, and returns a record for it.
func (i *issuer) clientRecord(secret string) string {
	i.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		_ = r.ParseForm()
		const want = "audience=shop&client_id=wf&client_secret=client-s3cret&grant_type=client_credentials&scope=read+write"
		if r.PostForm.Encode() != want {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"error":"invalid_client","error_description":"who is %s"}`, r.FormValue("client_secret"))
			return true
		}
		i.issued++
		fmt.Fprintf(w, `{"access_token":"access-s3cret-%d","expires_in":%d}`, i.issued, i.expiresIn)
		return true
	})
	return fmt.Sprintf(`{"kind":"oauth_client_credentials","token_url":%q,"client_id":"wf","client_secret":%q,
		"scopes":["read","write"],"audience":"shop"}`, i.URL, secret)
}

func TestOneClientTokenServesAllCallersAndProcesses(t *testing.T) {
	dir := t.TempDir()
	endpoint := newIssuer(t)
	set(t, vaultIn(t, dir), "a", endpoint.clientRecord("client-s3cret"))
	accesses := []*Access{accessTo(vaultIn(t, dir), "a", HTTP), accessTo(vaultIn(t, dir), "a", HTTP)}
	held := make([]*Credential, 10)
	for round := 1; round <= 2; round++ {
		var callers sync.WaitGroup
		for i := range held {
			callers.Go(func() {
				access := accesses[i%2]
				if held[i] != nil {
					equal(t, access.Refused(t.Context(), held[i]), true)
				}
				held[i] = must(access.Resolve(t.Context()))
				equal(t, held[i].Header.Get("Authorization"), fmt.Sprint("Bearer access-s3cret-", round))
			})
		}
		callers.Wait()
	}
	equal(t, accesses[0].HideSecrets("client-s3cret access-s3cret-1 access-s3cret-2"), "[secret] [secret] [secret]")
}

func TestARefusedClientIsNamedWithoutItsSecret(t *testing.T) {
	v := vaultIn(t, t.TempDir())
	set(t, v, "a", newIssuer(t).clientRecord("wrong-s3cret"))
	_, err := accessTo(v, "a", HTTP).Resolve(t.Context())
	fails(t, err, `the client of the auth record "a" was refused`, "invalid_client")
	equal(t, Problem(err).Code, diag.AuthMissing)
}

// A released wf refuses a record whose first byte is above 1, and reads any other.
func TestOnlyTheLaterKindsHaveTheLaterFormat(t *testing.T) {
	v := vaultIn(t, t.TempDir())
	endpoint := newIssuer(t)
	set(t, v, "bearer", `{"kind":"bearer","token":"t"}`)
	set(t, v, "refresh", endpoint.record(""))
	set(t, v, "basic", `{"kind":"basic","user":"u"}`)
	set(t, v, "client", endpoint.clientRecord("client-s3cret"))
	must(accessTo(v, "client", HTTP).Resolve(t.Context())) // This stores it again, with its token.
	for id, want := range map[string]byte{"bearer": 1, "refresh": 1, "basic": 2, "client": 2} {
		equal(t, must(v.secrets.Get(t.Context(), id)).Sealed[0], want)
	}
}
