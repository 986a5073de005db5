package sources_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources"
)

var recordA = object{"kind": "record", "id": "a"}

func (c catalog) setAuth(format string, args ...any) {
	c.t.Helper()
	if err := c.SetAuth(c.t.Context(), "a", fmt.Appendf(nil, format, args...)); err != nil {
		c.t.Fatal(err)
	}
}

func (c catalog) setColour(colour string) {
	c.setAuth(`{"kind":"env","env":{"COLOUR":%q,"KEY":"the-s3cret-%[1]s"},"plain":["COLOUR"]}`, colour)
}

func TestAChangedRecordReachesChildren(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	specs := []core.SourceSpec{source("s", stdio(), "auth", recordA), source("own", stdio(), "auth", recordA, "session", "run")}
	c, beside := openWith(t, withStore(t, dir, specs...)), openWith(t, withStore(t, dir, specs...))
	equal(t, c.info("s").Status, core.SourceUnavailable)
	contains(t, c.info("s").Diagnostics[0].Message, `no auth record "a"`)
	for range 3 {
		failed(t, c.call("s", "about", ""), capability.Unsent, diag.AuthMissing)
	}

	c.setColour("red")
	contains(t, output(t, c.call("s", "about", "")), "COLOUR=red", "KEY=[secret]")
	contains(t, output(t, beside.call("s", "about", "")), "COLOUR=red")
	contains(t, output(t, c.callAs("r1", "own", "about", "")), "COLOUR=red")

	c.setColour("blue")
	result := c.call("s", "about", "")
	contains(t, output(t, result), "COLOUR=blue")
	equal(t, result.SessionReopened, true)
	contains(t, output(t, c.callAs("r1", "own", "about", "")), "COLOUR=red", "KEY=[secret]")
	contains(t, output(t, c.callAs("r2", "own", "about", "")), "COLOUR=blue")
	eventually(t, "the other process has it", func() bool { return strings.Contains(output(t, beside.call("s", "about", "")), "COLOUR=blue") })

	failed(t, c.call("s", "die", `{"text":"bad key the-s3cret-blue"}`), capability.Unanswered, capability.ConnectionLost, "bad key [secret]")
	equal(t, c.log.count("s3cret"), 0)
	must(0, c.DeleteAuth(t.Context(), "a"))
	eventually(t, "the other process stops using it", func() bool { return beside.call("s", "about", "").Error != nil })
}

func TestAChangedRecordReachesPython(t *testing.T) {
	t.Parallel()
	_, err := exec.LookPath("python3")
	need(t, "python3", err)
	dir := t.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, "ops.py"), []byte(`
import os
from wf_authoring import node
KEY = os.environ["KEY"]
@node(description="Uses " + KEY)
def show(key: str = KEY) -> str:
    return os.environ["COLOUR"] + " " + key
registry = [show]
`), 0o600))
	spec := specOf(object{"kind": "python", "id": "py", "module": "ops", "auth": recordA})
	found := sources.Validate(t.Context(), sources.Options{Specs: []core.SourceSpec{spec}, Dir: dir})
	equal(t, len(found) == 1 && !diag.HasErrors(found), true)

	c := openWith(t, withStore(t, dir, spec))
	failed(t, c.call("py", "show", ""), capability.Unsent, diag.AuthMissing, `no auth record "a"`)
	for _, colour := range []string{"red", "blue"} {
		c.setColour(colour)
		equal(t, output(t, c.call("py", "show", "")), `{"result":"`+colour+` [secret]"}`)
	}
	equal(t, strings.Contains(string(c.list("py", core.Live).Capabilities[0].InputSchema), "s3cret"), false)
	equal(t, c.list("py", core.Live).Capabilities[0].Description, "Uses [secret]")
}

func TestARefusedTokenIsRefreshedOnTheSameSession(t *testing.T) {
	for _, mode := range []string{"http", "json", "sse"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			var issued, valid atomic.Int64
			valid.Store(1)
			upstream, _ := served(t, mode)
			g := newGateway(t, upstream, func(w http.ResponseWriter, r *http.Request) bool {
				switch {
				case r.URL.Path == "/token":
					w.Header().Set("Content-Type", "application/json")
					fmt.Fprintf(w, `{"access_token":"access-s3cret-%d"}`, issued.Add(1))
				case r.Header.Get("Authorization") == fmt.Sprint("Bearer access-s3cret-", valid.Load()):
					return false
				default:
					http.Error(w, "not "+r.Header.Get("Authorization"), http.StatusUnauthorized)
				}
				return true
			}).transport
			c := openWith(t, withStore(t, t.TempDir(), source("s", g, "auth", recordA)))
			c.setAuth(`{"kind":"oauth_refresh_token","token_url":%q,"client_id":"wf","refresh_token":"refresh-s3cret"}`,
				strings.TrimSuffix(g["url"].(string), "/mcp")+"/token")
			output(t, c.call("s", "put", `{"value":"x"}`))

			valid.Store(2)
			results := make(chan capability.Result)
			for range 5 {
				go func() { results <- c.call("s", "get", "") }()
			}
			for range 5 {
				equal(t, output(t, <-results), `{"value":"x"}`)
			}
			equal(t, issued.Load(), 2)

			valid.Store(0)
			failed(t, c.call("s", "get", ""), capability.Unsent, diag.AuthMissing, `the auth record "a" was refused`, "not Bearer [secret]")
			equal(t, issued.Load(), 3)
			equal(t, c.info("s").Diagnostics[0].Code, diag.AuthMissing)

			c.setAuth(`{"kind":"bearer","token":"access-s3cret-0"}`)
			equal(t, output(t, c.call("s", "get", "")), `{"value":null}`) // It may be another account, so it has a new session.
		})
	}
}
