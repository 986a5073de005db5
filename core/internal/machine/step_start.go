package machine

import (
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

const (
	// maxStartKeyBytes is the length of the longest "key".
	maxStartKeyBytes = 1024
	// startTimeout is long, because a start takes time only while the store is unavailable.
	startTimeout = 30 * 24 * time.Hour
)

// A start step is a call to core itself, with the input {deployment, input, key?}. See check.Contract.WritesStore.
func init() {
	register(workflow.Start, behavior{begin: beginStart})
}

func beginStart(t *task) *journal.Failure {
	child := t.step.Child()
	input, failure := t.frame.eval(t.step.Input)
	if failure != nil {
		return failure
	}
	request := map[string]any{"deployment": child.Deployment, "input": input}
	if child.Key != nil {
		request["key"], failure = t.frame.evalStartKey(child.Key)
		if failure != nil {
			return failure
		}
	}
	t.input = request

	program := t.frame.invocation.program
	contract := program.Contracts[t.step]
	t.call = &Call{
		Address: t.address,
		Source:  contract.Source,
		Pinned:  contract,
		Step:    t.step,
		Input:   request,
		Timeout: startTimeout,
		task:    t,
		program: program,
	}
	t.copyOrOfferCall()
	return nil
}

// evalStartKey returns a key as text. One that is missing fails the step, since that would otherwise start a run at every poll.
func (f *frame) evalStartKey(template *expr.Template) (string, *journal.Failure) {
	key, failure := f.eval(template)
	if failure != nil {
		return "", failure
	}
	text, _ := key.(string)
	if _, isNumber := value.AsFloat(key); isNumber {
		text = value.Text(key)
	}
	if text == "" {
		return "", journal.Failuref(journal.CodeExpression, `"key" must give a number or text that is not empty, not %s`, preview(key, 60))
	}
	if len(text) > maxStartKeyBytes {
		return "", journal.Failuref(diag.TooLarge, `"key" has at most %d bytes, and this one has %d`, maxStartKeyBytes, len(text))
	}
	return text, nil
}

// inputOfChild returns the input that the run of a start step's call would get.
func (c *Call) inputOfChild() any {
	return c.Pinned.Input.Type.WithDefaults(c.Input.(map[string]any)["input"])
}
