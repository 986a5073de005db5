package e2e_test

import (
	"database/sql"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
)

// buildAsAnAgent gives a server one of each thing that an export must carry. Every secret has "s3cret" in it.
func buildAsAnAgent(server *harness.Server) (hookSecret string) {
	for _, call := range [][2]string{
		{"source.add", `{"idle": true, "source": {"kind": "http", "id": "crm", "base_url": "http://127.0.0.1:1", "headers": {"X-Key": "s3cret-key"}}}`},
		{"source.add", `{"idle": true, "source": {"kind": "http", "id": "crm.eu", "base_url": "http://127.0.0.1:1", "auth": {"kind": "env", "name": "EU_KEY"}}}`},
		{"publish", `{"workflow": {"name": "mail", "steps": [{"id": "a", "value": "first"}]}}`},
		{"publish", `{"workflow": {"name": "mail", "steps": [{"id": "a", "value": "second"}]}}`},
		{"publish", `{"workflow": {"name": "old", "steps": [{"id": "a", "workflow": "mail"}]}}`},
		{"publish", `{"workflow": {"name": "mail", "steps": [{"id": "a", "value": "third"}]}}`},
		{"publish", `{"workflow": {"name": "mail", "steps": [{"id": "a", "value": "<é> & 9007199254740993"}]}}`},
		{"publish", `{"workflow": {"name": "new", "steps": [{"id": "a", "workflow": "mail"}]}}`},
		{"publish", `{"workflow": {"name": "ping", "steps": [{"id": "a", "value": 1}]}}`},
		{"publish", `{"workflow": {"name": "pong", "steps": [{"id": "a", "start": "ping.default", "key": "once"}]}}`},
		{"publish", `{"workflow": {"name": "ping", "steps": [{"id": "a", "start": "pong.default", "key": "once"}]}}`},
		{"deploy.save", `{"id": "mail.first", "artifact": "mail", "version": 1}`},
		{"publish", `{"tool": true, "vars": {"path": "/a"}, "bindings": [{"logical_source": "crm", "concrete_source": "crm.eu"}],
			"workflow": {"name": "sync", "vars_schema": {"properties": {"path": {"type": "string"}}, "required": ["path"]},
			"input_schema": {"type": "object", "properties": {"n": {"type": "integer"}}},
			"steps": [{"id": "a", "use": "crm.get", "input": {"path": "/x", "query": {"p": "${vars.path}"}}}]}}`},
		{"trigger.save", `{"id": "nightly", "deployment": "sync.default", "cron": "0 3 1 1 *", "timezone": "Europe/Oslo",
			"missed": "skip", "overlap": "allow", "input": {"n": 9007199254740993}}`},
		{"trigger.pause", `{"id": "nightly"}`},
		{"trigger.save", `{"id": "page", "deployment": "sync.default", "form": true}`},
		{"trigger.save", `{"id": "push", "deployment": "sync.default", "webhook": true, "verify": "github", "secret": "s3cret-push",
			"if": "${request.body.a > 1 && request.body.b}", "map": {"n": "${request.body.a}"}}`},
	} {
		server.Call(call[0], call[1])
	}
	return server.Call("trigger.save", `{"id": "hook", "deployment": "new.default", "webhook": true}`).At("secret").String()
}

func TestAnExportGivesAnEmptyServerTheSameArtifacts(t *testing.T) {
	t.Parallel()
	origin := harness.New(t, `{"version": 1, "server": {}}`)
	origin.Env = []string{"EU_KEY=s3cret-eu"}
	server := origin.Serve()
	server.Token = origin.AdminToken()
	hookSecret := buildAsAnAgent(server)

	clone := harness.New(t, `{}`)
	if err := os.Remove(filepath.Join(clone.Dir, harness.ConfigName)); err != nil {
		t.Fatal(err)
	}
	supply := origin.WF("export", clone.Dir, "--url", origin.URL("/rpc")).Reply(t, 0).At("supply").String()
	for _, want := range []string{"$SOURCE_CRM_HEADERS_X_KEY", "$EU_KEY", "secret_env", "new secret", "new address"} {
		if !strings.Contains(supply, want) {
			t.Errorf("%q is not among what must be supplied: %s", want, supply)
		}
	}
	formPath := server.Call("trigger.inspect", `{"id": "page"}`).At("path").String()
	err := fs.WalkDir(os.DirFS(clone.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		for _, secret := range []string{"s3cret", hookSecret, filepath.Base(formPath)} {
			if err == nil && !entry.IsDir() && strings.Contains(clone.Read(name)+supply, secret) {
				t.Errorf("%s has the secret %s", name, secret)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}

	clone.Env = []string{"SOURCE_CRM_HEADERS_X_KEY=other", "EU_KEY=other"}
	clone.WF("check").Reply(t, 0)
	clone.WF("apply", "--yes").Reply(t, 0).Want(t, "applied", "true")
	clone.WF("apply").Reply(t, 0).Want(t, "changes", "[]", "breaks", "[]")
	const hashes = `SELECT group_concat(id || ' ' || version || ' ' || hash, ', ') FROM (SELECT * FROM artifacts
		WHERE (id, version) NOT IN (VALUES ('mail', 3), ('ping', 1)) ORDER BY id, version)` // Nothing uses those two.
	if want, got := queryStore(t, origin, hashes), queryStore(t, clone, hashes); got != want {
		t.Errorf("want %s\ngot  %s", want, got)
	}
	want := server.Call("project.export", nil)
	clone.WF("project", "export").Reply(t, 0).
		Want(t, "deployments", want.At("deployments").String(), "triggers", want.At("triggers").String())

	// On the server that it came from, the project only adopts what is there.
	for _, change := range clone.WF("apply", "--url", origin.URL("/rpc")).Reply(t, 0).At("changes").List() {
		change.Want(t, "action", "adopt")
	}
	// A parent follows an edit of the current subworkflow, unless it is pinned to an older one.
	clone.Write("workflows/mail.json", `{"name": "mail", "steps": [{"id": "a", "value": "fifth"}]}`)
	clone.WF("apply", "--yes").Reply(t, 0)
	clone.WF("run", "start", "new.default").Reply(t, 0).Want(t, "output", "fifth")
	clone.WF("run", "start", "old.default").Reply(t, 0).Want(t, "output", "second")
	clone.WF("apply").Reply(t, 0).Want(t, "changes", "[]")
}

func queryStore(t *testing.T, p *harness.Project, query string) (text string) {
	t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(p.Dir, ".wf_store", "workflow.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if err := db.QueryRowContext(t.Context(), query).Scan(&text); err != nil {
		t.Fatal(err)
	}
	return text
}
