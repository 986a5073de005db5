package contracts

import (
	"cmp"
	"fmt"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// recipes compiles the capabilities that carry a workflow, each once in one check.
type recipes struct {
	maxSteps int
	// lenient takes a recipe in spite of errors, because it was valid when it was pinned.
	lenient bool
	// compiled holds nil for a recipe that is being compiled, or that has failed.
	compiled map[workflow.Ref]*check.Contract
	// diagnostics holds what the check of each recipe has found.
	diagnostics map[workflow.Ref][]diag.Diagnostic
}

// expand returns a contract as the checker needs it. For a recipe, that takes
// compiling its workflow, whose names are looked up in the catalog.
func (r *recipes) expand(c *Contract, catalog check.Catalog) (*check.Contract, *check.Miss) {
	if !c.isRecipe() {
		return c.Contract, nil
	}
	compiled, seen := r.compiled[c.Ref]
	if compiled != nil {
		return compiled, nil
	}
	if seen {
		return nil, unusableRecipe(c, "it uses itself, or has failed its check")
	}
	if r.compiled == nil {
		r.compiled = map[workflow.Ref]*check.Contract{}
		r.diagnostics = map[workflow.Ref][]diag.Diagnostic{}
	}
	r.compiled[c.Ref] = nil

	decoded, err := value.Decode(c.workflow)
	if err != nil {
		return nil, unusableRecipe(c, err.Error())
	}
	parsed, problems := workflow.Parse(decoded, r.maxSteps)
	program, problems := check.Check(parsed, problems, withoutArtifacts{Catalog: catalog})
	r.diagnostics[c.Ref] = problems
	if diag.HasErrors(problems) && !r.lenient {
		return nil, unusableRecipe(c, problems[0].Path+": "+problems[0].Message)
	}
	r.compiled[c.Ref] = recipeContract(c, program)
	return r.compiled[c.Ref], nil
}

func unusableRecipe(c *Contract, why string) *check.Miss {
	return &check.Miss{
		Code:    diag.CapabilityMissing,
		Message: fmt.Sprintf("the workflow of %s can't be used: %s", c.Ref, why),
	}
}

// recipeContract returns a copy of a recipe's contract, with the input and output of its workflow.
func recipeContract(c *Contract, program *check.Program) *check.Contract {
	contract := *c.Contract
	contract.Recipe = program
	contract.Input = program.Input
	contract.Output = OutputSchema(program)
	contract.Outcomes = []string{workflow.OK}
	contract.Description = cmp.Or(contract.Description, program.Description)
	return &contract
}

// OutputSchema returns a program's output_schema, or else the one inferred.
func OutputSchema(program *check.Program) *schema.Schema {
	if program.Output != nil {
		return program.Output
	}
	inferred, _ := schema.New(program.OutputType.Doc())
	return inferred
}

// withoutArtifacts is a recipe's catalog: what a source offers can't depend on what is saved.
type withoutArtifacts struct{ check.Catalog }

// Workflow implements check.Catalog, and finds nothing.
func (withoutArtifacts) Workflow(string, int) (*check.Program, *check.Miss) {
	return nil, &check.Miss{Code: diag.UnknownWorkflow, Message: "a capability's workflow can't run a saved one"}
}
