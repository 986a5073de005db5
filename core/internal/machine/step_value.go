package machine

import (
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/workflow"
)

// A value step computes its output.
func init() {
	register(workflow.Value, behavior{begin: beginValue})
}

func beginValue(t *task) *journal.Failure {
	output, failure := t.frame.eval(t.step.Template)
	if failure != nil {
		return failure
	}
	t.succeed(workflow.OK, output, nil)
	return nil
}
