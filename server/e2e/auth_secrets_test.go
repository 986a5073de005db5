package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/wf/wf/internal/harness"
	"github.com/wf/wf/internal/pgtest"
)

const echoingNodes = `
import os
from wf_authoring import node

@node
def show() -> dict[str, str]:
    print("using", os.environ["KEY"])
    return {"text": "got " + os.environ["KEY"]}

@node
def fail() -> str:
    raise ValueError("got " + os.environ["KEY"])

registry = [show, fail]
`

func recordNamed(id string) string { return fmt.Sprintf(`{"kind": "record", "id": %q}`, id) }

func (p *provider) oauthRecord() string {
	return fmt.Sprintf(`{"kind": "oauth_refresh_token", "token_url": "%s/as/token", "resource": "%[1]s/mcp",
		"client_id": "known", "client_secret": "client-s3cret", "refresh_token": "refresh-s3cret"}`, p.URL)
}

func TestNoSecretIsShownOrStoredInTheClear(t *testing.T) {
	t.Parallel()
	upstream := newProvider(t, "old-variable-s3cret", "old-bearer-s3cret", "old-header-s3cret", "refresh-s3cret")
	p := discreet{harness.New(t, `{"version": 1, "server": {"log": {"level": "debug"}, "sources": [`+strings.Join([]string{
		upstream.source("variable", `{"kind": "env", "name": "TOKEN"}`), upstream.source("bearer", recordNamed("bearer")),
		upstream.source("headers", recordNamed("headers")), upstream.source("oauth", recordNamed("oauth")),
		`{"kind": "python", "id": "env", "module": "nodes", "auth": ` + recordNamed("env") + `}`,
	}, ",")+`]}}`), t}
	p.Write("nodes.py", echoingNodes)
	p.Env = []string{"TOKEN=old-variable-s3cret"}
	s, url := p.Serve(), "--url="+p.URL("/rpc")
	p.reply(0, url, "source", "inspect", "bearer").Want(t, "status", "unavailable", "diagnostics/0/code", "auth_missing", "auth_record", "bearer")

	p.Write("headers.yaml", "\uFEFFkind: headers\r\nheaders:\r\n  X-Key: old-header-s3cret\r\n")
	p.reply(0, url, "auth", "set", "headers", "--record-file", "headers.yaml").Want(t, "names", `["X-Key"]`, "sources/0/status", "ready")
	for id, record := range map[string]string{
		"bearer": "old-bearer-s3cret\n", "oauth": upstream.oauthRecord(), "env": `{"kind": "env", "env": {"KEY": "env-s3cret"}}`,
	} {
		p.wf(record, url, "auth", "set", id).Reply(t, 0).Want(t, "sources/0/id", id, "sources/0/status", "ready")
	}
	call := func(operation string, params any) harness.Value {
		reply := s.Call(operation, params)
		p.clean(operation, reply.String())
		return reply
	}
	ids := []string{"variable", "bearer", "headers", "oauth", "env"}
	for _, id := range ids {
		run := call("publish", fmt.Sprintf(`{"input": {}, "workflow": {"name": %q, "steps": [{"id": "a", "use": "%[1]s.show"}, {"id": "b", "use": "%[1]s.fail"}]}}`, id))
		trace := call("run.trace", harness.Params{"id": run.At("run/id")}).Want(t, "items/0/output/text", "got [secret]")
		wantText(t, trace.At("items/1/error/message").String(), "got [secret]")
		call("cap.call", harness.Params{"name": id + ".show", "input": harness.Params{}}).Want(t, "output/text", "got [secret]")
	}

	upstream.revoke("")
	for i, which := range []string{"variable TOKEN was refused", `"bearer" was refused`, `"headers" was refused`, `refresh token of the auth record "oauth" was refused`} {
		verdict := call("deploy.validate", harness.Params{"id": ids[i] + ".default"}).Want(t, "status", "unrunnable", "diagnostics/0/code", "auth_missing")
		wantText(t, verdict.At("diagnostics/0/message").String(), which, "[secret]")
		wantText(t, call("source.inspect", harness.Params{"id": ids[i]}).Want(t, "diagnostics/0/code", "auth_missing").String(), "was refused", "wf auth set")
	}
	call("status", nil)
	p.reply(0, url, "auth", "list").Want(t, "items/1/id", "env", "items/1/used_by", `["env"]`, "items/3/kind", "oauth_refresh_token")

	p.reply(0, url, "store", "backup", "copy")
	if names := p.cleanFiles("copy"); !slices.Contains(names, "auth.db") || slices.Contains(names, "store.key") {
		t.Errorf("the backup has %v", names)
	}
	p.cleanFiles(".wf_store") // While it has its write-ahead logs.
	log := s.Terminate().Stderr
	wantText(t, log, "using [secret]")
	p.clean("the log", log)
	p.cleanFiles(".wf_store")

	p.Write("copy.json", `{"version": 1, "server": {"store": {"kind": "filesystem", "root": "copy"}}}`)
	wantText(t, p.reply(0, "--config=copy.json", "auth", "list").At("items/3/unreadable").String(), "key is missing")
	p.Env = []string{"WF_STORE_KEY=" + p.Read(".wf_store/store.key")}
	p.reply(0, "--config=copy.json", "auth", "list").Want(t, "items/1/names", `["KEY"]`, "items/3/unreadable", "null")
}

