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

// frequent are the writes that come with every run or edit, whose records say who made them.
var frequent = []string{"run.start", "cap.call", "draft.create", "draft.patch"}

// Operations returns api, which now logs who did what: as information for a
// change or a refusal, and for debugging otherwise.
func Operations(api core.Invoker, log *slog.Logger) core.Invoker {
	levels := map[string]slog.Level{}
	for _, op := range core.Operations() {
		if levels[op.Name] = slog.LevelInfo; op.ReadOnly || slices.Contains(frequent, op.Name) {
			levels[op.Name] = slog.LevelDebug
		}
	}
	return invoker{api, log, levels}
}

type invoker struct {
	api    core.Invoker
	log    *slog.Logger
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
	if result == diag.Forbidden || result == diag.Internal {
		level = slog.LevelInfo
	}
	if known && i.log.Enabled(ctx, level) {
		who := core.PrincipalOf(ctx)
		i.log.Log(ctx, level, operation, "id", cmp.Or(subject(params), subject(reply)), "by", who.Name, "role", who.Role.String(),
			"result", result, "ms", time.Since(began).Milliseconds())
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
