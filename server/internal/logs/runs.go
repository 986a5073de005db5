package logs

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"

	"github.com/wf/wf/core/record"
)

// Runs returns the store's journal, which now logs each state of a run once it is on
// disk: a failure as a warning, an interrupt as information, the rest for debugging.
func Runs(store record.Store, log *slog.Logger) record.Journal {
	return journal{store.Journal, store.Runs, log}
}

type journal struct {
	record.Journal
	runs record.Runs
	log  *slog.Logger
}

func (j journal) Commit(ctx context.Context, c record.Commit) error {
	err := j.Journal.Commit(ctx, c)
	switch {
	case err != nil:
	case c.Create != nil:
		j.report(ctx, *c.Create)
	case c.State != nil:
		j.report(ctx, record.Run{ID: c.Run, RunState: *c.State})
	}
	return err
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
	if run.Deployment == "" {
		stored, _ := j.runs.Get(ctx, run.ID) // The line is of use without these.
		run.Deployment, run.StartedBy = stored.Deployment, stored.StartedBy
	}
	attrs := []any{"run", run.ID, "deployment", run.Deployment, "started_by", run.StartedBy}
	if level > slog.LevelDebug {
		attrs = append(attrs, cause(run.Detail)...)
	}
	j.log.Log(ctx, level, "run "+string(run.Status), attrs...)
}

// cause reads a run's detail, which has these members as its summary does.
func cause(detail []byte) []any {
	var d struct {
		Error      *struct{ Code, Message, Step string }
		Interrupts []struct{ Kind, Step string }
	}
	switch err := json.Unmarshal(detail, &d); {
	case err == nil && d.Error != nil:
		return []any{"step", d.Error.Step, "code", d.Error.Code, "error", fmt.Sprintf("%.500s", d.Error.Message)}
	case err == nil && len(d.Interrupts) > 0:
		return []any{"step", d.Interrupts[0].Step, "kind", d.Interrupts[0].Kind, "open", len(d.Interrupts)}
	}
	return nil
}
