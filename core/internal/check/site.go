package check

import (
	"strings"

	"github.com/wf/wf/core/internal/workflow"
)

// Site is a step of a workflow or of one of its subworkflows, over all its items and passes. Sites compare with ==.
type Site struct {
	Program *Program
	Step    *workflow.Step
	// caller is the site of the step that runs the subworkflow, or nil. It is no pointer, so that it compares by value.
	caller any
}

// at returns the site of another step of the same workflow.
func (s Site) at(step *workflow.Step) Site {
	s.Step = step
	return s
}

// subworkflow returns a site without a step inside the workflow that the step runs, if it runs one.
func (s Site) subworkflow() (Site, bool) {
	child := s.Program.Children[s.Step]
	return Site{Program: child, caller: s}, child != nil
}

// IsCall is false for an agent, since no expression reads the output of its parts.
func (s Site) IsCall() bool {
	return s.Step != nil && s.Step.Parts == nil && s.Program.Contracts[s.Step] != nil
}

// Locate returns the site of an address such as each[3].child.fetch#2. All inside an agent has the agent's.
// The site has no step if the program has none there, or only a subworkflow.
func (p *Program) Locate(address string) Site {
	here := Site{Program: p}
	parts := strings.Split(address, ".")
	for i := 0; i < len(parts); i++ {
		id := strings.FieldsFunc(parts[i], func(r rune) bool { return r == '[' || r == '#' })[0]
		here.Step = here.Program.ByID[id]
		if here.Step == nil || here.Step.Parts != nil {
			return here
		}
		child, hasChild := here.subworkflow()
		switch {
		case hasChild:
			here = child
		case here.IsCall():
			return here
		case here.Step.Description().Branches:
			i++ // The next part is the name of a branch.
		}
	}
	return here
}
