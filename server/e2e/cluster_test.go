//go:build unix

package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/internal/harness"
	"github.com/wf/wf/internal/pgtest"
)

func newDatabase(t *testing.T) string {
	url, err := pgtest.Own(t).Database()
	if err != nil {
		t.Fatal(err)
	}
	return url
}

func TestAnyNodeAnswersForTheWholeService(t *testing.T) {
	t.Parallel()
	url, ledger := newDatabase(t), newLedger(t)
	a, b := ledger.node(t, url), ledger.node(t, url)
	b.Call("status", nil).Want(t, "store/kind", "postgres", "nodes/0/status", "alive", "nodes/1/self", "true")
	a.publish(t, "ask", `{"id": "ask", "interrupt": {}}, `+effectStep("a"), `, "tool": true`)
	a.publish(t, "two", effectStep("a")+", "+effectStep("b"), "")

	t.Run("resume", func(t *testing.T) {
		id := a.start("ask", "resumed")
		b.await(id).Want(t, "status", "interrupted")
		b.Call("run.resume", map[string]string{"id": id}).Want(t, "status", "completed")
		a.project.WF("--local", "run", "inspect", id).Reply(t, 0).Want(t, "status", "completed")
	})
	t.Run("one alert", func(t *testing.T) {
		b.Call("publish", `{"workflow": {"name": "alert", "input_schema": {"type": "object", "required": ["status"], "properties": {"status": {"type": "string"}}},
			"steps": [{"id": "a", "use": "ledger.add", "input": {"body": {"name": "alert ${input.status}"}}}]}}`).Want(t, "valid", "true")
		ledger.await(t, "alert interrupted")
		b.await(b.Call("run.list", `{"deployment": "alert.default"}`).At("items/0/id").String()).Want(t, "status", "completed")
	})
	t.Run("cancel a call in flight", func(t *testing.T) {
		id := a.start("two", "hold cancelled")
		ledger.await(t, "hold cancelled a")
		b.Call("run.cancel", map[string]string{"id": id}).Want(t, "status", "cancelled")
	})
	t.Run("a full node's runs go to another", func(t *testing.T) {
		var ids []string
		for i := range 8 {
			ids = append(ids, a.start("two", fmt.Sprint("hold ", i)))
		}
		for i := range ids {
			ledger.await(t, fmt.Sprint("hold ", i, " a"))
		}
		a.Call("status", nil).Want(t, "nodes/0/runs", "4", "nodes/1/runs", "4")
		ledger.release()
		for _, id := range ids {
			b.await(id).Want(t, "status", "completed")
		}
	})
	t.Run("values", func(t *testing.T) {
		const body = `{"n":9007199254740993,"name":"a\u0000é"}`
		id := a.Call("publish", `{"input": {}, "workflow": {"name": "values", "description": "a\u0000é", "output": {"got": "${steps.a.body}"},
			"steps": [{"id": "a", "use": "ledger.add", "input": {"body": `+body+`}}]}}`).At("run/id").String()
		b.await(id).Want(t, "output/got", body)
		b.Call("run.trace", map[string]string{"id": id}).Want(t, "items/0/output/body", body)
	})
	t.Run("stored sources and auth records", func(t *testing.T) {
		a.Call("auth.set", `{"id": "key", "record": {"kind": "bearer", "token": "the-first-token"}}`)
		a.Call("source.add", `{"source": `+strings.Replace(ledger.source("stored"), "{", `{"auth": {"kind": "record", "id": "key"}, `, 1)+`}`)
		sends := func(token string) func() bool {
			return func() bool {
				b.Call("cap.call", `{"name": "stored.add", "input": {"body": {"name": "signed"}}}`).Want(t, "outcome", "ok")
				ledger.mu.Lock()
				defer ledger.mu.Unlock()
				return ledger.tokens["signed"] == "Bearer "+token
			}
		}
		if !sends("the-first-token")() {
			t.Fatal("the other node didn't send the token")
		}
		a.Call("auth.set", `{"id": "key", "record": {"kind": "bearer", "token": "the-second-token"}}`)
		harness.Eventually(t, "the new token", sends("the-second-token"))
		a.Call("source.update", `{"source": `+strings.Replace(ledger.source("stored"), "{", `{"headers": {"Authorization": "Bearer updated"}, `, 1)+`}`)
		harness.Eventually(t, "the new settings", sends("updated"))
	})
	t.Run("a node with another key stays out", func(t *testing.T) {
		p := ledger.project(t, `{"kind": "postgres", "url_env": "WF_DATABASE_URL"}`)
		p.Env = []string{"WF_DATABASE_URL=" + url, "WF_STORE_KEY=" + strings.Repeat("x", 32)}
		if refused := p.WF("serve"); refused.Exit != 1 || !strings.Contains(refused.Stderr, "the same $WF_STORE_KEY") {
			t.Fatalf("got %+v", refused)
		}
	})
	t.Run("flow tools", func(t *testing.T) {
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: b.project.URL("/mcp")}, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		tools, err := session.ListTools(t.Context(), nil)
		if err != nil || !slices.ContainsFunc(tools.Tools, func(tool *mcp.Tool) bool { return tool.Name == "flow_ask_default" }) {
			t.Fatalf("the other node has no flow_ask_default (%v)", err)
		}
	})
	t.Run("a trigger fires once, also when its leader stops", func(t *testing.T) {
		a.publish(t, "tick", `{"id": "a", "use": "ledger.add", "input": {"body": {"name": "tick ${run.scheduled_at}"}}}`, "")
		b.Call("trigger.save", `{"id": "tick", "deployment": "tick.default", "cron": "@every 1s", "overlap": "allow"}`)
		ticks := func() (n int) {
			ledger.mu.Lock()
			defer ledger.mu.Unlock()
			for name, times := range ledger.effects {
				if strings.HasPrefix(name, "tick") {
					if n++; times != 1 {
						t.Fatalf("%s fired %d times", name, times)
					}
				}
			}
			return n
		}
		harness.Eventually(t, "three firings", func() bool { return ticks() >= 3 })
		a.Terminate()
		enough := ticks() + 2
		harness.Eventually(t, "two more firings", func() bool { return ticks() >= enough })
		b.Call("status", nil).Want(t, "nodes/0/self", "true")
	})
	b.Call("run.list", `{"deployment": "alert.default"}`).Want(t, "items/1", "null")
}

