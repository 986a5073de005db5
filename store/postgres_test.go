package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/harness"
	"github.com/wf/wf/internal/pgtest"
	"github.com/wf/wf/store/internal/postgres"
)

func direct(t testing.TB, url, statement string, values ...any) {
	t.Helper()
	conn := must(pgx.Connect(t.Context(), url))
	defer conn.Close(t.Context())
	ok(t, errOf(conn.Exec(t.Context(), statement, values...)))
}

// outlive lets the lease of a run's owner run out. A file lock needs no such help.
func (f *fixture) outlive(run string) {
	if f.Kind == kindPostgres {
		direct(f.t, f.config.Default.URL, `UPDATE nodes SET seen_at = now() - interval '30 minutes' WHERE id = (SELECT owner FROM runs WHERE id = $1)`, run)
	}
}

func TestADeposedNodeWritesNothingToItsOldRunsAndGoesOn(t *testing.T) {
	for name, take := range map[string]func(*fixture) error{
		"released": func(f *fixture) error { return errOf(f.Owners.ReleaseOrphans(t.Context())) },
		"claimed":  func(f *fixture) error { return errOf(f.Owners.Claim(t.Context(), "r")) },
	} {
		t.Run(name, func(t *testing.T) {
			f := seeded(t, backends["postgres"](t))
			other := f.beside()
			f.create("r", running())
			for other.run("r").Owned && other.run("r").Epoch == 1 { // Its next renewal may come in between.
				f.outlive("r")
				_ = take(other)
			}
			is(t, f.commit(record.Commit{Run: "r", Epoch: 1, Entries: entry(1)}), record.ErrConflict)
			equal(t, len(f.entries("r", 0)), 1)
			ok(t, f.tenSteps("new", binary))
		})
	}
}

func TestAStartSeesWhatAnotherProcessRedeployed(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		start := func(id string) error {
			run := newRun(id, parked(record.Completed))
			run.IfCurrent = true
			return f.commit(record.Commit{Create: run})
		}
		ok(t, f.Deployments.Put(t.Context(), record.Deployment{ID: "d", Artifact: report}))
		ok(t, start("first"))
		other := f.beside()
		ok(t, other.Deployments.Put(t.Context(), record.Deployment{ID: "d", Artifact: other.save("report", "h2")}))
		is(t, start("second"), record.ErrStale)
	})
}

func TestADeliveryDoesNotWaitForTheCommitsOfAnotherNode(t *testing.T) {
	ctx, f := t.Context(), seeded(t, backends["postgres"](t))
	delivery := record.Firing{Trigger: f.hourly("t").ID, At: noon}
	ok(t, f.beside().store.dbs[roleWorkflow].writeShared(ctx, func(*tx) error {
		return errors.Join(f.fire("r", delivery), f.Triggers.Pass(ctx, delivery))
	}))
	equal(t, len(must(f.Triggers.Firings(ctx, "t", 5))), 2)
}

func TestAnIdThatNoTextColumnHoldsIsNotFound(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		for _, id := range []string{"a\x00b", "\xff"} {
			is(t, errOf(f.Runs.Get(t.Context(), id)), record.ErrNotFound)
			is(t, errOf(f.Owners.Claim(t.Context(), id)), record.ErrNotFound)
			is(t, f.Drafts.Delete(t.Context(), id, record.AnyRevision), record.ErrNotFound)
		}
	})
}

func TestRiverBringsEachDueRunToOneServer(t *testing.T) {
	ctx, f := t.Context(), seeded(t, backends["postgres"](t))
	claimed, moved := make(chan record.Run), make(chan string, 100)
	serving, stop := context.WithCancel(ctx)
	var servers sync.WaitGroup
	defer servers.Wait()
	defer stop()
	for range 2 {
		node, due := f.beside(), make(chan struct{}, 100)
		t.Cleanup(node.Cluster.Serve("v1", func() { due <- struct{}{} }, func(run string) { moved <- run }))
		servers.Go(func() {
			for {
				select {
				case <-due:
				case <-serving.Done():
					return
				}
				// By this clock nothing is overdue, so a run can only come from River.
				for _, run := range must(node.Owners.ClaimDue(ctx, time.Unix(0, 0), 100)) {
					claimed <- run
				}
			}
		})
	}
	wake := time.Now().Add(time.Second)
	f.create("timer", waking(record.Waiting, wake))
	want := []string{"timer"}
	for i := range 20 {
		f.create(name(i), parked(record.Queued))
		want = append(want, name(i))
	}
	var got []string
	for range want {
		run := <-claimed
		equal(t, run.Epoch, 2)
		equal(t, run.ID == "timer" && time.Now().Before(wake), false)
		got = append(got, run.ID)
	}
	equal(t, slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))

	f.create("ended", parked(record.Completed))
	for <-moved != "ended" { //nolint:revive // The earlier notices are dropped.
	}
	nodes := must(f.Cluster.Nodes(ctx))
	equal(t, len(nodes), 2)
	equal(t, nodes[0].Runs+nodes[1].Runs, 21)
}

