package mocks

import (
	"fmt"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

var runSchema, _ = schema.Parse([]byte(`{"type": "object", "additionalProperties": false, "properties": {
	"id": {"type": "string"}, "started_at": {"type": "string"}, "scheduled_at": {"type": "string"}}}`))

// Run is what the expressions of a test read as "run". A zero field keeps its default.
type Run struct {
	ID          string
	StartedAt   journal.Time
	ScheduledAt journal.Time
}

// ReadRun takes a test's "run", which may be absent. Its error is a *diag.Error.
func ReadRun(data []byte) (Run, error) {
	if len(data) == 0 {
		return Run{}, nil
	}
	given, _ := value.Decode(data) // The parameters have been checked.
	issues := runSchema.Validate(given)
	fields, _ := given.(map[string]any)
	timeAt := func(key string) journal.Time {
		text, isGiven := fields[key].(string)
		if !isGiven {
			return 0
		}
		parsed, err := time.Parse(time.RFC3339, text)
		if err != nil {
			message := fmt.Sprintf("%.60q is not a time such as 2027-01-31T09:00:00Z", text)
			issues = append(issues, schema.Issue{Path: "/" + key, Code: diag.InvalidValue, Message: message})
		}
		return journal.TimeOf(parsed)
	}
	id, _ := fields["id"].(string)
	run := Run{ID: id, StartedAt: timeAt("started_at"), ScheduledAt: timeAt("scheduled_at")}
	if len(issues) > 0 {
		return Run{}, schema.Refusal(`"run" is not valid`, "/run", issues)
	}
	return run, nil
}

// Encode returns what ReadRun takes.
func (r Run) Encode() []byte {
	fields := map[string]any{"id": r.ID, "started_at": r.StartedAt.Time().Format(time.RFC3339Nano)}
	if r.ScheduledAt != 0 {
		fields["scheduled_at"] = r.ScheduledAt.Time().Format(time.RFC3339Nano)
	}
	return value.Encode(fields)
}

// EncodeState returns a test's "state" for a run that began with those values, or nil if the workflow reads none of them.
func EncodeState(program *check.Program, values map[string]any) []byte {
	own := map[string]any{}
	for key := range machine.PersistedVariables(program) {
		if v, isStored := values[key]; isStored {
			own[key] = v
		}
	}
	if len(own) == 0 {
		return nil
	}
	return value.Encode(own)
}

// CheckState holds a test's "state" to the properties that the workflow persists. Its error is a *diag.Error.
func CheckState(program *check.Program, data []byte) error {
	given, _ := journal.DecodeState(data) // The parameters have been checked.
	variables := machine.PersistedVariables(program)
	var issues []schema.Issue
	for _, key := range value.Keys(given) {
		if declared := variables[key]; declared != nil {
			issues = append(issues, under(value.Key("", key), declared.Type.Check(given[key]))...)
			continue
		}
		message := fmt.Sprintf("the workflow persists no state property %q%s", key, diag.Hint(key, value.Keys(variables)))
		issues = append(issues, schema.Issue{Path: value.Key("", key), Code: diag.InvalidValue, Message: message})
	}
	if len(issues) > 0 {
		return schema.Refusal("the state doesn't fit the workflow", "/state", issues)
	}
	return nil
}
