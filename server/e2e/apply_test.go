package e2e_test

import (
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	_ "modernc.org/sqlite"

	"github.com/wf/wf/internal/harness"
	"github.com/wf/wf/internal/pgtest"
)

// writeRelease writes a project in which the workflow, its deployment and its trigger all depend on n.
func writeRelease(p *harness.Project, n int) {
	p.Write("count.json", fmt.Sprintf(`{"name": "count", "steps": [{"id": "n", "value": %d}]}`, n))
	p.Write("wf.project.json", fmt.Sprintf(`{"name": "shop", "deployments": [{"id": "count.default", "workflow": "count.json"}],
		"triggers": [{"id": "yearly-%d", "deployment": "count.default", "cron": "@yearly"}]}`, n))
}

func onPostgres(t *testing.T, database string) *harness.Project {
	return harness.New(t, fmt.Sprintf(`{"version": 1, "server": {"store": {"kind": "postgres", "url": %q}}}`, database))
}

// killHalfWay kills an apply of a second release once it is stuck at its trigger, which it writes after the workflow
// and the deployment. Hold makes it stick there, and returns how to tell that it has, and how to end the hold.
func killHalfWay(t *testing.T, p *harness.Project, hold func() (isStuck func() bool, release func())) {
	writeRelease(p, 1)
	p.WF("apply", "--yes").Reply(t, 0)
	writeRelease(p, 2)
	plan := p.WF("apply", "--prune").Reply(t, 0).String()

	isStuck, release := hold()
	apply := harness.Start(t, p.Command("wf", "apply", "--prune", "--yes"))
	harness.Eventually(t, "the apply is half way", isStuck)
	apply.Signal(os.Kill)
	apply.Wait()
	release()

	if after := p.WF("apply", "--prune").Reply(t, 0).String(); after != plan {
		t.Errorf("the plan was %s\nand is %s", plan, after)
	}
	p.WF("deploy", "history", "count.default").Reply(t, 0).Want(t, "items/0/version", "1", "items/1", "null")
	p.WF("apply", "--prune", "--yes").Reply(t, 0).Want(t, "applied", "true", "revision", "2")
	p.WF("run", "start", "count.default").Reply(t, 0).Want(t, "output", "2", "version", "2")
}

func TestAnApplyThatIsKilledHalfWayChangesNothing(t *testing.T) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		p := harness.New(t, `{"version": 1, "server": {}}`)
		file := filepath.Join(p.Dir, ".wf_store", "workflow.db")
		killHalfWay(t, p, func() (func() bool, func()) {
			// This writes more than SQLite's cache holds, so the log shows it, and then counts for ever.
			execInSQLite(t, file, `CREATE TABLE ballast (b); CREATE TRIGGER hold BEFORE INSERT ON triggers BEGIN
				INSERT INTO ballast VALUES (zeroblob(48000000));
				SELECT count(*) FROM (WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n);
			END`)
			isStuck := func() bool {
				log, err := os.Stat(file + "-wal")
				return err == nil && log.Size() > 4_000_000
			}
			return isStuck, func() { execInSQLite(t, file, `DROP TRIGGER hold`) }
		})
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		database := pgtest.URL(t)
		killHalfWay(t, onPostgres(t, database), func() (func() bool, func()) {
			conn, err := pgx.Connect(t.Context(), database)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := conn.Exec(t.Context(), `BEGIN; LOCK TABLE triggers IN SHARE MODE`); err != nil {
				t.Fatal(err)
			}
			isStuck := func() bool {
				return queryText(t, database, `SELECT count(*)::text FROM pg_locks WHERE relation = 'triggers'::regclass AND NOT granted`) == "1"
			}
			return isStuck, func() { _ = conn.Close(t.Context()) }
		})
	})
}

func execInSQLite(t *testing.T, file, statements string) {
	t.Helper()
	db, err := sql.Open("sqlite", file)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.ExecContext(t.Context(), statements); err != nil {
		t.Fatal(err)
	}
}

func TestAppliesOfOnePlanInSeveralProcessesHaveOneWinner(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T) *harness.Project{
		"sqlite":   func(t *testing.T) *harness.Project { return harness.New(t, `{"version": 1, "server": {}}`) },
		"postgres": func(t *testing.T) *harness.Project { return onPostgres(t, pgtest.URL(t)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			store := open(t)
			store.WF("status").Reply(t, 0)
			var applies []*harness.Process
			for n := range 3 {
				clone := harness.New(t, `{"version": 1, "server": {}}`)
				writeRelease(clone, n)
				config := filepath.Join(store.Dir, harness.ConfigName)
				applies = append(applies, harness.Start(t, clone.Command("wf", "apply", "--yes", "--revision", "0", "--config", config)))
			}
			var winners []int
			for n, apply := range applies {
				if result := apply.Wait(); result.Exit == 0 {
					winners = append(winners, n)
				} else {
					result.Reply(t, 1).Want(t, "error/code", "conflict")
				}
			}
			if len(winners) != 1 {
				t.Fatalf("the winners are %v", winners)
			}
			store.WF("trigger", "list").Reply(t, 0).Want(t, "items/0/id", fmt.Sprint("yearly-", winners[0]), "items/1", "null")
			store.WF("run", "start", "count.default").Reply(t, 0).Want(t, "output", fmt.Sprint(winners[0]), "version", "1")
		})
	}
}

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