func TestARunWhoseJobIsLostIsClaimedOnceOverdue(t *testing.T) {
	ctx, f := t.Context(), seeded(t, backends["postgres"](t))
	f.create("r", parked(record.Queued))
	direct(t, f.config.Default.URL, `DELETE FROM river_job`)
	t.Cleanup(f.Cluster.Serve("v1", func() {}, func(string) {}))
	equal(t, must(f.Owners.NextDue(ctx)).UTC(), noon.Add(overdueAfter))
	equal(t, ids(f.Owners.ClaimDue(ctx, noon.Add(overdueAfter/2), 9)), nil)
	equal(t, ids(f.Owners.ClaimDue(ctx, noon.Add(overdueAfter), 9)), []string{"r"})
}

// cutter passes connections on to PostgreSQL, and cuts one at its next commit.
type cutter struct {
	url string
	// atCommit is called once, and says whether the commit gets through.
	atCommit atomic.Pointer[func() bool]
	refusing atomic.Bool
	// delay, if set, holds up a commit that gets through, after its sender has been cut off.
	delay atomic.Pointer[func()]
}

// cancelRequestCode follows the length in a request to cancel a statement.
const cancelRequestCode = "\x04\xd2\x16\x2e"

// preparesCommit finds the name that a connection gives to the statement COMMIT.
var preparesCommit = regexp.MustCompile(`(stmtcache_\w+)\x00COMMIT\x00`)

func newCutter(t *testing.T, target string) *cutter {
	address, listener := must(url.Parse(target)), must(net.Listen("tcp", "127.0.0.1:0"))
	c := &cutter{url: strings.Replace(target, address.Host, listener.Addr().String(), 1)}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go c.pass(client, must(net.Dial("tcp", address.Host)))
		}
	}()
	return c
}

func (c *cutter) pass(client, server net.Conn) {
	defer client.Close()
	defer server.Close()
	if c.refusing.Load() {
		return
	}
	answered := make(chan struct{})
	go func() {
		_, _ = io.Copy(client, server)
		close(answered)
	}()
	var commitName []byte
	for buffer := make([]byte, 1<<16); ; {
		n, err := client.Read(buffer)
		if n >= 8 && string(buffer[4:8]) == cancelRequestCode {
			return // pgx sends one when it is cut off, which could stop a commit that is to get through.
		}
		if match := preparesCommit.FindSubmatch(buffer[:n]); match != nil {
			commitName = bytes.Clone(match[1])
		} else if commitName != nil && bytes.Contains(buffer[:n], commitName) {
			if cut := c.atCommit.Swap(nil); cut != nil {
				passes := (*cut)()
				if client.Close(); passes {
					if delay := c.delay.Load(); delay != nil {
						(*delay)()
					}
					_, _ = server.Write(buffer[:n])
					<-answered
				}
				return
			}
		}
		if _, failed := server.Write(buffer[:n]); errors.Join(err, failed) != nil {
			return
		}
	}
}

func TestACommitWhoseAnswerIsLostReportsWhatHappened(t *testing.T) {
	c := newCutter(t, pgtest.URL(t))
	f := seeded(t, onServer(c.url))
	f.create("r", running())
	second := record.Commit{Run: "r", Epoch: 1, Entries: entry(1)}

	c.atCommit.Store(new(func() bool { return false }))
	is(t, f.commit(second), record.ErrUnavailable)
	equal(t, len(f.entries("r", 0)), 1)

	c.atCommit.Store(new(func() bool { return true }))
	ok(t, f.commit(second))
	equal(t, c.atCommit.Load() == nil, true)
	equal(t, len(f.entries("r", 0)), 2)
}

func TestACommitThatArrivesAfterItsNodeHasAskedIsReportedAsWritten(t *testing.T) {
	url := pgtest.URL(t)
	c := newCutter(t, url)
	f := seeded(t, onServer(c.url))
	f.create("r", running())
	asked := make(chan struct{})
	c.delay.Store(new(func() { <-asked }))
	c.atCommit.Store(new(func() bool { return true }))
	outcome := make(chan error, 1)
	go func() { outcome <- f.commit(record.Commit{Run: "r", Epoch: 1, Entries: entry(1)}) }()

	const isWaiting = `SELECT 1 FROM pg_stat_activity JOIN runs ON application_name = 'wf ' || owner WHERE wait_event = 'advisory'`
	other := open(t, onServer(url)).store.dbs[roleWorkflow]
	harness.Eventually(t, "the node to ask about its commit", func() bool {
		return len(outcome) > 0 || must(exists(other.read(t.Context()), isWaiting))
	})
	close(asked)
	ok(t, <-outcome)
	equal(t, len(f.entries("r", 0)), 2)
}

