package e2e_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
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

func TestAnEnvironmentWithAURLGoesToItsServer(t *testing.T) {
	t.Parallel()
	production := harness.New(t, `{"version": 1, "server": {}}`)
	server := production.Serve()
	server.Call("publish", `{"workflow": {"name": "shared", "steps": [{"id": "a", "value": 1}]}}`)
	address := production.URL("/rpc")

	checkout := harness.New(t, `{}`)
	checkout.Env = []string{"WF_TOKEN=" + production.AdminToken()}
	checkout.Write("w.json", `{"name": "w", "steps": [{"id": "a", "workflow": "shared"}]}`)
	checkout.Write("wf.project.json", `{"name": "shop", "deployments": [{"id": "w.default", "workflow": "w.json"}],
		"environments": {"production": {"url": "`+address+`"}}}`)
	checkout.WF("lock", "--env", "production").Reply(t, 0).Want(t, "written", "true")
	checkout.WF("apply", "--env", "production", "--yes").Reply(t, 0).Want(t, "applied", "true", "target/url", address)
	server.Call("deploy.inspect", `{"id": "w.default"}`)
	checkout.WF("apply", "--env", "production", "--url", address).Reply(t, 0).Want(t, "changes", "[]")
	checkout.WF("apply", "--url", address+"?key=s3cret").Reply(t, 0).Want(t, "target/url", address)
}
