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
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/internal/duration"
)

var mockSchema, _ = schema.Parse([]byte(`{"type": "object", "additionalProperties": false, "properties": {
	"output": {}, "outcome": {"type": "string"}, "after": {"type": "string"},
	"error": {"type": ["string", "object"], "additionalProperties": false,
		"properties": {"code": {"type": "string"}, "message": {"type": "string"}, "data": {}}}}}`))

// lastStep finds the step's id at the end of an address such as each[3].fetch#2 or list.page[1].
var lastStep = regexp.MustCompile(`([^.#]+)(#\d+)?(\.page\[\d+\])?$`)

// lastUndo finds the id of the step whose undo an address is, such as each[3].charge#2.undo.
var lastUndo = regexp.MustCompile(`([^.#]+)(#\d+)?\.undo(\.page\[\d+\])?$`)

// Read takes mocks by a step's id or address. It doesn't modify the program. Its error is a *diag.Error.
func Read(program *check.Program, data []byte) (*Set, error) {
	decoded, _ := value.Decode(data) // It is absent, or an object: the parameters have been checked.
	given, _ := decoded.(map[string]any)
	own := *program
	own.Contracts = maps.Clone(program.Contracts)
	own.Children = maps.Clone(program.Children)
	set := &Set{Program: &own, given: map[string]*series{}, replayed: map[string]*series{}}
	var issues []schema.Issue
	for _, key := range value.Keys(given) {
		found := set.read(key, given[key])
		issues = append(issues, under(value.Key("", key), found)...)
	}
	if len(issues) > 0 {
		return nil, schema.Refusal("the mocks don't fit the workflow", "/mocks", issues)
	}
	return set, nil
}

// under puts a prefix before the issues' paths.
func under(prefix string, issues []schema.Issue) []schema.Issue {
	for i := range issues {
		issues[i].Path = prefix + issues[i].Path
	}
	return issues
}

// mockReader reads one mock, and holds it to what is known of its step.
type mockReader func(given any) (*replay.Mock, []schema.Issue)

func readerOf(program *check.Program, step *workflow.Step) mockReader {
	return func(given any) (*replay.Mock, []schema.Issue) { return readMock(program, step, given) }
}

// never is the "after" of a result that doesn't come.
const never = "never"

// withDelay returns a reader that also takes a mock's "after".
func withDelay(read mockReader) mockReader {
	return func(given any) (*replay.Mock, []schema.Issue) {
		fields, _ := given.(map[string]any)
		text, isDelayed := fields["after"].(string)
		if !isDelayed {
			return read(given)
		}
		if text == never && len(fields) == 1 {
			return &replay.Mock{After: replay.Never}, nil
		}
		after, err := duration.Parse(text)
		if err != nil || after < 0 {
			const message = `"after" is a length of time, such as "30s" or "2d", or else "never" in a mock that has no other key`
			return nil, []schema.Issue{{Path: "/after", Code: diag.InvalidValue, Message: message}}
		}
		mock, issues := read(given)
		if mock != nil {
			mock.After = after
		}
		return mock, issues
	}
}

// read takes what is given under one key: a mock, or a list of them.
func (set *Set) read(key string, given any) []schema.Issue {
	read, issues := set.readerFor(key)
	if read == nil {
		return issues
	}
	read = withDelay(read)
	list, _ := given.([]any)
	if len(list) == 0 {
		mock, issues := read(given)
		set.given[key] = &series{results: []*replay.Mock{mock}}
		return issues
	}
	mocks := &series{}
	for i, item := range list {
		mock, found := read(item)
		mocks.results = append(mocks.results, mock)
		issues = append(issues, under(value.Index("", i), found)...)
	}
	set.given[key] = mocks
	return issues
}

