package store

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/wf/wf/core/record"
)

func TestABackupUnderLoadRestoresWhole(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx, dir := t.Context(), filepath.Join(t.TempDir(), "new", "backup")
		source := record.StoredSource{ID: "s", Spec: binary, Enabled: true}
		ok(t, f.Registry.Add(ctx, source))
		ok(t, f.Cache.Put(ctx, "k", binary))
		f.create("owned", running())
		var started, finished atomic.Int64
		var stop atomic.Bool
		for _, err := range together(8, func(int) (err error) {
			for err == nil && !stop.Load() {
				if err = f.tenSteps(name(int(started.Add(1))), binary); finished.Add(1) == 50 {
					defer stop.Store(true)
					return errors.Join(err, f.Backups.Backup(ctx, dir))
				}
			}
			return err
		}) {
			ok(t, err)
		}
		is(t, f.Backups.Backup(ctx, dir), record.ErrConflict)
		is(t, f.Backups.Backup(ctx, t.TempDir()), record.ErrConflict)
		equal(t, slices.Sorted(maps.Keys(contents(dir))), []string{"auth.db", "catalog_cache.db", "source_registry.db", "workflow.db"})

		restored, counts := open(t, inDir(dir)), map[record.Status]int{}
		for _, run := range must(restored.Runs.List(ctx, record.RunFilter{}, record.Page{})) {
			counts[run.Status]++
			entries := restored.entries(run.ID, 0)
			equal(t, entries, f.entries(run.ID, 0)[:run.TraceCount+1])
			equal(t, run.Status == record.Completed, len(entries) == 11)
		}
		equal(t, counts[record.Completed] >= 50, true)
		equal(t, must(restored.Runs.Count(ctx)), counts)
		equal(t, must(restored.Owners.ReleaseOrphans(ctx)), counts[record.Running])
		equal(t, restored.run("owned").Owned, false)
		equal(t, must(restored.Registry.List(ctx)), []record.StoredSource{source})
		equal(t, must(restored.Cache.Get(ctx, "k")), binary)
		ok(t, restored.tenSteps("new", binary))
	})
}
