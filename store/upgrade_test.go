package store

import (
	"context"
	sqldriver "database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	driver "modernc.org/sqlite"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/pgtest"
	"github.com/wf/wf/store/internal/postgres"
	"github.com/wf/wf/store/internal/sqlite"
)

// format4Rows is a deployment, a run and a trigger as format 4 stored them.
const format4Rows = `
	INSERT INTO deployments (id, artifact, version, tool, updated_by, bindings)
		VALUES ('older', 'report', 1, TRUE, 'ada', '[{"logical_source":"a","concrete_source":"b"}]');
	INSERT INTO runs (id, epoch, status, ready_at, deployment, artifact, version, started_by, rerun_of, input_hash, bindings)
		VALUES ('old', 1, 'queued', 1, 'd', 'report', 1, 'ada', '', '', '[]');
	INSERT INTO triggers (id, deployment, revision, cron, timezone, secret, skip_missed, allow_overlap, paused, updated_by)
		VALUES ('t', 'd', 1, '@daily', 'UTC', '', FALSE, FALSE, FALSE, 'ada');`

func makeFormat4File(t *testing.T, path string) {
	tables := strings.Join(migrations(kindSQLite, roleWorkflow)[:4], "")
	execSQL(t, path, sqlite.Mark+";"+tables+format4Rows+`INSERT INTO schema_versions VALUES ('workflow', 4)`)
}

// format4Stores each make a store of format 4 that has format4Rows.
var format4Stores = map[string]func(*testing.T) Config{
	"sqlite": func(t *testing.T) Config {
		config := backends[kindSQLite](t)
		makeFormat4File(t, config.Default.URL)
		execSQL(t, config.Default.URL, `PRAGMA journal_mode = WAL`)
		return config
	},
	// A backup is not in WAL mode until it is opened.
	"backup": func(t *testing.T) Config {
		config := backends[kindSQLite](t)
		makeFormat4File(t, config.Default.URL)
		return config
	},
	"postgres": func(t *testing.T) Config {
		url := pgtest.URL(t)
		node := must(postgres.Open(t.Context(), url, func(m postgres.Migration) error {
			return errors.Join(m.Apply(roleWorkflow, 4, migrations(kindPostgres, roleWorkflow)[:4]),
				m.Apply(roleNodes, 1, migrations(kindPostgres, roleNodes)[:1]))
		}))
		ok(t, node.Close())
		direct(t, url, format4Rows)
		return onServer(url)
	},
}

func onFormat4Stores(t *testing.T, test func(*testing.T, Config)) {
	for name, makeStore := range format4Stores {
		t.Run(name, func(t *testing.T) { test(t, makeStore(t)) })
	}
}

// requireUpgrade opens a store of format4Stores, and checks its format and rows.
func requireUpgrade(t *testing.T, config Config) *fixture {
	t.Helper()
	f := seeded(t, config)
	equal(t, must(workflowFormat(f.store.dbs[roleWorkflow])), latestWorkflowFormat())
	want := record.Trigger{ID: "t", Deployment: "d", Revision: 1, Cron: "@daily", Timezone: "UTC", UpdatedBy: "ada"}
	equal(t, must(f.Triggers.Get(t.Context(), "t")), want)
	equal(t, f.run("old").StartedBy, "ada")
	return f
}

func workflowFormat(db *database) (format int, err error) {
	err = get(db.read(context.Background()), `SELECT version FROM schema_versions WHERE role = 'workflow'`, nil, &format)
	return format, err
}

// asOlderWf, in the place of a run's name, makes spawn start olderChild.
const asOlderWf = "older wf"

// olderChild has a store open as a wf of its format would. For each byte of input
// it raises the epoch of the run "old", and prints the format. Any byte but 0 makes
// it close the store instead.
func olderChild(configJSON, _ string) error {
	ctx := context.Background()
	var config Config
	if err := json.Unmarshal([]byte(configJSON), &config); err != nil {
		return err
	}
	var db *database
	if url := config.Default.URL; config.Default.Kind == kindPostgres {
		db = newDatabase(postgresBackend{must(postgres.Open(ctx, url, postgres.Migration.SetUpQueue))})
	} else {
		db = must(openFile(ctx, url)).database
	}
	fmt.Println("ready")
	input := make([]byte, 1)
	for {
		if _, err := io.ReadFull(os.Stdin, input); err != nil || input[0] != 0 {
			return errors.Join(err, db.close())
		}
		if err := db.write(ctx, func(tx *tx) error { return tx.exec(`UPDATE runs SET epoch = epoch + 1`) }); err != nil {
			return err
		}
		fmt.Println("format", must(workflowFormat(db)))
	}
}

// requireFormat4Write has an olderChild write, and checks the format that it sees.
func requireFormat4Write(t *testing.T, older *process) {
	t.Helper()
	older.allow(1)
	equal(t, older.line(), "format 4")
}

func TestAFormat4StoreIsUpgradedWithItsRows(t *testing.T) {
	onFormat4Stores(t, func(t *testing.T, config Config) {
		f := requireUpgrade(t, config)
		f.Features.Support(nil)
		equal(t, must(f.Owners.ClaimDue(t.Context(), noon, 9)), []record.Run{{
			ID: "old", Deployment: "d", Artifact: report, StartedBy: "ada", Epoch: 2,
			RunState: record.RunState{Status: record.Queued, Owned: true},
		}})
		ok(t, f.commit(record.Commit{Run: "old", Epoch: 2, State: new(needing(running(), future))}))
		equal(t, f.run("old").Needs, future)
	})
}

