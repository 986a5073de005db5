package replay

import (
	"strings"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/workflow"
)

// site is a step of a workflow or of one of its subworkflows, over all its items and passes. Sites compare with ==.
type site struct {
	program *check.Program
	step    *workflow.Step
	// caller is the site of the step that runs the subworkflow, or nil. It is no pointer, so that it compares by value.
	caller any
}

// at returns the site of another step of the same workflow.
func (s site) at(step *workflow.Step) site {
	s.step = step
	return s
}

// subworkflow returns a site without a step inside the workflow that the step runs, if it runs one.
func (s site) subworkflow() (site, bool) {
	child := s.program.Children[s.step]
	return site{program: child, caller: s}, child != nil
}

// isCall is false for an agent, since no expression reads the output of its parts.
func (s site) isCall() bool {
	return s.step != nil && s.step.Parts == nil && s.program.Contracts[s.step] != nil
}

// locate returns the site of an address such as each[3].child.fetch#2. All inside an agent has the agent's.
// The site has no step if the program has none there, or only a subworkflow.
func locate(program *check.Program, address string) site {
	here := site{program: program}
	parts := strings.Split(address, ".")
	for i := 0; i < len(parts); i++ {
		id := strings.FieldsFunc(parts[i], func(r rune) bool { return r == '[' || r == '#' })[0]
		here.step = here.program.ByID[id]
		if here.step == nil || here.step.Parts != nil {
			return here
		}
		child, hasChild := here.subworkflow()
		switch {
		case hasChild:
			here = child
		case here.isCall():
			return here
		case here.step.Description().Branches:
			i++ // The next part is the name of a branch.
		}
	}
	return here
}