// readerFor returns nil, and why, if the key names nothing that takes a mock.
func (set *Set) readerFor(key string) (mockReader, []schema.Issue) {
	if read := readerOfPart(set.Program, key); read != nil {
		return read, nil
	}
	id := set.stepIDOf(key)
	program, step := findStep(programAt(set.Program, key), id, map[*check.Program]bool{})
	if step == nil {
		return nil, []schema.Issue{{Code: diag.UnknownStep, Message: set.whyUnknown(key, id)}}
	}
	// Only the draft's own program is a copy that may be changed.
	if mayChange := key == id && program == set.Program; mayChange && program.Children[step] != nil {
		turnIntoCall(program, step)
	} else if mayChange && step.Kind == workflow.Agent {
		turnAgentIntoCall(program, step)
	}
	isCall := program.Contracts[step] != nil && program.Children[step] == nil
	if !isCall && !awaitsPayload(step) && step.Kind != workflow.Code {
		const message = "only a call, a code step, an interrupt, a wait or, by its id, a subworkflow or an agent of the draft takes a mock"
		return nil, []schema.Issue{{Code: diag.InvalidValue, Message: message}}
	}
	return readerOf(program, step), nil
}

// whyUnknown explains a key whose id is that of no step.
func (set *Set) whyUnknown(key, id string) string {
	if match := lastUndo.FindStringSubmatch(key); match != nil {
		id = match[1]
		if _, step := findStep(set.Program, id, map[*check.Program]bool{}); step != nil {
			return fmt.Sprintf(`the step %q has no "undo"; give it one, or remove this mock`, id)
		}
	}
	if meant := nearestPart(set.Program, key); meant != "" {
		return fmt.Sprintf("the agent has no such address; did you mean %q?", meant)
	}
	return fmt.Sprintf("there is no step %q%s", id, diag.Hint(id, value.Keys(set.Program.ByID)))
}

// stepIDOf returns the id of the step that a key names. That of an undo is its step's, with ".undo".
func (set *Set) stepIDOf(key string) string {
	if match := lastUndo.FindStringSubmatch(key); match != nil {
		id := match[1] + "." + workflow.UndoName
		if _, step := findStep(set.Program, id, map[*check.Program]bool{}); step != nil {
			return id
		}
	}
	if match := lastStep.FindStringSubmatch(key); match != nil {
		return match[1]
	}
	return key
}

// turnIntoCall puts a call in the place of the step's subworkflow or recipe.
func turnIntoCall(program *check.Program, step *workflow.Step) {
	child := program.Children[step]
	delete(program.Children, step)
	program.Contracts[step] = &check.Contract{
		Ref: workflow.Ref{Source: "workflow", Name: child.Name},
		// The check has held the input to the subworkflow's schema, whose defaults no call would fill in.
		Input:    schema.Any,
		Output:   contracts.OutputSchema(child),
		Outcomes: []string{workflow.OK},
	}
}

// findStep looks for an id in a program, and then in its subworkflows. It returns the step with its program, or nil.
func findStep(program *check.Program, id string, seen map[*check.Program]bool) (*check.Program, *workflow.Step) {
	if step := program.ByID[id]; step != nil {
		return program, step
	}
	for step := range program.StepsAndParts() {
		child := program.Children[step]
		if child == nil || seen[child] {
			continue
		}
		seen[child] = true
		if owner, found := findStep(child, id, seen); found != nil {
			return owner, found
		}
	}
	return nil, nil
}

