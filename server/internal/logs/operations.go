package logs

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

// frequentWrites come with every run or edit, and their records already say who made them.
var frequentWrites = []string{"run.start", "cap.call", "draft.create", "draft.patch"}

// notableErrors are logged as information even for an operation that only
// reads, since whoever runs the server has to act on them.
var notableErrors = []string{diag.Forbidden, diag.Internal, diag.NeedsNewerWf}

// Operations wraps api to log who did what: as information for a change or a
// notable error, and for debugging otherwise.
func Operations(api core.Invoker, log *slog.Logger) core.Invoker {
	levels := map[string]slog.Level{}
	for _, op := range core.Operations() {
		level := slog.LevelInfo
		if op.ReadOnly || slices.Contains(frequentWrites, op.Name) {
			level = slog.LevelDebug
		}
		levels[op.Name] = level
	}
	return invoker{api: api, log: log, levels: levels}
}

type invoker struct {
	api core.Invoker
	log *slog.Logger
	// levels has every operation. A request for another name is not logged.
	levels map[string]slog.Level
}

func (i invoker) Invoke(ctx context.Context, operation string, params json.RawMessage) (json.RawMessage, error) {
	began := time.Now()
	reply, err := i.api.Invoke(ctx, operation, params)
	level, known := i.levels[operation]
	result := "ok"
	if err != nil {
		result = diag.AsError(err).Code
	}
	if slices.Contains(notableErrors, result) {
		level = slog.LevelInfo
	}
	if known && i.log.Enabled(ctx, level) {
		who := core.PrincipalOf(ctx)
		about := []any{"id", cmp.Or(subject(params), subject(reply))}
		if operation == "project.apply" {
			about = aboutApply(params, reply)
		}
		i.log.Log(ctx, level, operation, append(about,
			"by", who.Name,
			"role", who.Role.String(),
			"result", result,
			"ms", time.Since(began).Milliseconds())...)
	}
	return reply, err
}

// subject returns the id of what a request or a reply is about, or "".
func subject(object json.RawMessage) string {
	var about struct {
		ID, Deployment string
		Source         struct{ ID string }
	}
	_ = json.Unmarshal(object, &about) // A member of another type is left empty.
	return fmt.Sprintf("%.200s", cmp.Or(about.ID, about.Deployment, about.Source.ID))
}

// aboutApply returns the attributes of a project.apply. They tell a plan from an apply, and say whether anything has changed.
func aboutApply(params, reply json.RawMessage) []any {
	var request struct {
		Name, Environment string
		Confirm           bool
	}
	var outcome struct{ Applied bool }
	_ = json.Unmarshal(params, &request) // A member of another type is left empty.
	_ = json.Unmarshal(reply, &outcome)  // There is no reply beside an error.
	return []any{
		"id", fmt.Sprintf("%.200s", request.Name),
		"environment", fmt.Sprintf("%.200s", request.Environment),
		"plan", !request.Confirm,
		"applied", outcome.Applied,
	}
}
