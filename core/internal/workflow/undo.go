package workflow

import (
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
)

// UndoName is the key that holds a step's undo, and what follows the step's address in the undo's.
const UndoName = "undo"

// UndoFeature is among the needs of every workflow and run that has an "undo".
const UndoFeature = stepScope + "." + UndoName

var undoKey = key{
	name:   UndoName,
	doc:    "A step without an id, which takes this one back if a block around it fails later.",
	schema: `{"$ref": "#/$defs/undo"}`,
	form: formField{
		hint:    "Takes this step back if the run, or a block around it, fails later.",
		control: stepControl,
	},
	aliases: []string{"compensate", "compensation", "rollback"},
}

// Undo is what takes a step back.
type Undo struct {
	// Block has one step, whose ID is that of the undone step with ".undo". Its Owner stands in the undone
	// step's place, and has no kind. So the undo sees what follows that step, and no variable of its blocks.
	Block *Block
	// Reads has, for "steps", "errors" and "state", the members that the undo reads. A run keeps only those for it.
	// A list may have expr.AnyMember.
	Reads map[string][]string
}

// Name returns what stands for the step in an address.
func (s *Step) Name() string {
	if s.Block.IsUndo {
		return UndoName
	}
	return s.ID
}

// UndoneStep returns what stands for the step in whose undo s is, at any depth. It is nil outside an undo.
func (s *Step) UndoneStep() *Step {
	for ; s != nil; s = s.Block.Owner {
		if s.Block.IsUndo {
			return s.Block.Owner
		}
	}
	return nil
}

// readUndo reads the "undo" of the step s, if it has one.
func (p *parser) readUndo(o *object, s *Step) {
	if !o.has(UndoName) {
		return
	}
	path := o.at(UndoName)
	if p.undo != nil {
		p.refuseKey(path, `an undo is never undone, so neither it nor its steps can have an "undo"`)
		return
	}
	if isInNotify(s) {
		p.refuseKey(path, `a "notify" is never undone, so its steps can't have an "undo"`)
		return
	}
	if s.Description().AlwaysFails {
		p.refuseKey(path, `a "fail" step never succeeds, so its "undo" would never run`)
		return
	}
	given := p.undoAsStep(o.values[UndoName], path)
	if given == nil {
		return
	}

	host := &Step{ID: s.ID, Path: s.Path, Block: s.Block, Index: s.Index, Order: s.Order, description: Describe(Plain)}
	s.Undo = &Undo{Block: &Block{Path: path, Owner: host, IsUndo: true}, Reads: map[string][]string{}}
	p.countEntry(s.Undo.Block, path)
	if p.tooLarge != nil {
		return
	}
	p.undo = s.Undo
	p.step(given, path, s.Undo.Block)
	p.undo = nil
}

// undoAsStep returns the object of an "undo". It returns nil, with a diagnostic, for any other value.
func (p *parser) undoAsStep(given any, path string) map[string]any {
	if step, isObject := given.(map[string]any); isObject {
		return step
	}
	d := p.problem(path, `"undo" is a step without an id, such as {"use": …, "input": {…}} or {"steps": […]}`)
	if list, isList := given.([]any); isList {
		d.Fix = Put("replace", path, map[string]any{"steps": list})
	}
	return nil
}

// nameUndoStep takes the place of readID for the step of an undo.
func (p *parser) nameUndoStep(o *object, s *Step) {
	s.ID = p.stepID
	if p.workflow.ByID[s.ID] == nil {
		p.workflow.ByID[s.ID] = s
	}
	if o.has("id") {
		p.refuseKey(o.at("id"), `an undo has no "id"; it is traced under that of its step, with ".undo"`)
	}
}

func (p *parser) refuseKey(path, message string) {
	d := p.problem(path, "%s", message)
	d.Fix = []diag.PatchOp{{Op: "remove", Path: path}}
}

func isInNotify(s *Step) bool {
	for owner := s.Block.Owner; owner != nil; owner = owner.Block.Owner {
		if owner.Kind == Interrupt {
			return true
		}
	}
	return false
}

// noteReads adds what one of the undo's templates reads.
func (u *Undo) noteReads(t *expr.Template) {
	for _, variable := range []string{"steps", "errors", "state"} {
		for _, member := range t.MembersNamed(variable) {
			if !slices.Contains(u.Reads[variable], member) {
				u.Reads[variable] = append(u.Reads[variable], member)
			}
		}
	}
}
