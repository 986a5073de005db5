package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/pgtest"
)

// Files in these tests expire at noon, unless something holds them.
var beforeExpiry, afterExpiry = noon.Add(-time.Hour), noon.Add(time.Hour)

func randomBytes(size int) []byte {
	return must(io.ReadAll(io.LimitReader(rand.NewChaCha8([32]byte{}), int64(size))))
}

func (f *fixture) tryPut(content io.Reader) (capability.File, error) {
	file := capability.File{Kind: "file", ID: record.NewFileID(), Name: "é.bin", ContentType: "a/b"}
	return f.Files.Put(f.t.Context(), file, content, noon)
}

func (f *fixture) put(content []byte) string {
	return must(f.tryPut(bytes.NewReader(content))).ID
}

func (f *fixture) wantContent(id string, want []byte) {
	f.t.Helper()
	_, content, err := f.Files.Open(f.t.Context(), id)
	ok(f.t, err)
	defer content.Close()
	equal(f.t, bytes.Equal(must(io.ReadAll(content)), want), true)
}

// wantFiles deletes what has expired by then, and expects rows and bytes of exactly those files.
func (f *fixture) wantFiles(now time.Time, want ...string) {
	f.t.Helper()
	ctx := f.t.Context()
	ok(f.t, f.Files.DeleteExpired(ctx, now))
	slices.Sort(want)
	equal(f.t, must(list(f.store.files.db.read(ctx), `SELECT id FROM files ORDER BY id`, nil, column[string])), want)
	var withBytes []string
	switch blobs := f.store.files.blobs.(type) {
	case chunkBlobs:
		withBytes = must(list(blobs.db.read(ctx), `SELECT DISTINCT file FROM files_chunks ORDER BY file`, nil, column[string]))
	case directoryBlobs:
		for _, entry := range must(os.ReadDir(string(blobs))) {
			withBytes = append(withBytes, entry.Name())
		}
	}
	equal(f.t, withBytes, want)
}

func mention(id string) []byte { return fmt.Appendf(nil, `{"file_name": "file_", "id": %q}`, id) }

// holding returns the commit of a run that has the file as its input, and has ended.
func holding(file, id string) record.Commit {
	run := newRun(id, parked(record.Completed))
	run.InputFiles = []string{file}
	return record.Commit{Create: run, Entries: []record.Entry{{Data: mention(file)}}}
}

func (f *fixture) setState(state []byte, row *record.StateRow) {
	f.t.Helper()
	ok(f.t, f.States.Write(f.t.Context(), "d", func([]byte) ([]byte, error) { return state, nil }, row))
}

func TestAFileIsReadBackFromAnyOffsetByAnyProcess(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		other := f.beside()
		for _, size := range []int{0, 1, chunkBytes, 2*chunkBytes + 7} {
			data := randomBytes(size)
			put := must(f.tryPut(iotest.HalfReader(bytes.NewReader(data))))
			equal(t, put.Size, int64(size))
			equal(t, put.SHA256, fmt.Sprintf("%x", sha256.Sum256(data)))
			other.wantContent(put.ID, data)

			file, content, err := other.Files.Open(t.Context(), put.ID)
			ok(t, err)
			equal(t, file, put)
			tail := make([]byte, 21)
			offset := max(0, size-20)
			n, err := content.ReadAt(tail, int64(offset))
			is(t, err, io.EOF)
			equal(t, tail[:n], data[offset:])
			ok(t, content.Close())
		}
		for _, id := range []string{record.NewFileID(), "", "../workflow.db", "a\x00\xff"} {
			_, _, err := f.Files.Open(t.Context(), id)
			is(t, err, record.ErrNotFound)
		}
	})
}

func TestAPutThatFailsLeavesNothing(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		cut := io.MultiReader(bytes.NewReader(randomBytes(10*chunkBytes)), iotest.ErrReader(io.ErrUnexpectedEOF))
		is(t, errOf(f.tryPut(cut)), io.ErrUnexpectedEOF)
		f.wantFiles(beforeExpiry)
	})
}

func TestAFileLastsWhileAnyRecordHoldsIt(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		inRuns, inState, inChain := f.put(binary), f.put(binary), f.put(binary)
		inTrigger, inArtifact, unused := f.put(binary), f.put(binary), f.put(binary)
		ok(t, f.commit(holding(inRuns, "first")))
		f.create("second", running())
		ok(t, f.commit(record.Commit{
			Run: "second", Epoch: 1, Entries: []record.Entry{{Seq: 1, Data: mention(inRuns)}}, State: new(parked(record.Failed)),
		}))
		ok(t, f.Deployments.Put(ctx, record.Deployment{ID: "d", Artifact: report}))
		f.setState(binary, &record.StateRow{Chain: "a", Data: mention(inChain)})
		ok(t, f.commit(readerOf("a", "reader")))
		f.setState(mention(inState), nil)
		ok(t, f.Triggers.Put(ctx, record.Trigger{ID: "t", Deployment: "d", Input: mention(inTrigger)}))
		template := record.ArtifactRef{ID: "template"}
		must(f.Artifacts.Save(ctx, record.Artifact{ArtifactRef: template, Workflow: mention(inArtifact)}))
		f.wantFiles(beforeExpiry, inRuns, inState, inChain, inTrigger, inArtifact, unused)
		f.wantFiles(afterExpiry, inRuns, inState, inChain, inTrigger, inArtifact)

		ok(t, f.Artifacts.Delete(ctx, template, false))
		ok(t, f.Sweeper.Delete(ctx, "first"))
		f.wantFiles(beforeExpiry, inRuns, inState, inChain, inTrigger)
		ok(t, f.Sweeper.Delete(ctx, "reader"))
		f.wantFiles(beforeExpiry, inRuns, inState, inTrigger)
		f.setState(mention(inTrigger), nil)
		ok(t, f.Triggers.Delete(ctx, "t"))
		f.wantFiles(beforeExpiry, inRuns, inTrigger)
		ok(t, f.Deployments.Delete(ctx, "d"))
		f.wantFiles(beforeExpiry, inRuns)
		equal(t, must(f.Sweeper.DeleteEnded(ctx, afterExpiry, 10)), 1)
		f.wantFiles(beforeExpiry)
	})
}

