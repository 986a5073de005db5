package machine

import (
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// A call's output is judged before it becomes an event, and the event holds the verdict.
// So a replay never judges it again, and doesn't depend on what counts as read.

// maxWarnings bounds the warnings of one output, since they are stored with it.
const maxWarnings = 20

// CheckContract holds an output to its capability's schema. If the contract is lenient, what breaks the schema is only a warning.
func CheckContract(output any, contract *check.Contract) ([]diag.Diagnostic, *journal.Failure) {
	if !contract.Lenient {
		return nil, CheckOutput(output, contract.Output)
	}
	return warningsOf(contract.Output.Validate(output)), nil
}

// warningsOf gives one warning for a break that several items of a list share.
func warningsOf(issues []schema.Issue) []diag.Diagnostic {
	var warnings []diag.Diagnostic
	seen := map[string]bool{}
	for _, issue := range schema.WithBriefTypes(issues) {
		fields := slices.DeleteFunc(value.Tokens(issue.Path), isIndex)
		key := strings.Join(fields, "/") + " " + issue.Message
		if !seen[key] && len(warnings) < maxWarnings {
			warnings = append(warnings, diag.Warning(journal.CodeInvalidOutput, issue.Path, "%s", issue))
		}
		seen[key] = true
	}
	return warnings
}

func isIndex(token string) bool { return strings.Trim(token, "0123456789") == "" }

// CheckResult holds a successful result, which has been through CheckContract, to what the call's step needs of it: the
// fields that the workflow reads, and the step's own schema. The failure of a lenient contract has the output as its data.
// It uses nothing of the machine that changes, so any goroutine may call it.
func (c *Call) CheckResult(result *journal.Event, contract *check.Contract) *journal.Failure {
	failure := CheckOutput(result.Decoded, c.Step.OutputSchema)
	mayBreakReads := len(result.Warnings) > 0 || c.program.AsksForOneBody(c.Step)
	if failure == nil && mayBreakReads {
		failure = c.checkReads(result.Decoded, contract)
	}
	if failure != nil && contract.Lenient {
		failure.Data = result.Output
	}
	return failure
}

func (c *Call) checkReads(output any, contract *check.Contract) *journal.Failure {
	issues := c.program.BrokenReads(c.Step, contract, output)
	if len(issues) == 0 {
		return nil
	}
	failure := journal.Failuref(journal.CodeInvalidOutput,
		"the output breaks its schema where the workflow reads it: %s", schema.Summary(schema.WithBriefTypes(issues)))
	found, _ := value.At(output, issues[0].Path)
	if found == nil || issues[0].Code == diag.MissingInput {
		failure.Message += `; to allow for null or no value, read the field with ".?"`
	}
	return failure
}

// reportRefusedOutput tells the observer of a call that has done its work, and whose output was refused.
// If the failure has kept that output, a rerun of a corrected workflow may copy it.
func (t *task) reportRefusedOutput(event *journal.Event) {
	refused := event.RefusedOutput()
	if refused == nil {
		t.reportPossibleEffect()
		return
	}
	output, _ := value.Decode(refused) // The driver has encoded it.
	t.reportCallResult(event, output)
}

// reportCallResult tells the observer of an output that a rerun may copy.
func (t *task) reportCallResult(event *journal.Event, output any) {
	observer := t.observer()
	if observer == nil {
		return
	}
	past := t.pastStep(t.call.subject, event.Outcome, output)
	past.BreaksSchema = event.Error != nil || len(event.Warnings) > 0
	observer.StepDid(t.address, past)
}
