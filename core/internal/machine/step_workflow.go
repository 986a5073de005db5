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
	vars, failure := t.varsFor(program)
	if failure != nil {
		return failure
	}
	t.runChild(&frame{
		block:      program.Body,
		prefix:     t.address + ".",
		invocation: &invocation{program: program, input: input, vars: vars, namespace: namespaceOf(program)},
		results:    &results{},
		state:      t.frame.state.forkForSubworkflow(),
	})
	return nil
}

// varsFor returns those of the caller's vars that a subworkflow takes, with its own defaults.
func (t *task) varsFor(program *check.Program) (map[string]any, *journal.Failure) {
	if program.Vars == nil {
		return nil, nil
	}
	vars, _ := program.Vars.Type.WithDefaults(program.OwnVars(t.frame.invocation.vars)).(map[string]any)
	if issues := program.Vars.ValidateIn(t.machine().limits.dialect(), vars); len(issues) > 0 {
		return nil, journal.Failuref(journal.CodeInvalidInput, "the vars of %s are not valid: %s", program.Name, schema.Summary(issues))
	}
	return vars, nil
}

func namespaceOf(subworkflow *check.Program) string {
	return subworkflow.Name + "/"
}
