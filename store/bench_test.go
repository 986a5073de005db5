package store

import (
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wf/wf/core/record"
)

// floor is bare group commit: one goroutine appends all the rows that wait to a
// table, in one synced transaction. Without a key they could never be read by run.
func floor(b *testing.B, key string) (run func(id int64, data []byte) error) {
	db := must(sql.Open("sqlite", filepath.Join(b.TempDir(), "floor.db")+"?_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)"))
	db.SetMaxOpenConns(1)
	must(db.Exec(`CREATE TABLE journal (run INTEGER, seq INTEGER, data BLOB` + key + `)`))
	begin, insert, end := must(db.Prepare(`BEGIN IMMEDIATE`)), must(db.Prepare(`INSERT INTO journal VALUES (?, ?, ?)`)), must(db.Prepare(`COMMIT`))
	type write struct {
		row  args
		done chan error
	}
	queue, stopped := make(chan write, 1024), make(chan error)
	go func() {
		for first := range queue {
			group := []write{first}
			must(begin.Exec())
			for i := 0; i < len(group); i++ {
				must(insert.Exec(group[i].row...))
				for len(queue) > 0 {
					group = append(group, <-queue)
				}
			}
			_, err := end.Exec()
			for _, w := range group {
				w.done <- err
			}
		}
		stopped <- db.Close()
	}()
	b.Cleanup(func() {
		close(queue)
		ok(b, <-stopped)
	})
	return func(id int64, data []byte) (err error) {
		done := make(chan error, 1)
		for seq := 0; seq < 11 && err == nil; seq++ {
			queue <- write{args{id, seq, data}, done}
			err = <-done
		}
		return err
	}
}

// rate gives the calls per second of some callers, over a short round.
func rate(b *testing.B, callers int, call func() error) float64 {
	var calls atomic.Int64
	start := time.Now()
	ok(b, errors.Join(together(callers, func(int) (err error) {
		for ; err == nil && time.Since(start) < 300*time.Millisecond; calls.Add(1) {
			err = call()
		}
		return err
	})...))
	return float64(calls.Load()) / time.Since(start).Seconds()
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// BenchmarkTenSteps alternates rounds of ten-step runs with rounds of eleven
// bare commits, and reports medians. Run it with -benchtime 15x.
func BenchmarkTenSteps(b *testing.B) {
	for _, callers := range []int{1, 64} {
		b.Run(fmt.Sprint("callers=", callers), func(b *testing.B) {
			f, data := seeded(b, inDir(b.TempDir())), make([]byte, 300)
			keyed, keyless := floor(b, ", PRIMARY KEY (run, seq)"), floor(b, "")
			var next atomic.Int64
			var ours, ofKeyed, ofKeyless []float64
			for b.Loop() {
				runs := rate(b, callers, func() error { return f.tenSteps(fmt.Sprintf("run_%026d", next.Add(1)), data) })
				ours = append(ours, runs)
				ofKeyed = append(ofKeyed, runs/rate(b, callers, func() error { return keyed(next.Add(1), data) }))
				ofKeyless = append(ofKeyless, runs/rate(b, callers, func() error { return keyless(next.Add(1), data) }))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ours), "runs/s")
			b.ReportMetric(median(ofKeyed), "of-floor")
			b.ReportMetric(median(ofKeyless), "of-keyless-floor")
		})
	}
}

func BenchmarkOpen(b *testing.B) {
	config := inDir(b.TempDir())
	ok(b, seeded(b, config).store.Close())
	for b.Loop() {
		ok(b, must(Open(b.Context(), config)).Close())
	}
}

// filled opens a store with n runs: one in ten sleeps, and the others have ended.
func filled(b *testing.B, n int) *fixture {
	f := seeded(b, inDir(b.TempDir()))
	ok(b, f.store.dbs[roleWorkflow].write(b.Context(), func(tx *tx) (err error) {
		for i := 0; i < n && err == nil; i++ {
			run := newRun(name(i), parked(record.Completed))
			if run.Deployment = name(i % 7); i%10 == 0 {
				run.RunState = waking(record.Waiting, noon.Add(time.Hour))
			}
			err = applyCommit(tx, &record.Commit{Create: run, Run: run.ID, Entries: entry(0)}, nil, nil)
		}
		return err
	}))
	return f
}

// BenchmarkGrowth reports each cost with 1,000,000 runs as a multiple of that with 10,000.
func BenchmarkGrowth(b *testing.B) {
	ctx, page, small, large := b.Context(), record.Page{Limit: 50}, filled(b, 10_000), filled(b, 1_000_000)
	var next atomic.Int64
	for operation, call := range map[string]func(*fixture) error{
		"run":        func(f *fixture) error { return f.tenSteps(fmt.Sprintf("s%09d", next.Add(1)), binary) },
		"list":       func(f *fixture) error { return errOf(f.Runs.List(ctx, record.RunFilter{}, page)) },
		"deployment": func(f *fixture) error { return errOf(f.Runs.List(ctx, record.RunFilter{Deployment: name(3)}, page)) },
		"digests":    func(f *fixture) error { return errOf(f.Digests.List(ctx, name(3), page)) },
		"count":      func(f *fixture) error { return errOf(f.Runs.Count(ctx)) },
		"poll": func(f *fixture) error {
			return errors.Join(errOf(f.Owners.ReleaseOrphans(ctx)), errOf(f.Owners.ClaimDue(ctx, noon, 9)),
				errOf(f.Owners.NextDue(ctx)), errOf(f.Requests.Pending(ctx)))
		},
	} {
		b.Run(operation, func(b *testing.B) {
			var ratios []float64
			for b.Loop() {
				ratios = append(ratios, rate(b, 1, func() error { return call(small) })/rate(b, 1, func() error { return call(large) }))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ratios), "times")
		})
	}
}
