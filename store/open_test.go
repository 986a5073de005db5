package store

import (
	"bytes"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/store/internal/sqlite"
)

// contents gives a digest of each file in a directory, but for SQLite's shared memory.
func contents(dir string) map[string]string {
	files := map[string]string{}
	for _, file := range must(os.ReadDir(dir)) {
		if !file.IsDir() && filepath.Ext(file.Name()) != ".db-shm" {
			files[file.Name()] = fmt.Sprintf("%x", sha256.Sum256(must(os.ReadFile(filepath.Join(dir, file.Name())))))
		}
	}
	return files
}

func execSQL(t *testing.T, path, statements string) {
	db := must(sql.Open("sqlite", path))
	must(db.Exec(statements))
	ok(t, db.Close())
}

// closedStore makes a filesystem store with a run and a cache entry.
func closedStore(t *testing.T) (dir string) {
	f := seeded(t, inDir(t.TempDir()))
	f.create("r", running())
	ok(t, f.Cache.Put(t.Context(), "k", binary))
	ok(t, f.store.Close())
	return f.Location
}

// scribble overwrites a file from an offset on.
func scribble(t *testing.T, path string, from int) {
	data := must(os.ReadFile(path))
	ok(t, os.WriteFile(path, append(data[:from], bytes.Repeat([]byte{0xab}, len(data)-from)...), 0o600))
}

func TestAnyPathWorksAndFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such names or modes")
	}
	top := filepath.Join(t.TempDir(), "new")
	dir := filepath.Join(top, "a b?mode=ro#c%41%é'")
	path := filepath.Join(dir, "workflow.db")
	for i, config := range []Config{inDir(dir), inFile(path), inFile("sqlite://" + path), inFile((&url.URL{Scheme: "file", Path: path}).String())} {
		f := seeded(t, config)
		f.create(name(i), running())
		equal(t, must(f.Runs.Count(t.Context()))[record.Running], i+1)
		equal(t, f.dir(), dir)
		ok(t, f.Backups.Backup(t.Context(), filepath.Join(dir, "copy?#%"+name(i))))
	}
	ok(t, filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		want := map[bool]fs.FileMode{true: 0o700, false: 0o600}[entry.IsDir()]
		if mode := must(entry.Info()).Mode().Perm(); mode != want {
			t.Errorf("%s has mode %o", path, mode)
		}
		return err
	}))
}

func TestRolesGoWhereTheyArePlaced(t *testing.T) {
	dir, elsewhere := t.TempDir(), t.TempDir()
	link := filepath.Join(elsewhere, "link")
	ok(t, os.Symlink(dir, link))
	config := inDir(dir)
	config.Roles = map[string]Location{
		"source_registry": {Kind: "sqlite", URL: filepath.Join(link, "workflow.db")},
		"catalog_cache":   {Kind: "filesystem", Root: elsewhere},
	}
	f := seeded(t, config)
	equal(t, [2]string{f.Kind, f.Location}, [2]string{"filesystem", dir})
	equal(t, f.store.dbs[roleRegistry] == f.store.dbs[roleWorkflow], true)
	ok(t, errOf(os.Stat(filepath.Join(elsewhere, "catalog_cache.db"))))
	f.create("r", running())
	equal(t, must(open(t, inDir(link)).Owners.ReleaseOrphans(t.Context())), 0)
}

func TestBadLocationsAreNamed(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "file")
	ok(t, os.WriteFile(file, nil, 0o600))
	for want, config := range map[string]Config{
		`unknown kind "redis"`:      {Default: Location{Kind: "redis"}},
		`unknown store role "run"`:  {Default: inDir(dir).Default, Roles: map[string]Location{"run": {}}},
		`"x.db" is not an absolute`: inFile("x.db"),
		`"file:x.db" is not`:        inFile("file:x.db"),
		"takes no options":          inFile("file:" + dir + "/x.db?mode=memory"),
		"not a regular file":        inFile(dir),
		file:                        inDir(file),
	} {
		is(t, errOf(Open(t.Context(), config)), nil, want)
	}
	equal(t, len(contents(dir)), 1)
}

func TestOpeningAnUpToDateStoreWritesNothing(t *testing.T) {
	dir := closedStore(t)
	before := contents(dir)
	f := open(t, inDir(dir))
	equal(t, f.run("r").Epoch, 1)
	equal(t, must(os.Stat(filepath.Join(dir, "workflow.db-wal"))).Size(), 0)
	ok(t, f.store.Close())
	equal(t, contents(dir), before)
}

func TestCommitsAreSynced(t *testing.T) {
	for _, db := range open(t, inDir(t.TempDir())).store.dbs {
		var mode string
		var synchronous int
		ok(t, db.write(t.Context(), func(tx *tx) error {
			return get(tx, `SELECT * FROM pragma_journal_mode, pragma_synchronous`, nil, &mode, &synchronous)
		}))
		equal(t, fmt.Sprint(mode, synchronous), "wal2")
	}
}

