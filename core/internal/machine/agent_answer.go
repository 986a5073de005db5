package machine

import (
	"slices"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// maxCorrections is how often an answer that breaks the schema goes back to the model.
const maxCorrections = 2

// takeAnswer ends the step with the model's last message, unless that needs a correction.
func (t *task) takeAnswer(reply map[string]any) *journal.Failure {
	c := t.conversation
	text, _ := reply["content"].(string)
	output := map[string]any{
		"text":     text,
		"turns":    int64(c.turns),
		"usage":    c.usageValue(),
		"messages": slices.Clip(c.messages),
	}
	if t.agent().Schema != nil {
		answer, failure := t.readAnswer(text)
		if failure != nil {
			return t.correctAnswer(failure)
		}
		output["value"] = answer
	}
	if failure := t.machine().limits.CheckSize(output, "the output of "+t.step.ID); failure != nil {
		return failure
	}
	t.succeed(workflow.OK, output, nil)
	return nil
}

// readAnswer holds the model's last message to the step's schema.
func (t *task) readAnswer(text string) (any, *journal.Failure) {
	answer, err := value.Decode([]byte(text))
	if err != nil {
		return nil, journal.Failuref(journal.CodeInvalidOutput, "the answer is not JSON: %v", err)
	}
	if issues := t.agent().Schema.ValidateIn(t.machine().limits.dialect(), answer); len(issues) > 0 {
		return nil, journal.Failuref(journal.CodeInvalidOutput, "the answer breaks its schema: %s", schema.Summary(issues))
	}
	return answer, t.checkFilesAreGiven(answer, journal.CodeInvalidOutput)
}

// correctAnswer tells the model what is wrong with its answer, in a further turn.
func (t *task) correctAnswer(problem *journal.Failure) *journal.Failure {
	c := t.conversation
	if c.corrections == maxCorrections {
		problem.Message = "after two corrections, " + problem.Message
		return problem
	}
	if failure := t.checkMayGoOn(); failure != nil {
		return failure
	}
	c.corrections++
	// The problem gets a trace item, from which a replay takes its words.
	verdict := &task{frame: t.frame, step: t.step, address: t.address + c.turnSuffix() + ".answer", attempt: 1, startedAt: t.machine().now, owner: t}
	verdict.recordAttempt(workflow.Error, nil, problem, nil)
	correction := map[string]any{"role": "user", "content": "Error: " + problem.Message + ". Answer again, with only JSON that fits the schema."}
	c.add(correction)
	return t.beginTurn(map[string]any{"messages": []any{correction}})
}

// addUsage counts a turn's "usage".
func (c *conversation) addUsage(ofTurn any) {
	fields, _ := ofTurn.(map[string]any)
	var usage journal.Usage
	usage.InputTokens, _ = fields["input_tokens"].(int64)
	usage.OutputTokens, _ = fields["output_tokens"].(int64)
	usage.Cost, _ = value.AsFloat(fields["cost"])
	c.usage = c.usage.Plus(usage)
	c.hasCost = c.hasCost || fields["cost"] != nil
}

func (c *conversation) usageValue() map[string]any {
	fields := map[string]any{"input_tokens": c.usage.InputTokens, "output_tokens": c.usage.OutputTokens}
	if c.hasCost {
		fields["cost"] = value.Float(c.usage.Cost)
	}
	return fields
}
