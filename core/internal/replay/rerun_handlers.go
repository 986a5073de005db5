package replay

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/workflow"
)

// A handler is a step that may have run only because another had failed, such as a refund after a failed
// shipment. wf can't know what it has undone. So a handler's effect makes each effect before that failure
// suspect, and a rerun copies a suspect effect only if it is confirmed.
//
// A step is a handler if it follows a failure in its block, or in a step of its block, unless a success would
// have led to it in any case. So is each step inside a handler, and whatever an agent does after one of its tools has failed.

// timeline has the steps that a run began, and finds the handlers among them.
// Its times count steps and failures from 1, so zero means never.
type timeline struct {
	now       int
	visits    []*visit
	byAddress map[string]*visit
	// failures has, by the address of a block, when each of its steps last had a failure in it.
	failures map[string]map[*workflow.Step]int
}

// visit is one execution of a step.
type visit struct {
	step    *workflow.Step
	address string
	parent  *visit
	began   int
	// follows is the time of the latest failure that came before the step, in its block or in one around that.
	follows int
	// handles is the time of the latest failure of which the step is a handler.
	handles int
	// failedAt is the time of the latest failure of the step, or inside it.
	failedAt int
}

func newTimeline() timeline {
	return timeline{byAddress: map[string]*visit{}, failures: map[string]map[*workflow.Step]int{}}
}

func (l *timeline) began(step *workflow.Step, address string) *visit {
	l.now++
	v := &visit{step: step, address: address, parent: l.around(address), began: l.now}
	if v.parent != nil {
		v.follows = v.parent.follows
		v.handles = v.parent.handles
		if v.parent.step.Kind == workflow.Agent {
			v.handles = max(v.handles, v.parent.failedAt)
		}
	}
	for failed, at := range l.failures[blockOf(address)] {
		v.follows = max(v.follows, at)
		if !alwaysLeadsTo(failed, step) {
			v.handles = max(v.handles, at)
		}
	}
	if isConditional(step) {
		v.handles = max(v.handles, v.follows)
	}
	l.visits = append(l.visits, v)
	l.byAddress[address] = v
	return v
}

// StepFailed is that of machine.Observer.
func (l *timeline) StepFailed(step *workflow.Step, address string) {
	failed := l.byAddress[address]
	if failed == nil { // Its "if" has failed.
		failed = l.began(step, address)
	}
	l.now++
	for v := failed; v != nil; v = v.parent {
		v.failedAt = l.now
		if !standsInBlock(v.step) {
			continue
		}
		block := blockOf(v.address)
		if l.failures[block] == nil {
			l.failures[block] = map[*workflow.Step]int{}
		}
		l.failures[block][v.step] = l.now
	}
}

// around returns the innermost step that an address lies in, or nil.
func (l *timeline) around(address string) *visit {
	for {
		end := strings.LastIndexAny(address, ".[")
		if end < 0 {
			return nil
		}
		address = address[:end]
		if v := l.byAddress[address]; v != nil {
			return v
		}
	}
}

// standsInBlock is false for a step that no route leads to or from, such as an agent's tool.
func standsInBlock(step *workflow.Step) bool {
	return step.Block != nil && step.Index < len(step.Block.Steps) && step.Block.Steps[step.Index] == step
}

func blockOf(address string) string {
	return address[:strings.LastIndexByte(address, '.')+1]
}

// isConditional reports whether values decide if the step, or those inside it, run at all.
func isConditional(step *workflow.Step) bool {
	return step.If != nil || step.Kind == workflow.Switch || step.Kind == workflow.Foreach
}

// alwaysLeadsTo reports whether a step of the same block is reached whenever from, and all between them, succeed.
func alwaysLeadsTo(from, to *workflow.Step) bool {
	steps := from.Block.Steps
	step := from
	for range steps { // The routes may form a loop.
		if mayJump(step) {
			return false
		}
		target := step.Target(workflow.OK, true)
		if target == "" {
			step = step.Following()
		} else if i := slices.IndexFunc(steps, func(s *workflow.Step) bool { return s.ID == target }); i >= 0 {
			step = steps[i]
		} else {
			return false
		}
		if step == nil || step == to {
			return step == to
		}
	}
	return false
}

// mayJump reports whether more than one step can follow the step, though it doesn't fail.
func mayJump(step *workflow.Step) bool {
	for _, route := range step.Routes {
		isDefault := route.Outcome == "" || route.Outcome == workflow.OK
		if !workflow.IsFailure(route.Outcome) && (!isDefault || step.If != nil) {
			return true
		}
	}
	return slices.ContainsFunc(step.Cases, workflow.Case.Jumps)
}

// areInOtherItems reports whether two addresses lie in different items of one foreach.
func (l *timeline) areInOtherItems(a, b string) bool {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	loop, isInNumber := strings.CutSuffix(strings.TrimRight(a[:same], "0123456789"), "[")
	if !isInNumber {
		return false
	}
	v := l.byAddress[loop]
	return v != nil && v.step.Kind == workflow.Foreach
}

// markSuspects notes in past each effect that a handler may have undone. An item's handler leaves the other items alone.
func (l *timeline) markSuspects(past map[string]journal.PastStep) {
	var unmarked []*visit
	for _, v := range l.visits {
		if !past[v.address].HadEffect {
			continue
		}
		if v.handles > 0 {
			unmarked = slices.DeleteFunc(unmarked, func(effect *visit) bool {
				if effect.began > v.handles || l.areInOtherItems(effect.address, v.address) {
					return false
				}
				step := past[effect.address]
				step.Suspect = journal.Suspect{Handler: v.address, Order: effect.began}
				past[effect.address] = step
				return true
			})
		}
		unmarked = append(unmarked, v)
	}
}

// SuspectEffects returns, oldest first, the addresses of the effects that a rerun may copy though
// a handler may have undone them, and those of the handlers.
func SuspectEffects(past map[string]journal.PastStep) (effects, handlers []string) {
	for address, step := range past {
		if step.Suspect.Handler != "" && step.Hash != "" {
			effects = append(effects, address)
			handlers = append(handlers, step.Suspect.Handler)
		}
	}
	slices.SortFunc(effects, func(a, b string) int {
		return cmp.Or(past[a].Suspect.Order-past[b].Suspect.Order, machine.CompareAddresses(a, b))
	})
	slices.SortFunc(handlers, machine.CompareAddresses)
	return effects, slices.Compact(handlers)
}