func TestACopiedStoreGoesOnWithItsOpenRuns(t *testing.T) {
	t.Parallel()
	url, ledger := newDatabase(t), newLedger(t)
	p := ledger.project(t, `{"kind": "filesystem"}`)
	old := node{p.Serve(), p}
	old.Token = p.AdminToken()
	old.Call("auth.set", `{"id": "key", "record": {"kind": "bearer", "token": "the-copied-token"}}`)
	old.Call("source.add", `{"source": `+strings.Replace(ledger.source("stored"), "{", `{"auth": {"kind": "record", "id": "key"}, `, 1)+`}`)
	old.publish(t, "ask", effectStep("a")+`, {"id": "ask", "interrupt": {}}, `+effectStep("b"), "")
	old.publish(t, "nap", `{"id": "nap", "sleep": "2s"}, `+effectStep("a"), "")
	asked, cut := old.start("ask", "asked"), old.start("ask", "hold")
	old.await(asked).Want(t, "status", "interrupted")
	ledger.await(t, "hold a")
	if refused := p.WF("store", "copy", url); refused.Exit != 1 || !strings.Contains(refused.Stderr+refused.Stdout, "stop every server") {
		t.Fatalf("a copy of a store in use gave %+v", refused)
	}
	napping := old.start("nap", "nap")
	old.Kill()

	copied := p.WF("store", "copy", url).Reply(t, 0).Want(t, "rows/runs", "3", "rows/auth_records", "1")
	if !strings.Contains(copied.At("next/2").String(), "store.key") {
		t.Errorf("the reply doesn't say where the key is: %s", copied)
	}
	p.Write(harness.ConfigName, strings.Replace(p.Read(harness.ConfigName), `"kind": "filesystem"`, `"kind": "postgres", "url_env": "WF_DATABASE_URL"`, 1))
	p.Env = []string{"WF_DATABASE_URL=" + url, "WF_STORE_KEY=" + p.Read(".wf_store/store.key")}
	old.Restart()
	old.Call("run.resume", map[string]string{"id": asked}).Want(t, "status", "completed")
	old.await(napping).Want(t, "status", "completed")
	old.await(cut).Want(t, "interrupts/0/kind", "in_doubt")
	old.Call("cap.call", `{"name": "stored.add", "input": {"body": {"name": "signed"}}}`).Want(t, "outcome", "ok")
	if ledger.count("asked a") != 1 || ledger.count("hold a") != 1 || ledger.tokens["signed"] != "Bearer the-copied-token" {
		t.Errorf("the effects are %v, with %v", ledger.effects, ledger.tokens)
	}
}