func TestANodeThatCouldNotLearnACommitsFateGivesUpItsRunsOnlyIfItWasWritten(t *testing.T) {
	defer func(was time.Duration) { postgres.CommitCheckTimeout = was }(postgres.CommitCheckTimeout)
	postgres.CommitCheckTimeout = 50 * time.Millisecond
	for _, written := range []bool{false, true} {
		c := newCutter(t, pgtest.URL(t))
		f := seeded(t, onServer(c.url))
		f.create("r", running())
		second := record.Commit{Run: "r", Epoch: 1, Entries: entry(1)}
		c.atCommit.Store(new(func() bool {
			c.refusing.Store(true)
			return written
		}))
		is(t, f.commit(second), record.ErrUnavailable, "is not known")
		c.refusing.Store(false)
		equal(t, errors.Is(f.commit(second), record.ErrConflict), written)
		equal(t, len(f.entries("r", 0)), 2)
		equal(t, f.run("r").Owned, !written)
	}
}

func TestTheStoreOutlastsARestartOfItsDatabase(t *testing.T) {
	ctx, server := t.Context(), pgtest.Own(t)
	f := seeded(t, onServer(must(server.Database())+"&password=hunter2"))
	f.create("r", running())
	f.run("r")
	server.Stop()
	second := record.Commit{Run: "r", Epoch: 1, Entries: entry(1)}
	for _, err := range []error{f.commit(second), errOf(f.Runs.Get(ctx, "r")), errOf(Open(ctx, f.config))} {
		is(t, err, record.ErrUnavailable, f.Location)
		equal(t, strings.Contains(err.Error(), "hunter2"), false)
	}
	ok(t, server.Start())
	ok(t, f.commit(second))
	equal(t, len(f.entries("r", 0)), 2)
}

func TestADatabaseThatIsNotOursIsRefusedUntouched(t *testing.T) {
	for script, want := range map[string]string{
		`CREATE TABLE runs (mine text)`:            `"runs" already exists`,
		`CREATE TABLE schema_versions (mine text)`: "another program's table",
		`CREATE TABLE schema_versions (role text, version int); INSERT INTO schema_versions VALUES ('workflow', 999)`: "upgrade wf",
	} {
		url := pgtest.URL(t)
		direct(t, url, script)
		is(t, errOf(Open(t.Context(), onServer(url))), nil, want)
		direct(t, url, `DO $$ BEGIN ASSERT (SELECT count(*) FROM pg_tables WHERE schemaname = current_schema) = 1; END $$`)
	}
	err := errOf(Open(t.Context(), onServer("postgres://wf:hunter2%@host/db")))
	is(t, err, nil, "can't be read")
	equal(t, strings.Contains(err.Error(), "hunter2"), false)
}

func TestBothKindsOfDatabaseHaveTheSameTables(t *testing.T) {
	ctx, file, node := t.Context(), open(t, backends["sqlite"](t)).store.dbs[roleWorkflow], open(t, backends["postgres"](t)).store.dbs[roleWorkflow]
	var got []string
	for _, role := range roles {
		equal(t, len(migrations(kindPostgres, role)), len(migrations(kindSQLite, role)))
		for _, table := range must(node.backend.(postgresBackend).Tables(ctx, roleTables(role))) {
			for _, column := range table.Columns {
				got = append(got, table.Name+"."+column)
			}
		}
	}
	equal(t, slices.Sorted(slices.Values(got)), must(list(file.read(ctx), `SELECT t.name || '.' || c.name FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name NOT IN ('run_counts', 'schema_versions') ORDER BY 1`, nil, column[string])))
}

func TestRolesMayBeSplitBetweenPostgreSQLAndFiles(t *testing.T) {
	ctx, config := t.Context(), backends["postgres"](t)
	local := inDir(t.TempDir()).Default
	config.Roles = map[string]Location{roleCache: local, roleAuth: local, roleRegistry: backends["postgres"](t).Default}
	f, dir := seeded(t, config), filepath.Join(t.TempDir(), "backup")
	equal(t, f.store.KeyFile(), filepath.Join(local.Root, "store.key"))
	ok(t, errors.Join(f.Cache.Put(ctx, "k", binary), f.Registry.Add(ctx, record.StoredSource{ID: "s"}), f.tenSteps("r", binary), f.Backups.Backup(ctx, dir)))
	restored := open(t, inDir(dir))
	equal(t, must(restored.Cache.Get(ctx, "k")), binary)
	equal(t, len(must(restored.Registry.List(ctx))), 1)
	equal(t, restored.run("r"), f.run("r"))
}

// On a full disk, a node could not start if its row needed a new page.
func TestANewNodeReusesTheSpaceOfOldRows(t *testing.T) {
	url := must(pgtest.Own(t, "autovacuum=off", "fsync=off").Database())
	f := open(t, onServer(url))
	for commits := range 16 {
		for i := range commits {
			f.save("report", fmt.Sprint(commits, "-", i))
		}
		ok(t, f.store.Close())
		f = f.beside()
	}
	var pages int
	ok(t, get(f.store.dbs[roleWorkflow].read(t.Context()), `SELECT pg_relation_size('nodes') / 8192`, nil, &pages))
	equal(t, pages, 1)
}
