package check

import (
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// kindRules is what the check knows about one kind of step. Any field may be left out.
// For a step that is Broken, resolve and output are not called. The other functions
// are, so they must allow for the fields that such a step lacks.
type kindRules struct {
	// resolve looks up what the step names, before anything else is checked.
	resolve func(c *checker, s *workflow.Step)

	// flow links the step's blocks into the flow graph, from f.inside up to the step's
	// "done" point. The default leads straight there.
	flow func(c *checker, f *stepFlow)

	// check checks the step's own templates. The keys "if", "set" and "timeout",
	// and the steps and outputs of its blocks, are checked for every kind.
	check func(c *checker, s *workflow.Step)

	// output returns the type of steps.<id>. The default is null.
	output func(c *checker, s *workflow.Step) *schema.Type

	// readOutput follows a path that is read in steps.<id> to the templates, blocks or calls that give
	// that part. The path is not empty. The default is for an output that comes from none of them.
	readOutput func(r *reader, s *workflow.Step, path schema.Path)

	// variables returns the variables that exist inside the step's blocks.
	variables func(s *workflow.Step) []variable

	// hidesSteps is asked when an expression in the block reader reads a step that is in
	// another block, one of s. It returns why that is not possible, or "" if it is.
	hidesSteps func(s *workflow.Step, reader *workflow.Block) string

	// outcomeAdvice gives a sentence on an outcome that authors wrongly expect of the kind.
	outcomeAdvice map[string]string
}

// variable is a name that a step gives to the expressions in its blocks.
type variable struct {
	name string
	// typeOf is called only if the variable is read, since typing may report diagnostics.
	typeOf func(c *checker, s *workflow.Step) *schema.Type
	// read is like readOutput, for a path in the variable, which may be empty. It may be nil.
	read func(r *reader, s *workflow.Step, path schema.Path)
}

// rulesByKind is written only by init functions, so it is safe for concurrent use afterwards.
var rulesByKind = map[workflow.Kind]*kindRules{}

// register gives a kind its rules. The file of each kind calls it from an init function.
func register(kind workflow.Kind, rules *kindRules) {
	if rulesByKind[kind] != nil {
		panic("check: the kind " + string(kind) + " has rules twice")
	}
	rulesByKind[kind] = rules
}

// rulesOf never returns nil: a test holds every described kind to having rules.
func rulesOf(s *workflow.Step) *kindRules { return rulesByKind[s.Kind] }

// variablesOf returns the variables that s gives to its blocks.
func variablesOf(s *workflow.Step) []variable {
	if variables := rulesOf(s).variables; variables != nil {
		return variables(s)
	}
	return nil
}