func TestWhatIsNotOursIsRefusedUntouched(t *testing.T) {
	replace := func(text string) func(*testing.T, string) {
		return func(t *testing.T, path string) { ok(t, os.WriteFile(path, []byte(text), 0o600)) }
	}
	const newer = `UPDATE schema_versions SET version = 999`
	for kind, test := range map[string]struct {
		spoil func(t *testing.T, path string)
		want  string
	}{
		"newer":    {func(t *testing.T, path string) { execSQL(t, path, newer) }, "newer version"},
		"new role": {func(t *testing.T, path string) { execSQL(t, path, `INSERT INTO schema_versions VALUES ('x', 1)`) }, "newer version"},
		"newer, and crashed": {func(t *testing.T, path string) {
			db := must(sql.Open("sqlite", path))
			must(db.Exec(newer))
			main, log := must(os.ReadFile(path)), must(os.ReadFile(path+"-wal"))
			ok(t, db.Close())
			replace(string(main))(t, path)
			replace(string(log))(t, path+"-wal")
		}, "newer version"},
		"foreign": {func(t *testing.T, path string) {
			ok(t, os.Remove(path))
			execSQL(t, path, `CREATE TABLE photos (name)`)
		}, "another program's"},
		"text":      {replace(string(bytes.Repeat([]byte("notes\n"), 999))), "not a wf store"},
		"one byte":  {replace("\n"), "not a wf store"},
		"scribbled": {func(t *testing.T, path string) { scribble(t, path, 100) }, "damaged"},
		"cut short": {func(t *testing.T, path string) { ok(t, os.Truncate(path, 4096)) }, "damaged"},
	} {
		t.Run(kind, func(t *testing.T) {
			dir := closedStore(t)
			ok(t, os.Remove(filepath.Join(dir, "workflow.db")))
			path := filepath.Join(dir, "source_registry.db")
			test.spoil(t, path)
			before := contents(dir)
			is(t, errOf(Open(t.Context(), inDir(dir))), nil, path, test.want)
			equal(t, contents(dir), before)
		})
	}
}

// damageTable overwrites the first page of a table, which opening doesn't read.
func damageTable(t *testing.T, path, table string) {
	db := must(sql.Open("sqlite", path))
	var page int
	ok(t, db.QueryRow(`SELECT rootpage FROM sqlite_schema WHERE name = $1`, table).Scan(&page))
	ok(t, db.Close())
	data := must(os.ReadFile(path))
	copy(data[(page-1)*4096:], bytes.Repeat([]byte{0xab}, 4096))
	ok(t, os.WriteFile(path, data, 0o600))
}

func TestDamageFoundLaterNamesTheFile(t *testing.T) {
	dir := closedStore(t)
	damageTable(t, filepath.Join(dir, "workflow.db"), "runs")
	f := open(t, inDir(dir))
	is(t, errOf(f.Runs.Get(t.Context(), "r")), sqlite.ErrDamaged, "workflow.db")
	is(t, f.commit(record.Commit{Create: newRun("s", running())}), sqlite.ErrDamaged, "workflow.db")
	parent := t.TempDir()
	is(t, f.Backups.Backup(t.Context(), filepath.Join(parent, "a", "b")), sqlite.ErrDamaged, "workflow.db")
	equal(t, len(must(os.ReadDir(parent))), 0)
}

func TestADamagedCacheIsReplaced(t *testing.T) {
	for kind, spoil := range map[string]func(*testing.T, string){
		"found on opening": func(t *testing.T, path string) { scribble(t, path, 0) },
		"found later":      func(t *testing.T, path string) { damageTable(t, path, "catalog_cache") },
	} {
		t.Run(kind, func(t *testing.T) {
			ctx, dir := t.Context(), closedStore(t)
			spoil(t, filepath.Join(dir, "catalog_cache.db"))
			f := open(t, inDir(dir))
			ok(t, f.Backups.Backup(ctx, filepath.Join(t.TempDir(), "copy")))
			is(t, errOf(f.Cache.Get(ctx, "k")), record.ErrNotFound)
			ok(t, f.Cache.Put(ctx, "k", binary))
			ok(t, f.store.Close())
			ok(t, f.beside().Cache.Put(ctx, "k", binary))
			equal(t, must(f.beside().Cache.Get(ctx, "k")), binary)
		})
	}
}

func TestACacheFileThatTheUserNamedIsNeverDeleted(t *testing.T) {
	config, notes := inDir(t.TempDir()), filepath.Join(t.TempDir(), "notes.txt")
	ok(t, os.WriteFile(notes, binary, 0o600))
	config.Roles = map[string]Location{"catalog_cache": inFile(notes).Default}
	f := open(t, config)
	ok(t, f.Cache.Put(t.Context(), "k", nil))
	is(t, errOf(f.Cache.Get(t.Context(), "k")), record.ErrNotFound)
	equal(t, must(os.ReadFile(notes)), binary)
}