func TestARunThatStartsWhileItsFileIsFreedKeepsItOrIsRefused(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		other := f.beside()
		var kept []string
		for i := range 20 {
			file := f.put(binary)
			ok(t, f.commit(holding(file, "old")))
			ok(t, f.Sweeper.Delete(ctx, "old"))
			errs := together(2, func(racer int) error {
				if racer == 0 {
					return other.Files.DeleteExpired(ctx, beforeExpiry)
				}
				return f.commit(holding(file, name(i)))
			})
			ok(t, errs[0])
			if _, isRefused := errors.AsType[*record.MissingFileError](errs[1]); !isRefused {
				ok(t, errs[1])
				f.wantContent(file, binary)
				kept = append(kept, file)
			}
		}
		f.wantFiles(afterExpiry, kept...)

		rerun := holding(f.put(binary), "rerun")
		rerun.Create.RerunOf = "old"
		is(t, f.commit(rerun), record.ErrNotFound, `run "old"`)
	})
}

// hookedBlobs calls beforeOpen whenever a file's bytes are about to be read.
type hookedBlobs struct {
	blobs
	beforeOpen func()
}

func (h hookedBlobs) open(ctx context.Context, id string, size int64) (capability.FileContent, error) {
	h.beforeOpen()
	return h.blobs.open(ctx, id, size)
}

func TestABackupHasTheFilesOfItsRunsWhileOthersAreFreed(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		large := randomBytes(chunkBytes + 1)
		lasting := f.put(large)
		ok(t, f.commit(holding(lasting, "lasting")))
		// This run comes before the first snapshot, and goes before its file has been copied.
		events := []func(){
			func() { ok(t, f.commit(holding(f.put(binary), "brief"))) },
			func() { ok(t, errors.Join(f.Sweeper.Delete(ctx, "brief"), f.Files.DeleteExpired(ctx, beforeExpiry))) },
		}
		f.store.files.blobs = hookedBlobs{f.store.files.blobs, func() {
			events[0]()
			events = events[1:]
		}}
		dir := filepath.Join(t.TempDir(), "backup")
		ok(t, f.Backups.Backup(ctx, dir))
		equal(t, len(events), 0)

		restored := open(t, inDir(dir))
		equal(t, ids(restored.Runs.List(ctx, record.RunFilter{}, record.Page{})), []string{"lasting"})
		restored.wantFiles(afterExpiry, lasting)
		restored.wantContent(lasting, large)
		ok(t, restored.store.Close())

		url := pgtest.URL(t)
		equal(t, must(Copy(ctx, inDir(dir), url)).Rows["files"], 1)
		copied := open(t, onServer(url))
		copied.wantContent(lasting, large)
		ok(t, copied.Sweeper.Delete(ctx, "lasting"))
		copied.wantFiles(beforeExpiry)
	})
}

func TestAFileThatWasDamagedOnDiskIsNamedAndStopsNoBackup(t *testing.T) {
	f := seeded(t, inDir(t.TempDir()))
	damaged, whole := f.put(binary), f.put(binary)
	ok(t, os.Truncate(filepath.Join(f.dir(), "files", damaged), 3))
	_, _, err := f.Files.Open(t.Context(), damaged)
	is(t, err, nil, damaged, "missing or incomplete")

	dir := filepath.Join(t.TempDir(), "backup")
	ok(t, f.Backups.Backup(t.Context(), dir))
	open(t, inDir(dir)).wantContent(whole, binary)
}

func TestFilesAreWhereTheRunsAreUnlessTheyHaveAPlaceOfTheirOwn(t *testing.T) {
	root := t.TempDir()
	config := inDir(filepath.Join(root, "default"))
	config.Roles = map[string]Location{roleWorkflow: {Kind: kindSQLite, URL: filepath.Join(root, "runs.db")}}
	ok(t, errOf(os.Stat(filepath.Join(root, "runs.db-files", open(t, config).put(binary)))))

	config.Roles[roleFiles] = Location{Kind: kindFilesystem, Root: filepath.Join(root, "large")}
	ok(t, errOf(os.Stat(filepath.Join(root, "large", "files", open(t, config).put(binary)))))

	config.Roles[roleFiles] = Location{Kind: kindPostgres, URL: pgtest.URL(t)}
	f := open(t, config)
	f.wantContent(must(f.tryPut(strings.NewReader("in chunks"))).ID, []byte("in chunks"))
	equal(t, len(must(os.ReadDir(filepath.Join(root, "large", "files")))), 1)
}
