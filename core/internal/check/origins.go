package check

import (
	"slices"

	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/workflow"
)

// origins gathers the steps from whose outputs a value is computed: directly, or through other steps,
// the state, the item of a foreach, or the input and output of a subworkflow.
type origins struct {
	steps    map[Site]bool
	followed map[templateAt]bool
}

type templateAt struct {
	site     Site
	template *expr.Template
}

// Origins returns the set of the steps from whose outputs the step's request is computed.
func (s Site) Origins() map[Site]bool {
	o := &origins{steps: map[Site]bool{}, followed: map[templateAt]bool{}}
	o.followOperands(s)
	return o.steps
}

// followOperands passes over the templates that change neither what the step asks for nor what it gives.
func (o *origins) followOperands(s Site) {
	for _, t := range s.Step.Templates {
		if t != s.Step.If && t != s.Step.Set && t != s.Step.Timeout {
			o.follow(s, t)
		}
	}
}

func (o *origins) followOutput(s Site) {
	if s.Step == nil || o.steps[s] {
		return
	}
	o.steps[s] = true
	if child, hasChild := s.subworkflow(); hasChild {
		o.followBlock(child, child.Program.Body)
		return
	}
	o.followOperands(s)
	for _, block := range s.Step.Blocks {
		o.followBlock(s, block)
	}
	for _, each := range s.Step.Cases {
		o.followBlock(s, each.Body)
	}
}

// followBlock follows a block's "output", or else that of each step that may end it.
func (o *origins) followBlock(s Site, block *workflow.Block) {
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
func (o *origins) follow(s Site, t *expr.Template) {
	if t == nil || o.followed[templateAt{s, t}] {
		return
	}
	o.followed[templateAt{s, t}] = true
	for _, id := range t.StepsRead() {
		o.followOutput(s.at(s.Program.ByID[id]))
	}
	for _, name := range t.FieldsRead("state") {
		for _, writer := range s.Program.Steps {
			o.follow(s.at(writer), fieldOf(writer.Set, name))
		}
	}
	if caller, isCalled := s.caller.(Site); isCalled {
		for _, name := range t.FieldsRead("input") {
			o.follow(caller, fieldOf(caller.Step.Input, name))
		}
	}
	for loop := s.Step; loop != nil; loop = loop.Block.Owner {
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
