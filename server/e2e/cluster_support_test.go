//go:build unix

package e2e_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/wf/wf/internal/harness"
)

const ledgerSpec = `{"openapi": "3.1.0", "info": {"title": "Ledger", "version": "1"}, "paths": {"/effects": {"post": {
	"operationId": "add",
	"requestBody": {"required": true, "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Effect"}}}},
	"responses": {"200": {"description": "Added", "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Effect"}}}}}}}},
	"components": {"schemas": {"Effect": {"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}, "n": {"type": "integer"}}}}}}`

// ledger is an HTTP API that counts its effects, and echoes them. One whose name
// begins with "hold" is not answered before release.
type ledger struct {
	url     string
	release func()

	mu      sync.Mutex
	effects map[string]int
	tokens  map[string]string
	// arrivals has the name of each effect, in order.
	arrivals []string
}

func newLedger(t *testing.T) *ledger {
	released := make(chan struct{})
	l := &ledger{effects: map[string]int{}, tokens: map[string]string{}, release: sync.OnceFunc(func() { close(released) })}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var effect struct{ Name string }
		body, _ := io.ReadAll(r.Body)
		if json.Unmarshal(body, &effect) != nil {
			return // Its sender was killed.
		}
		l.mu.Lock()
		l.effects[effect.Name]++
		l.arrivals = append(l.arrivals, effect.Name)
		l.tokens[effect.Name] = r.Header.Get("Authorization")
		l.mu.Unlock()
		if strings.HasPrefix(effect.Name, "hold") {
			<-released
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(body)
	}))
	t.Cleanup(server.Close)
	t.Cleanup(l.release)
	l.url = server.URL
	return l
}

func (l *ledger) count(name string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.effects[name]
}

func (l *ledger) await(t *testing.T, name string) {
	t.Helper()
	harness.Eventually(t, "the effect "+name, func() bool { return l.count(name) > 0 })
}

func (l *ledger) source(id string) string {
	return fmt.Sprintf(`{"kind": "openapi", "id": %q, "spec_path": "ledger.json", "base_url": %q}`, id, l.url)
}

// node is one server of a cluster, in a directory of its own.
type node struct {
	*harness.Server
	project *harness.Project
}

func (l *ledger) project(t *testing.T, store string) *harness.Project {
	p := harness.New(t, `{"version": 1, "server": {"store": `+store+`, "limits": {"max_active_runs": 4}, "on_attention": "alert.default",
		 "sources": [`+l.source("ledger")+`]}}`)
	p.Write("ledger.json", ledgerSpec)
	return p
}

func (l *ledger) node(t *testing.T, database string) node {
	p := l.project(t, `{"kind": "postgres", "url_env": "WF_DATABASE_URL"}`)
	p.Env = []string{"WF_DATABASE_URL=" + database, "WF_STORE_KEY=" + strings.Repeat("k", 32)}
	n := node{p.Serve(), p}
	n.Token = p.AdminToken()
	return n
}

// publish deploys steps that may read input.tag.
func (n node) publish(t *testing.T, name, steps, more string) {
	t.Helper()
	n.Call("publish", fmt.Sprintf(`{"workflow": {"name": %q, "steps": [%s], "input_schema": {"type": "object", "properties": {"tag": {"type": "string", "default": ""}}}}%s}`,
		name, steps, more)).Want(t, "diagnostics", "[]")
}

// start returns the id of a new run at once.
func (n node) start(name, tag string) string {
	return n.Call("run.start", map[string]any{"deployment": name + ".default", "input": map[string]string{"tag": tag}, "wait_seconds": 0}).At("id").String()
}

func (n node) await(id string) harness.Value {
	return n.Call("run.inspect", map[string]any{"id": id, "wait_seconds": 100})
}

func effectStep(id string) string {
	return fmt.Sprintf(`{"id": %q, "use": "ledger.add", "input": {"body": {"name": "${input.tag} %s"}}}`, id, id)
}
