package replay

import (
	"slices"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/workflow"
)

// StaleEffects returns the addresses of the effects that still hold, and whose input comes from a step that was undone.
// A rerun makes that step again, and would only then find that it can't copy them.
func StaleEffects(past map[string]journal.PastStep, program *check.Program) []string {
	undone := undoneSteps{}
	for address, step := range past {
		if step.Undos > 0 && step.Hash == "" {
			undone.add(locate(program, address), address)
		}
	}
	if len(undone) == 0 {
		return nil
	}
	var stale []string
	originsOf := map[site]*origins{}
	for address, step := range past {
		if !step.HadEffect || step.Hash == "" {
			continue
		}
		effect := locate(program, address)
		if effect.step == nil {
			continue
		}
		if originsOf[effect] == nil {
			originsOf[effect] = findOrigins(effect)
		}
		for origin := range originsOf[effect].steps {
			if undone.isSeenFrom(origin, address) {
				stale = append(stale, address)
				break
			}
		}
	}
	slices.SortFunc(stale, machine.CompareAddresses)
	return stale
}

// undoneSteps has, for each site that was undone, the loops and items in which it was: "each" and "each[2" for each[2].charge.
type undoneSteps map[site]map[string]bool

func (u undoneSteps) add(at site, address string) {
	if u[at] == nil {
		u[at] = map[string]bool{}
	}
	for i, c := range address {
		if c == '[' || c == ']' {
			u[at][address[:i]] = true
		}
	}
}

// isSeenFrom reports whether the site was undone, and not only in other items of a loop that the address lies in.
func (u undoneSteps) isSeenFrom(at site, address string) bool {
	within, isUndone := u[at]
	sharesLoop := false
	for i, c := range address {
		if c == '[' {
			sharesLoop = within[address[:i]]
		}
		if c == ']' && sharesLoop && !within[address[:i]] {
			return false
		}
	}
	return isUndone
}

// origins gathers the steps from whose outputs a value is computed: directly, or through other steps,
// the state, the item of a foreach, or the input and output of a subworkflow.
type origins struct {
	steps    map[site]bool
	followed map[templateAt]bool
}

type templateAt struct {
	site     site
	template *expr.Template
}

// findOrigins returns the origins of what a step asks for.
func findOrigins(of site) *origins {
	o := &origins{steps: map[site]bool{}, followed: map[templateAt]bool{}}
	o.followOperands(of)
	return o
}

// followOperands passes over the templates that change neither what the step asks for nor what it gives.
func (o *origins) followOperands(s site) {
	for _, t := range s.step.Templates {
		if t != s.step.If && t != s.step.Set && t != s.step.Timeout {
			o.follow(s, t)
		}
	}
}

func (o *origins) followOutput(s site) {
	if s.step == nil || o.steps[s] {
		return
	}
	o.steps[s] = true
	if child, hasChild := s.subworkflow(); hasChild {
		o.followBlock(child, child.program.Body)
		return
	}
	o.followOperands(s)
	for _, block := range s.step.Blocks {
		o.followBlock(s, block)
	}
	for _, each := range s.step.Cases {
		o.followBlock(s, each.Body)
	}
}

// followBlock follows a block's "output", or else that of each step that may end it.
func (o *origins) followBlock(s site, block *workflow.Block) {
	if block == nil {
		return
	}
	o.follow(s, block.Output)
	for _, step := range block.Steps {
		mayEnd := step.Following() == nil || slices.ContainsFunc(step.Routes, func(r workflow.Route) bool { return r.Target == workflow.End })
		if block.Output == nil && mayEnd {
			o.followOutput(s.at(step))
		}
	}
}

// follow adds the origins of a template, which may be nil, of the step at a site.
func (o *origins) follow(s site, t *expr.Template) {
	if t == nil || o.followed[templateAt{s, t}] {
		return
	}
	o.followed[templateAt{s, t}] = true
	for _, id := range t.StepsRead() {
		o.followOutput(s.at(s.program.ByID[id]))
	}
	for _, name := range t.FieldsRead("state") {
		for _, writer := range s.program.Steps {
			o.follow(s.at(writer), fieldOf(writer.Set, name))
		}
	}
	if caller, isCalled := s.caller.(site); isCalled {
		for _, name := range t.FieldsRead("input") {
			o.follow(caller, fieldOf(caller.step.Input, name))
		}
	}
	for loop := s.step; loop != nil; loop = loop.Block.Owner {
		if loop.Kind == workflow.Foreach && t.FieldsRead(loop.As) != nil {
			o.follow(s.at(loop), loop.Template)
		}
	}
}

// fieldOf returns the part of an object's template that gives a field, or nil. That is all of it where the part can't be told.
func fieldOf(object *expr.Template, name string) *expr.Template {
	if object == nil || object.Fields == nil || name == expr.AnyMember {
		return object
	}
	return object.Fields[name]
}
