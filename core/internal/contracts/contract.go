package contracts

import (
	"crypto/sha256"
	"encoding/json"
	"slices"
	"sync"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// Contract is a capability in one output form, with its schemas parsed.
type Contract struct {
	*check.Contract
	// Notes say what was dropped from its schemas.
	Notes []schema.Note

	// workflow is the document of a recipe, and nil for any other capability.
	workflow json.RawMessage
	// hash returns computeHash, which it calls at most once.
	hash func() [sha256.Size]byte
	// learnable says that the schema leaves a part of the output open.
	learnable bool
	learner   *learner
}

// newContract parses a pin. Live contracts are made this way too, so that one
// which has not changed has the same hash as its pin.
func newContract(p pin) *Contract {
	input, inputNotes := schema.Parse(p.Input)
	output, outputNotes := schema.Parse(p.Output)
	// An unknown keyword constrains nothing, so nothing is lost with it.
	isUnknownKeyword := func(note schema.Note) bool { return note.Unknown }
	c := &Contract{
		Contract: &check.Contract{
			Ref:         workflow.Ref{Source: p.Source, Name: p.Name},
			Description: p.Description,
			Input:       input,
			Output:      output,
			Outcomes:    successOutcomes(p.Outcomes),
			Idempotent:  p.Idempotent,
			Local:       p.Local,
			Form:        p.Form,
		},
		Notes:     slices.DeleteFunc(append(inputNotes, outputNotes...), isUnknownKeyword),
		workflow:  p.Workflow,
		learnable: !p.Local && hasOpenPart(output.Type),
		learner:   &learner{},
	}
	c.hash = sync.OnceValue(c.computeHash)
	return c
}

// successOutcomes drops the outcomes that wf itself gives to a failure. It never returns an empty list.
func successOutcomes(declared []string) []string {
	isFailure := func(outcome string) bool { return outcome == workflow.Error || outcome == workflow.InDoubt }
	outcomes := slices.DeleteFunc(slices.Clone(declared), isFailure)
	if len(outcomes) == 0 {
		return []string{workflow.OK}
	}
	return outcomes
}

func (c *Contract) isRecipe() bool { return c.workflow != nil }

// computeHash leaves out the source, so that the contract is the same in whichever source it is bound to.
func (c *Contract) computeHash() [sha256.Size]byte {
	p := c.pin()
	p.Source = ""
	p.Workflow = nil
	data, _ := json.Marshal(p) // It can't fail, since the schemas are JSON that wf has written.
	return sha256.Sum256(data)
}

func (c *Contract) pin() pin {
	return pin{
		Source:      c.Source,
		Name:        c.Name,
		Description: c.Description,
		Input:       c.Input.JSON(),
		Output:      c.Output.JSON(),
		Outcomes:    c.Outcomes,
		Idempotent:  c.Idempotent,
		Local:       c.Local,
		Form:        c.Form,
		Workflow:    c.workflow,
	}
}