func readMock(program *check.Program, step *workflow.Step, given any) (*replay.Mock, []schema.Issue) {
	if issues := mockSchema.Validate(given); len(issues) > 0 {
		return nil, issues
	}
	fields := given.(map[string]any)
	successes := program.Outcomes(step)
	failures := mockableFailures(step)
	hasError := fields["error"] != nil
	outcome, _ := fields["outcome"].(string)
	if hasError {
		outcome = cmp.Or(outcome, workflow.Error)
	}
	outcome = cmp.Or(outcome, successes[0])

	if slices.Contains(failures, outcome) {
		return &replay.Mock{Outcome: outcome, Error: readFailure(fields["error"])}, nil
	}
	if hasError || !slices.Contains(successes, outcome) {
		all := strings.Join(slices.Concat(successes, failures), ", ")
		message := fmt.Sprintf("the step's outcomes are %s, and an error goes only with the ones that fail", all)
		return nil, []schema.Issue{{Path: "/outcome", Code: diag.UnknownOutcome, Message: message}}
	}
	if step.Description().AsksPerson {
		return readAnswer(program, step, outcome, fields)
	}
	output := outputOf(fields)
	if _, hasOutput := fields["output"]; !hasOutput && program.Contracts[step] != nil {
		// A function that returns nothing still has an output, such as {"result": null}.
		if only, isOnly := program.Contracts[step].Output.Type.OnlyValue(); isOnly {
			output = only
		}
	}
	if step.Kind == workflow.Agent {
		output = asAgentOutput(output)
	}
	if contract := program.Contracts[step]; contract != nil && contract.ReportsUsage() {
		output = withUsage(output)
	}
	return &replay.Mock{Outcome: outcome, Output: output}, under("/output", checkOutput(program, step, output))
}

// readAnswer reads the mock of a person's answer. One that may do without a payload is left for the run to judge.
func readAnswer(program *check.Program, step *workflow.Step, outcome string, fields map[string]any) (*replay.Mock, []schema.Issue) {
	_, hasOutput := fields["output"]
	mock := &replay.Mock{Outcome: outcome, Output: outputOf(fields), TakesDefaults: !hasOutput}
	mayBeEmpty := machine.IsNoPayload(mock.Output) && !program.NeedsPayload(step, outcome, false)
	if mayBeEmpty || mock.TakesDefaults && step.Defaults != nil {
		return mock, nil
	}
	wanted := step.PayloadSchema(outcome)
	return mock, under("/output", wanted.Validate(wanted.Type.WithDefaults(mock.Output)))
}

// outputOf returns a mock's "output", whose default is an empty object.
func outputOf(mock map[string]any) any {
	if output, hasOutput := mock["output"]; hasOutput {
		return output
	}
	return map[string]any{}
}

// withUsage gives a model's output a usage of no tokens, unless it has one.
func withUsage(output any) any {
	fields, isObject := output.(map[string]any)
	if !isObject {
		return output
	}
	filled := map[string]any{check.UsageField: map[string]any{"input_tokens": int64(0), "output_tokens": int64(0)}}
	maps.Copy(filled, fields)
	return filled
}

// awaitsPayload reports whether the step's output is an answer or an event.
func awaitsPayload(step *workflow.Step) bool {
	return step.Description().AsksPerson || step.Kind == workflow.Wait
}

// mockableFailures returns the failures that come from outside the workflow.
func mockableFailures(step *workflow.Step) []string {
	if !awaitsPayload(step) {
		return []string{workflow.Error, workflow.InDoubt}
	}
	if step.Timeout != nil {
		return []string{workflow.TimedOut}
	}
	return nil
}

func checkOutput(program *check.Program, step *workflow.Step, output any) []schema.Issue {
	if step.Kind == workflow.Wait {
		return step.OutputSchema.Validate(step.OutputSchema.Type.WithDefaults(output))
	}
	contract := cmp.Or(program.Contracts[step], check.CodeContract)
	issues := contract.Output.Validate(output)
	if len(issues) > 0 && contract.Lenient {
		issues = program.BrokenReads(step, contract, output)
	}
	if len(issues) > 0 || step.OutputSchema == nil {
		return issues
	}
	return step.OutputSchema.Validate(output)
}

// readFailure takes a mock's "error", which is a message, an object or absent.
func readFailure(given any) *journal.Failure {
	text, _ := given.(string)
	fields, _ := given.(map[string]any)
	code, _ := fields["code"].(string)
	message, _ := fields["message"].(string)
	failure := &journal.Failure{Code: cmp.Or(code, capability.CallFailed), Message: cmp.Or(message, text, "a mocked failure")}
	if fields["data"] != nil {
		failure.Data = value.Encode(fields["data"])
	}
	return failure
}
