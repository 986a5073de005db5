// Package mocks reads the results that stand in for a workflow's calls and
// interrupts in a test, and holds them to the real schemas.
package mocks

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// Set is the mocks of one test, and the results of the run that it replays.
type Set struct {
	// Program is the workflow, with each mocked subworkflow turned into a call.
	Program *check.Program

	given    map[string]*series
	replayed map[string]*series
}

// series gives its results in turn, and then the last one again.
type series struct {
	results []*replay.Mock
	// use is the capability that gave replayed results.
	use string
}

func (s *series) next() *replay.Mock {
	result := s.results[0]
	if len(s.results) > 1 {
		s.results = s.results[1:]
	}
	return result
}

var mockSchema, _ = schema.Parse([]byte(`{"type": "object", "additionalProperties": false, "properties": {
	"output": {}, "outcome": {"type": "string"},
	"error": {"type": ["string", "object"], "additionalProperties": false,
		"properties": {"code": {"type": "string"}, "message": {"type": "string"}, "data": {}}}}}`))

// lastStep finds the step's id at the end of an address such as each[3].fetch#2.
var lastStep = regexp.MustCompile(`([^.#]+)(#\d+)?$`)

// Read takes mocks by a step's id or address. Its error is a *diag.Error.
func Read(program *check.Program, given map[string]any) (*Set, error) {
	own := *program
	own.Contracts, own.Children = maps.Clone(program.Contracts), maps.Clone(program.Children)
	set := &Set{Program: &own, given: map[string]*series{}, replayed: map[string]*series{}}
	var issues []schema.Issue
	for _, key := range value.Keys(given) {
		for _, issue := range set.read(key, given[key]) {
			issue.Path = value.Key("", key) + issue.Path
			issues = append(issues, issue)
		}
	}
	if len(issues) > 0 {
		return nil, schema.Refusal("the mocks don't fit the workflow", "/mocks", issues)
	}
	return set, nil
}

func (set *Set) read(key string, given any) []schema.Issue {
	id := key
	if match := lastStep.FindStringSubmatch(key); match != nil {
		id = match[1]
	}
	program, step := find(set.Program, id, map[*check.Program]bool{})
	if step == nil {
		return []schema.Issue{{Code: diag.UnknownStep, Message: fmt.Sprintf("there is no step %q%s", id, diag.Hint(id, value.Keys(set.Program.ByID)))}}
	}
	if child := program.Children[step]; child != nil && program == set.Program && key == id {
		delete(program.Children, step)
		// The check has held the input to the subworkflow's schema, whose defaults no call would fill in.
		program.Contracts[step] = &check.Contract{
			Ref: workflow.Ref{Source: "workflow", Name: child.Name}, Outcomes: []string{workflow.OK},
			Input: schema.Any, Output: contracts.OutputSchema(child),
		}
	}
	if step.Kind != workflow.Interrupt && (program.Contracts[step] == nil || program.Children[step] != nil) {
		return []schema.Issue{{Code: diag.InvalidValue, Message: "only a call, an interrupt or, by its id, a subworkflow of the draft takes a mock"}}
	}
	list, isList := given.([]any)
	if !isList || len(list) == 0 {
		list, isList = []any{given}, false
	}
	set.given[key] = &series{}
	var issues []schema.Issue
	for i, v := range list {
		mock, found := readOne(program, step, v)
		set.given[key].results = append(set.given[key].results, mock)
		for _, issue := range found {
			if isList {
				issue.Path = value.Index("", i) + issue.Path
			}
			issues = append(issues, issue)
		}
	}
	return issues
}

func find(program *check.Program, id string, seen map[*check.Program]bool) (*check.Program, *workflow.Step) {
	if step := program.ByID[id]; step != nil {
		return program, step
	}
	for _, step := range program.Steps {
		if child := program.Children[step]; child != nil && !seen[child] {
			seen[child] = true
			if owner, found := find(child, id, seen); found != nil {
				return owner, found
			}
		}
	}
	return nil, nil
}