func TestAnUpgradeIsRefusedUntilTheOlderProcessHasStopped(t *testing.T) {
	onFormat4Stores(t, func(t *testing.T, config Config) {
		t.Parallel()
		older := spawn(t, config, asOlderWf)
		requireFormat4Write(t, older)
		refusal := func(mentions ...string) {
			mentions = append(mentions, "from workflow format 4", "stop every wf server and command")
			is(t, errOf(Open(t.Context(), config)), record.ErrUnavailable, mentions...)
		}
		if url := config.Default.URL; config.Default.Kind == kindPostgres {
			refusal(fmt.Sprintf("by a wf command (host %s, pid %d). ", must(os.Hostname()), older.Process.Pid))
			direct(t, url, `DO $$ BEGIN ASSERT (SELECT count(*) FROM schema_versions) = 2; END $$`)
		} else {
			before := contents(filepath.Dir(url))
			refusal(url)
			equal(t, contents(filepath.Dir(url)), before)
		}
		requireFormat4Write(t, older)

		must(older.input.Write([]byte{1}))
		ok(t, older.Wait())
		equal(t, requireUpgrade(t, config).run("old").Epoch, 3)
	})
}

func TestARefusedUpgradeNamesEachLiveServerAndNoDeadOne(t *testing.T) {
	t.Parallel()
	config := format4Stores[kindPostgres](t)
	url := config.Default.URL
	for _, version := range []string{"1.0.0", "1.0.1"} {
		node := must(postgres.Open(t.Context(), url, postgres.Migration.SetUpQueue))
		defer node.Close()
		defer node.Serve(version, func() {}, func(string) {})()
	}
	direct(t, url, `INSERT INTO nodes (id, host, seen_at) VALUES ('x', 'dead', now() - interval '9 seconds')`)
	server := fmt.Sprintf("a wf server (host %s, pid %d, version", must(os.Hostname()), os.Getpid())
	is(t, errOf(Open(t.Context(), config)), record.ErrUnavailable, "by "+server+" 1.0.0) and "+server+" 1.0.1). ")
}

func TestCopyRefusesAnOutdatedStoreThatIsInUse(t *testing.T) {
	t.Parallel()
	config, url := format4Stores[kindSQLite](t), pgtest.URL(t)
	older := spawn(t, config, asOlderWf)
	requireFormat4Write(t, older)
	is(t, errOf(Copy(t.Context(), config, url)), record.ErrUnavailable, "stop every wf server and command")
	requireFormat4Write(t, older)
	older.kill()
	must(Copy(t.Context(), config, url))
	equal(t, requireUpgrade(t, onServer(url)).run("old").Epoch, 3)
}

func TestAStoreWhoseOlderProcessWasKilledIsUpgraded(t *testing.T) {
	onFormat4Stores(t, func(t *testing.T, config Config) {
		older := spawn(t, config, asOlderWf)
		requireFormat4Write(t, older)
		older.kill()
		if config.Default.Kind == kindPostgres { // Open has only the end of the lease to wait for.
			direct(t, config.Default.URL, `UPDATE nodes SET seen_at = now() - interval '9 seconds'`)
		}
		equal(t, requireUpgrade(t, config).run("old").Epoch, 2)
	})
}

func TestProcessesUpgradeAStoreAtOnce(t *testing.T) {
	onFormat4Stores(t, func(t *testing.T, config Config) {
		var all []*process
		for i := range 8 {
			all = append(all, spawn(t, config, name(i)))
		}
		for _, p := range all {
			p.allow(1)
		}
		for _, p := range all {
			equal(t, p.line(), "0")
		}
		counts := must(requireUpgrade(t, config).Runs.Count(t.Context()))
		equal(t, counts, map[record.Status]int{record.Running: 8, record.Queued: 1})
	})
}

// crash is an SQL function of the child processes, which ends one without any clean-up.
func crash(*driver.FunctionContext, []sqldriver.Value) (sqldriver.Value, error) {
	fmt.Println("crashed")
	os.Exit(1)
	return nil, nil
}

func TestACrashDuringAnUpgradeLosesNothing(t *testing.T) {
	// The triggers fire at an upgrade's last statement, and spoil the run first.
	// SQLite's writes more than fits in its cache, so that some of it reaches the disk.
	const crashSQLite = `CREATE TRIGGER crash AFTER UPDATE ON schema_versions BEGIN
		UPDATE runs SET started_by = hex(zeroblob(4000000)); SELECT crash(); END`
	const crashPostgres = `CREATE FUNCTION crash() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			UPDATE runs SET started_by = ''; PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NULL; END $$;
		CREATE TRIGGER crash AFTER UPDATE ON schema_versions FOR EACH ROW EXECUTE FUNCTION crash()`
	onFormat4Stores(t, func(t *testing.T, config Config) {
		if url := config.Default.URL; config.Default.Kind == kindPostgres {
			direct(t, url, crashPostgres)
			is(t, errOf(Open(t.Context(), config)), record.ErrUnavailable, "terminating connection")
			direct(t, url, `DROP TRIGGER crash ON schema_versions`)
		} else {
			execSQL(t, url, crashSQLite)
			upgrader := spawn(t, config, "r")
			upgrader.allow(1)
			equal(t, upgrader.line(), "crashed")
			upgrader.kill()
			equal(t, must(sqlite.Inspect(t.Context(), url)), map[string]int{roleWorkflow: 4})
			execSQL(t, url, `DROP TRIGGER crash`)
		}
		requireUpgrade(t, config)
	})
}

func TestAStoreThatAnOlderProcessMadeAfterItWasInspectedIsNotUpgraded(t *testing.T) {
	path := format4Stores[kindSQLite](t).Default.URL
	file := must(openFile(t.Context(), path))
	defer file.close()
	is(t, file.migrate(t.Context(), roleWorkflow, 0), record.ErrUnavailable, "from workflow format 4")
	equal(t, must(workflowFormat(file.database)), 4)
}
