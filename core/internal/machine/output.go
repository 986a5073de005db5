package machine

import (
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
	issues := contract.Output.Validate(output)
	var warnings []diag.Diagnostic
	for _, issue := range issues[:min(len(issues), maxWarnings)] {
		warnings = append(warnings, diag.Warning(journal.CodeInvalidOutput, issue.Path, "%s", issue))
	}
	return warnings, nil
}

// CheckResult holds a successful result, which has been through CheckContract, to what the call's step needs of it: the
// fields that the workflow reads, and the step's own schema. The failure of a lenient contract has the output as its data.
// It uses nothing of the machine that changes, so any goroutine may call it.
func (c *Call) CheckResult(result *journal.Event, contract *check.Contract) *journal.Failure {
	failure := CheckOutput(result.Decoded, c.Step.OutputSchema)
	if failure == nil && len(result.Warnings) > 0 {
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
	return journal.Failuref(journal.CodeInvalidOutput,
		"the output breaks its schema where the workflow reads it: %s", schema.Summary(issues))
}

// reportRefusedOutput tells the observer of a call that has done its work, and whose output was refused.
// If the failure has kept that output, a rerun of a corrected workflow may copy it.
func (t *task) reportRefusedOutput(event *journal.Event) {
	// Only a call that its source reported as a success has an outcome.
	hasOutput := event.Outcome != "" && event.Error.Data != nil
	if !hasOutput {
		t.reportPossibleEffect()
		return
	}
	output, _ := value.Decode(event.Error.Data) // The driver has encoded it.
	t.reportCallResult(event, output)
}

// reportCallResult tells the observer of an output that a rerun may copy.
func (t *task) reportCallResult(event *journal.Event, output any) {
	observer := t.machine().observer
	if observer == nil {
		return
	}
	past := t.pastStep(t.call.subject, event.Outcome, output)
	past.BreaksSchema = event.Error != nil || len(event.Warnings) > 0
	observer.StepDid(t.address, past)
}