func readOne(program *check.Program, step *workflow.Step, given any) (*replay.Mock, []schema.Issue) {
	if issues := mockSchema.Validate(given); len(issues) > 0 {
		return nil, issues
	}
	fields, own := given.(map[string]any), program.Outcomes(step)
	mock := &replay.Mock{Output: fields["output"]}
	if mock.Outcome, _ = fields["outcome"].(string); fields["error"] != nil {
		mock.Outcome = cmp.Or(mock.Outcome, workflow.Error)
	}
	failures := []string{workflow.Error, workflow.InDoubt}
	if step.Kind == workflow.Interrupt {
		if failures = nil; step.Timeout != nil {
			failures = []string{workflow.TimedOut}
		}
	}
	switch mock.Outcome = cmp.Or(mock.Outcome, own[0]); {
	case slices.Contains(failures, mock.Outcome):
		mock.Error = failureOf(fields["error"])
		return mock, nil
	case !slices.Contains(own, mock.Outcome) || fields["error"] != nil:
		message := fmt.Sprintf("the step's outcomes are %s, and an error goes only with the ones that fail", strings.Join(slices.Concat(own, failures), ", "))
		return nil, []schema.Issue{{Path: "/outcome", Code: diag.UnknownOutcome, Message: message}}
	}
	if _, has := fields["output"]; !has {
		mock.Output = map[string]any{}
	}
	return mock, checkOutput(program, step, mock.Output)
}

func checkOutput(program *check.Program, step *workflow.Step, output any) (issues []schema.Issue) {
	if step.Kind == workflow.Interrupt {
		issues = step.ResumeSchema.Validate(step.ResumeSchema.Type.WithDefaults(output))
	} else if issues = program.Contracts[step].Output.Validate(output); len(issues) == 0 && step.OutputSchema != nil {
		issues = step.OutputSchema.Validate(output)
	}
	for i := range issues {
		issues[i].Path = "/output" + issues[i].Path
	}
	return issues
}

func failureOf(given any) *journal.Failure {
	fields, _ := given.(map[string]any)
	text, _ := given.(string)
	code, _ := fields["code"].(string)
	message, _ := fields["message"].(string)
	failure := &journal.Failure{Code: cmp.Or(code, capability.CallFailed), Message: cmp.Or(message, text, "a mocked failure")}
	if fields["data"] != nil {
		failure.Data = value.Encode(fields["data"])
	}
	return failure
}

// Replay adds one attempt of an earlier run. One that a crash or a cancel cut short is no result.
func (set *Set) Replay(t replay.Traced) {
	if t.Error != nil && (t.Error.Code == journal.CodeCancelled || t.Error.Code == journal.CodeCrashed || t.Error.Code == journal.CodeInvalidInput) {
		return
	}
	mock := &replay.Mock{Outcome: t.Outcome, Error: t.Error}
	mock.Output, _ = value.Decode(t.Output)
	if t.Caused && t.Event.Error == nil && t.Event.Kind == journal.Returned {
		mock.Outcome, mock.Error = t.Event.Outcome, nil // The call succeeded, whatever its step's "set" then did.
	} else if t.Error != nil && t.Error.Code == journal.CodeExpression {
		return
	}
	earlier := set.replayed[t.Step]
	if earlier == nil || earlier.results[len(earlier.results)-1].Outcome == workflow.InDoubt {
		earlier = &series{use: t.Use}
	}
	earlier.results, set.replayed[t.Step] = append(earlier.results, mock), earlier
}

// Next is an replay.Mocker. A mock for the address goes before one for the id, and both before the replay.
func (set *Set) Next(address string, step *workflow.Step, use *check.Contract) *replay.Mock {
	if given := cmp.Or(set.given[address], set.given[step.ID]); given != nil {
		return given.next()
	}
	replayed := set.replayed[address]
	if replayed == nil || use == nil && replayed.use != "" || use != nil && !strings.HasSuffix(replayed.use, "."+use.Name) {
		return nil
	}
	return replayed.next()
}
