package store

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/pgtest"
)

// everything reads a store through its ports.
func (f *fixture) everything() []any {
	ctx, all := f.t.Context(), record.Page{}
	found := []any{
		must(f.Drafts.Get(ctx, "draft")), must(f.Artifacts.Get(ctx, report)), must(f.Deployments.List(ctx, all)), must(f.Runs.Count(ctx)),
		must(f.Registry.List(ctx)), must(f.Secrets.List(ctx)), must(f.Triggers.Get(ctx, "t")), must(f.Requests.Pending(ctx)), must(f.Calls.Get(ctx, "c")),
		must(f.States.Read(ctx, "chain", 0, 0)), must(f.History.List(ctx, "d", 0, 9)),
	}
	for _, id := range ids(f.Runs.List(ctx, record.RunFilter{}, all)) {
		found = append(found, f.run(id), f.entries(id, 0), must(f.Snapshots.Get(ctx, id)))
	}
	return found
}

func TestACopyHasEverythingAndGoesOn(t *testing.T) {
	for _, kind := range []string{"filesystem", "sqlite"} {
		t.Run(kind, func(t *testing.T) {
			ctx, url, f := t.Context(), pgtest.URL(t), seeded(t, backends[kind](t))
			for _, err := range together(100, func(i int) error { return f.tenSteps(name(i), binary) }) {
				ok(t, err)
			}
			ok(t, f.Deployments.Put(ctx, record.Deployment{ID: "stateful", Artifact: report}))
			ok(t, f.States.Write(ctx, "stateful", persistBinary, stateRow("chain", 0)))
			ok(t, f.commit(readerOf("chain", "reader")))
			f.create("owned", running())
			ok(t, f.commit(record.Commit{Run: "owned", Epoch: 1, Snapshot: binary}))
			f.create("queued", needing(parked(record.Queued), future))
			f.create("timer", waking(record.Waiting, noon))
			f.create("asked", parked(record.Interrupted))
			ok(t, errors.Join(
				errOf(f.Drafts.Put(ctx, record.Draft{ID: "draft", Workflow: binary}, 0)),
				f.Deployments.Put(ctx, record.Deployment{ID: "d", Artifact: report, Tool: true, Vars: binary}),
				f.Registry.Add(ctx, record.StoredSource{ID: "s", Spec: binary, Enabled: true}),
				f.Secrets.Put(ctx, record.Secret{ID: "a", Sealed: binary, UpdatedAt: noon}),
				f.Triggers.Put(ctx, record.Trigger{ID: "t", Deployment: "d", Paused: true, Input: binary, Needs: future}),
				f.Requests.Post(ctx, record.Request{ID: "q", Run: "asked", Data: binary}),
				f.Calls.Put(ctx, record.Call{ID: "c", At: noon, Data: binary})))
			ok(t, f.store.Close())

			user := spawn(t, f.config, "elsewhere")
			user.allow(1)
			equal(t, user.line(), "0")
			is(t, errOf(Copy(ctx, f.config, url)), record.ErrUnavailable, "another process has it open")
			user.kill()
			f = f.beside()
			want := f.everything()
			ok(t, f.store.Close())

			done := must(Copy(ctx, f.config, url))
			equal(t, done.Rows["runs"], 106)
			is(t, errOf(Copy(ctx, f.config, url)), record.ErrConflict, "is not empty")
			is(t, errOf(Open(ctx, f.config)), nil, "has been copied to "+done.Location, done.Marker)
			ok(t, os.Remove(done.Marker))
			equal(t, f.beside().everything(), want)
			copied := open(t, onServer(url))
			equal(t, copied.everything(), want)
			direct(t, url, `DO $$ BEGIN ASSERT (SELECT count(*) FROM river_job) = 2; END $$`)

			equal(t, must(copied.Owners.ReleaseOrphans(ctx)), 2)
			equal(t, len(must(copied.Owners.ClaimDue(ctx, time.Now(), 9))), 4)
			equal(t, copied.save("report", "h2").Version, 2)
			ok(t, errors.Join(copied.tenSteps("new", binary), copied.Calls.Put(ctx, record.Call{ID: "next"}),
				copied.Requests.Post(ctx, record.Request{ID: "next", Run: "asked"})))
		})
	}
}

func TestACopyWhoseCommitFailsCanBeRunAgain(t *testing.T) {
	ctx, url, f := t.Context(), pgtest.URL(t), seeded(t, backends["filesystem"](t))
	f.create("asked", parked(record.Interrupted))
	ok(t, errors.Join(f.store.Close(), open(t, onServer(url)).store.Close()))
	direct(t, url, `CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'not today'; END $$;
		CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON runs INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION refuse()`)
	is(t, errOf(Copy(ctx, f.config, url)), nil, "not today", "run it again", "workflow.db-copied")
	direct(t, url, `DROP TRIGGER at_commit ON runs`)
	equal(t, must(Copy(ctx, f.config, url)).Rows["runs"], 1)
}

func TestACopyOfNoStoreMakesNone(t *testing.T) {
	dir := t.TempDir()
	is(t, errOf(Copy(t.Context(), inDir(dir), "postgres://127.0.0.1:1/unused")), record.ErrNotFound, dir)
	equal(t, len(contents(dir)), 0)
}

func TestACopyNamesAKeyFileThatHasOutlivedTheAuthRecords(t *testing.T) {
	f := seeded(t, backends["filesystem"](t))
	keyFile := f.store.KeyFile()
	ok(t, f.store.Close())
	ok(t, os.WriteFile(keyFile, []byte("a key"), 0o600))
	equal(t, must(Copy(t.Context(), f.config, pgtest.URL(t))).KeyFile, keyFile)
}
