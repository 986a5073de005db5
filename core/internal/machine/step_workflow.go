package machine

import (
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// A workflow step runs another artifact inside this run. It begins as a use step
// does, because a test may put a mocked call in the subworkflow's place.
func init() {
	register(workflow.Subworkflow, behavior{begin: beginUse})
}

// runSubworkflow runs a program on the task's input. It sees none of its
// caller's steps, and keeps its persisted state under its own name.
func (t *task) runSubworkflow(program *check.Program) *journal.Failure {
	input := program.Input.Type.WithDefaults(t.input)
	if issues := program.Input.ValidateIn(t.machine().limits.dialect(), input); len(issues) > 0 {
		return journal.Failuref(journal.CodeInvalidInput, "the input of %s is not valid: %s", program.Name, schema.Summary(issues))
	}
	t.runChild(&frame{
		block:      program.Body,
		prefix:     t.address + ".",
		invocation: &invocation{program: program, input: input, namespace: namespaceOf(program)},
		results:    &results{},
		state:      t.frame.state.forkForSubworkflow(),
	})
	return nil
}

func namespaceOf(subworkflow *check.Program) string {
	return subworkflow.Name + "/"
}
