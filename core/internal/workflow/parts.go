package workflow

import (
	"fmt"
	"iter"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

// A part is a step that another step runs on its own, such as an agent's call of a tool. It is an
// ordinary use, subworkflow or interrupt, so it is resolved, pinned, retried and traced as those are.
// It stands in no block and has no routes. It shares its owner's id and place, and so sees what the owner sees.

// addPart gives the step a part, whose keys are in the object at path.
func (s *Step) addPart(kind Kind, path string) *Step {
	part := &Step{
		ID:          s.ID,
		Path:        path,
		Kind:        kind,
		Block:       s.Block,
		Index:       s.Index,
		Order:       s.Order,
		Owner:       s,
		description: Describe(kind),
	}
	s.Parts = append(s.Parts, part)
	return part
}

// StepsAndParts yields Steps, each followed by its parts. It is for whoever looks for all that a workflow calls.
func (w *Workflow) StepsAndParts() iter.Seq[*Step] {
	return func(yield func(*Step) bool) {
		for _, s := range w.Steps {
			if !yield(s) {
				return
			}
			for _, part := range s.Parts {
				if !yield(part) {
					return
				}
			}
		}
	}
}

// KindPath returns the JSON Pointer of the value that gives the step its kind, such as the name in "use".
func (s *Step) KindPath() string {
	if s.namePath != "" {
		return s.namePath
	}
	return s.Path + "/" + string(s.Kind)
}

// IsTurn reports whether the step is the part of an agent that calls the model.
func (s *Step) IsTurn() bool {
	if s.Owner == nil {
		return false
	}
	agent := AgentOf(s.Owner)
	return agent != nil && agent.Turn == s
}

// PinCapability returns the patch after which the step's name can't come to mean another capability.
func (s *Step) PinCapability(ref Ref) []diag.PatchOp {
	if s.IsTurn() || s.Kind == Start {
		return nil // The id of a source or a deployment has only one meaning.
	}
	// This is written by hand, since a map would put "capability" before "source".
	pinned := fmt.Appendf(nil, `{"source":%s,"capability":%s}`, value.Encode(ref.Source), value.Encode(ref.Name))
	if isBareName := s.namePath == s.Path; isBareName {
		pinned = fmt.Appendf(nil, `{"use":%s}`, pinned)
	}
	return []diag.PatchOp{{Op: "replace", Path: s.KindPath(), Value: pinned}}
}
