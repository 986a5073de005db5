package store

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/pgtest"
	"github.com/wf/wf/store/internal/sqlite"
)

// backends each make a new, empty place for a store. The tests of the ports run on all.
var backends = map[string]func(testing.TB) Config{
	"filesystem": func(t testing.TB) Config { return inDir(t.TempDir()) },
	"sqlite":     func(t testing.TB) Config { return inFile(filepath.Join(t.TempDir(), "all.db")) },
	"postgres":   func(t testing.TB) Config { return onServer(pgtest.URL(t)) },
}

func onServer(url string) Config { return Config{Default: Location{Kind: "postgres", URL: url}} }
func inDir(root string) Config   { return Config{Default: Location{Kind: "filesystem", Root: root}} }
func inFile(url string) Config   { return Config{Default: Location{Kind: "sqlite", URL: url}} }

var (
	noon   = time.Date(2026, 3, 1, 12, 0, 0, 123456789, time.UTC)
	report = record.ArtifactRef{ID: "report", Version: 1}
	binary = []byte("a\x00é\xff 9007199254740993")
)

// fixture is an open store, with short ways to fill it.
type fixture struct {
	record.Store
	t      testing.TB
	store  *Store
	config Config
}

func open(t testing.TB, config Config) *fixture {
	t.Helper()
	s, err := Open(t.Context(), config)
	ok(t, err)
	t.Cleanup(func() { ok(t, s.Close()) })
	return &fixture{s.Ports(), t, s, config}
}

// seeded opens a store that has the artifact report.
func seeded(t testing.TB, config Config) *fixture {
	t.Helper()
	f := open(t, config)
	f.save("report", "h1")
	return f
}

func onBackends(t *testing.T, test func(*testing.T, *fixture)) {
	for name, place := range backends {
		t.Run(name, func(t *testing.T) { test(t, seeded(t, place(t))) })
	}
}

// beside opens the same store again, as another owner.
func (f *fixture) beside() *fixture { return open(f.t, f.config) }

func (f *fixture) save(id, hash string, children ...record.ArtifactRef) record.ArtifactRef {
	f.t.Helper()
	version, err := f.Artifacts.Save(f.t.Context(), record.Artifact{ArtifactRef: record.ArtifactRef{ID: id}, Hash: hash, Children: children})
	ok(f.t, err)
	return record.ArtifactRef{ID: id, Version: version}
}

func newRun(id string, state record.RunState) *record.Run {
	return &record.Run{ID: id, Deployment: "d", Artifact: report, StartedAt: noon, RunState: state}
}

func running() record.RunState {
	return record.RunState{Status: record.Running, Owned: true, UpdatedAt: noon}
}

func parked(status record.Status) record.RunState {
	return record.RunState{Status: status, UpdatedAt: noon}
}

func entry(seq int) []record.Entry { return []record.Entry{{Seq: seq, Traced: seq, Data: binary}} }

func (f *fixture) commit(c record.Commit) error { return f.Journal.Commit(f.t.Context(), c) }

func (f *fixture) create(id string, state record.RunState) {
	f.t.Helper()
	ok(f.t, f.commit(record.Commit{Create: newRun(id, state), Entries: entry(0)}))
}

func (f *fixture) run(id string) record.Run {
	f.t.Helper()
	return must(f.Runs.Get(f.t.Context(), id))
}

func (f *fixture) entries(run string, from int) (entries []record.Entry) {
	f.t.Helper()
	ok(f.t, f.Journal.Read(f.t.Context(), run, from, func(e record.Entry) bool {
		entries = append(entries, e)
		return true
	}))
	return entries
}

func ids(runs []record.Run, err error) (ids []string) {
	for _, run := range must(runs, err) {
		ids = append(ids, run.ID)
	}
	return ids
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errOf[T any](_ T, err error) error { return err }

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func is(t testing.TB, err, want error, mentions ...string) {
	t.Helper()
	if err == nil || want != nil && !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
	for _, text := range mentions {
		if !strings.Contains(err.Error(), text) {
			t.Fatalf("error %q doesn't mention %q", err, text)
		}
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func usersOf(t testing.TB, err error) []string {
	t.Helper()
	var inUse *record.InUseError
	if !errors.As(err, &inUse) {
		t.Fatalf("got error %v, want one of use", err)
	}
	return inUse.Users
}

// together calls do n times at once.
func together(n int, do func(i int) error) []error {
	errs, start := make([]error, n), make(chan struct{})
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() {
			<-start
			errs[i] = do(i)
		})
	}
	close(start)
	group.Wait()
	return errs
}

func oneWinner(t testing.TB, errs []error) {
	t.Helper()
	winners := 0
	for _, err := range errs {
		if err == nil {
			winners++
		} else {
			is(t, err, record.ErrConflict)
		}
	}
	equal(t, winners, 1)
}

func name(i int) string { return fmt.Sprintf("r%07d", i) }

// tenSteps makes the eleven commits of a run of ten calls.
func (f *fixture) tenSteps(id string, data []byte) error {
	run := newRun(id, needing(running(), current))
	run.Bindings = []record.Binding{{Logical: "local.ops", Concrete: "local.ops"}}
	for seq := range 11 {
		c := record.Commit{Run: id, Epoch: 1, Entries: []record.Entry{{Seq: seq, Traced: seq, Data: data}}}
		switch seq {
		case 0:
			c.Create = run
		case 10:
			c.State = &record.RunState{Status: record.Completed, UpdatedAt: noon, Detail: binary, Needs: current}
		}
		if err := f.commit(c); err != nil {
			return err
		}
	}
	return nil
}

func (f *fixture) dir() string { return filepath.Dir(fileOf(f.store.dbs[roleWorkflow]).Name()) }

func fileOf(db *database) *sqlite.File { return db.backend.(sqliteBackend).File }