func TestAMistakeRepeatsNoSecret(t *testing.T) {
	t.Parallel()
	p := discreet{projectWithSources(t), t}
	for _, stdin := range []string{
		`{"kind": "bearer", "token": a-s3cret}`, `{"kind": "bearer", "token": "a\s3cret"}`, "kind: bearer\ntoken: *a-s3cret\n", "kind: [a-s3cret\n",
		`"a-s3cret"`, `["a-s3cret"]`, `{"kind": "a-s3cret"}`, `{"a-s3cret": 1}`, "Bearer a-s3cret", "",
	} {
		if result := p.wf(stdin, "auth", "set", "a"); result.Exit != 1 || result.Stderr == "" {
			t.Errorf("%q gave %+v", stdin, result)
		}
	}
	for _, args := range [][]string{{"a-s3cret"}, {"--record", `{"token": "a-s3cret"}`}, {"--token=a-s3cret"}} {
		if result := p.wf("", append([]string{"auth", "set", "a"}, args...)...); result.Exit != 2 {
			t.Errorf("%q gave %+v", args, result)
		}
	}
	s := p.Serve()
	s.Token = p.AdminToken()
	for _, params := range []string{
		`{"id": "a", "record": "a-s3cret"}`, `{"id": "a", "record": ["a-s3cret"]}`, `{"id": "a", "token": "a-s3cret"}`,
		`{"id": "Bearer a-s3cret", "record": {}}`, `{"id": "a", "record": {"kind": "env", "env": "a-s3cret"}}`,
	} {
		_, err := s.Try("auth.set", params)
		if err == nil {
			t.Fatalf("%s was accepted", params)
		}
		p.clean(params, fmt.Sprintf("%#v", err))
	}
	s.Call("auth.list", nil).Want(t, "items", "[]")
}

func TestALostKeyAndTheWayBack(t *testing.T) {
	t.Parallel()
	upstream := newProvider(t, "a-s3cret")
	p := discreet{projectWithSources(t, upstream.source("s", recordNamed("a"))), t}
	p.wf("a-s3cret", "auth", "set", "a").Reply(t, 0)
	p.wf("b-s3cret", "auth", "set", "b").Reply(t, 0)
	p.reply(1, "auth", "delete", "a", "--yes").Want(t, "error/code", "in_use")
	p.reply(1, "auth", "delete", "b").Want(t, "error/code", "confirmation_required")
	p.reply(0, "auth", "delete", "b", "--yes")
	p.reply(1, "auth", "delete", "b", "--yes").Want(t, "error/code", "not_found")

	p.Env = []string{"WF_STORE_KEY=" + strings.Repeat("wrong", 8)}
	wantText(t, p.reply(0, "source", "inspect", "s").Want(t, "diagnostics/0/code", "auth_missing").String(), "$WF_STORE_KEY is not the one")
	wantText(t, p.wf("other", "auth", "set", "a").Stderr, "Nothing was changed")
	p.Env = nil
	p.reply(0, "cap", "call", "s.show", "--input={}").Want(t, "output/text", "got [secret]")

	if err := os.Remove(filepath.Join(p.Dir, ".wf_store", "store.key")); err != nil {
		t.Fatal(err)
	}
	wantText(t, p.wf("a-s3cret", "auth", "set", "a").Stderr, "store.key", "Nothing was changed")
	if slices.Contains(p.cleanFiles(".wf_store"), "store.key") {
		t.Error("a new key was made over a record")
	}
	wantText(t, p.wf("", "auth", "delete", "a").Stderr, "the right key may still read it")
	p.reply(0, "auth", "delete", "a", "--yes")
	p.wf("a-s3cret", "auth", "set", "a").Reply(t, 0).Want(t, "sources/0/status", "ready")
}

func TestFiveProcessesRefreshOnce(t *testing.T) {
	t.Parallel()
	t.Run("filesystem", func(t *testing.T) { refreshInFiveProcesses(t, `{"kind": "filesystem"}`) })
	t.Run("postgres", func(t *testing.T) {
		url, err := pgtest.Own(t).Database()
		if err != nil {
			t.Fatal(err)
		}
		refreshInFiveProcesses(t, fmt.Sprintf(`{"kind": "postgres", "url": %q}`, url), "WF_STORE_KEY="+strings.Repeat("key", 11))
	})
}

func refreshInFiveProcesses(t *testing.T, store string, env ...string) {
	upstream := newProvider(t, "refresh-s3cret")
	p := discreet{harness.New(t, fmt.Sprintf(`{"version": 1, "server": {"store": %s, "sources": [%s]}}`, store, upstream.source("s", recordNamed("a")))), t}
	if env != nil {
		wantText(t, p.wf(upstream.oauthRecord(), "auth", "set", "a").Stderr, "$WF_STORE_KEY must be set")
	}
	p.Env = env
	p.wf(upstream.oauthRecord(), "auth", "set", "a").Reply(t, 0)
	before := upstream.revoke("access-")
	results := make([]harness.Result, 5)
	var all sync.WaitGroup
	for i := range results {
		all.Go(func() { results[i] = p.wf("", "cap", "call", "s.show", "--input={}") })
	}
	all.Wait()
	for _, result := range results {
		result.Reply(t, 0).Want(t, "output/text", "got [secret]")
	}
	if refreshes := upstream.revoke("access-") - before; refreshes != 1 {
		t.Errorf("%d refreshes", refreshes)
	}
}
