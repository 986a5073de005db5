package logs

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"

	"github.com/wf/wf/core/record"
)

// Runs wraps the store's journal to log each state of a run once it is on
// disk: a failure as a warning, an interrupt as information, the rest for debugging.
func Runs(store record.Store, log *slog.Logger) record.Journal {
	return journal{Journal: store.Journal, runs: store.Runs, log: log}
}

type journal struct {
	record.Journal
	runs record.Runs
	log  *slog.Logger
}

func (j journal) Commit(ctx context.Context, c record.Commit) error {
	if err := j.Journal.Commit(ctx, c); err != nil {
		return err
	}
	switch {
	case c.Create != nil:
		j.report(ctx, *c.Create)
	case c.State != nil:
		j.report(ctx, record.Run{ID: c.Run, RunState: *c.State})
	}
	return nil
}

func (j journal) report(ctx context.Context, run record.Run) {
	level := slog.LevelDebug
	switch run.Status {
	case record.Failed:
		level = slog.LevelWarn
	case record.Interrupted:
		level = slog.LevelInfo
	}
	if !j.log.Enabled(ctx, level) {
		return
	}
	if run.Deployment == "" { // Only the commit that creates a run has these fields.
		stored, _ := j.runs.Get(ctx, run.ID) // The line is still useful without them.
		run.Deployment = stored.Deployment
		run.StartedBy = stored.StartedBy
	}
	attrs := []any{"run", run.ID, "deployment", run.Deployment, "started_by", run.StartedBy}
	if level > slog.LevelDebug {
		attrs = append(attrs, causeAttrs(run.Detail)...)
	}
	j.log.Log(ctx, level, "run "+string(run.Status), attrs...)
}

// causeAttrs returns log attributes that say why a run failed or was
// interrupted. A run's stored detail has the same members as its summary.
func causeAttrs(stored []byte) []any {
	var detail struct {
		Error      *struct{ Code, Message, Step string }
		Interrupts []struct{ Kind, Step string }
		More       int `json:"more_interrupts"`
	}
	if err := json.Unmarshal(stored, &detail); err != nil {
		return nil
	}
	if failure := detail.Error; failure != nil {
		return []any{"step", failure.Step, "code", failure.Code, "error", fmt.Sprintf("%.500s", failure.Message)}
	}
	if open := detail.Interrupts; len(open) > 0 {
		return []any{"step", open[0].Step, "kind", open[0].Kind, "open", len(open) + detail.More}
	}
	return nil
}
