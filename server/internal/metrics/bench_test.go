package metrics_test

import (
	"context"
	"io"
	"log/slog"
	"testing"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/server/internal/logs"
	"github.com/wf/wf/server/internal/metrics"
)

type freeJournal struct{ record.Journal }

func (freeJournal) Commit(context.Context, record.Commit) error { return nil }

// BenchmarkStep is all that metrics and the default log add to one call and its commit.
func BenchmarkStep(b *testing.B) {
	m := metrics.New()
	journal := logs.Runs(record.Store{Journal: m.Journal(freeJournal{})}, slog.New(slog.NewTextHandler(io.Discard, nil)))
	commit := record.Commit{Run: "r", State: &record.RunState{Status: record.Completed}}
	b.ReportAllocs()
	for b.Loop() {
		m.Call("source", func() capability.Result { return capability.Result{} })
		if err := journal.Commit(b.Context(), commit); err != nil {
			b.Fatal(err)
		}
	}
}
