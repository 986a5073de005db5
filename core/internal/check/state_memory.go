package check

import (
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// findLateMemory warns where a foreach skips the items that earlier runs have done, but a run that fails forgets its own.
func (c *checker) findLateMemory() {
	if !c.Persists || diag.HasErrors(c.diagnostics) {
		return
	}
	for _, name := range value.Keys(c.State.Vars) {
		v := c.State.Vars[name]
		collects := v.Reducer == workflow.Union || v.Reducer == workflow.Append || v.Reducer == workflow.Merge
		if !v.Persist || v.PersistEachStep || !collects {
			continue
		}
		for _, loop := range c.Steps {
			if loop.Kind == workflow.Foreach {
				c.checkMemoryOf(loop, v)
			}
		}
	}
}

func (c *checker) checkMemoryOf(loop *workflow.Step, v *workflow.Var) {
	writers := slices.DeleteFunc(slices.Clone(c.Steps), func(s *workflow.Step) bool { return s.Set == nil || s.Set.Fields[v.Name] == nil })
	isCallAfterLoop := slices.ContainsFunc(c.Steps[loop.Order+1:], func(s *workflow.Step) bool {
		return c.Contracts[s] != nil && !c.Contracts[s].Local && !slices.Contains(loop.Inner, s)
	})
	mayFail := !loop.KeepGoing || isCallAfterLoop
	effect := c.guardedEffect(loop, v)
	if len(writers) == 0 || !mayFail || effect == nil {
		return
	}
	path := value.Key("/state_schema/properties", v.Name) + "/persist"
	d := c.reportOnce(path, effect, diag.Warning(diag.PersistRepeatsEffect, path,
		`state.%s keeps %q from being repeated, but "persist": true stores nothing if a run fails, so the next run repeats its calls; `+
			`write "persist": "step" and set %[1]s in %[2]q, or give that step "idempotent": true if a repeat does no harm`, v.Name, effect.ID))
	// A write that is stored before its item's work is done would make the next run skip that work.
	isWrittenLast := len(writers) == 1 && slices.Contains(loop.Inner, writers[0]) && !isCallAfterLoop &&
		!slices.ContainsFunc(loop.Inner, func(s *workflow.Step) bool { return s.Order > writers[0].Order && c.Contracts[s] != nil })
	if d != nil && isWrittenLast {
		d.Fix = workflow.Put("add", path, "step")
	}
}

// guardedEffect returns the loop's first lasting effect that comes after a choice which reads the variable, or nil.
func (c *checker) guardedEffect(loop *workflow.Step, v *workflow.Var) *workflow.Step {
	seen := map[*workflow.Step]bool{}
	isGuarded := c.dependsOnState(loop.Template, v, seen)
	for _, s := range loop.Inner {
		isGuarded = isGuarded || c.dependsOnState(s.If, v, seen)
		for _, choice := range s.Cases {
			isGuarded = isGuarded || c.dependsOnState(choice.When, v, seen)
		}
		if isGuarded && c.hasLastingEffect(s) {
			return s
		}
	}
	return nil
}

// dependsOnState reports whether a template, which may be nil, reads the variable itself or through value and code steps.
// It passes over the steps in seen, and adds to those.
func (c *checker) dependsOnState(t *expr.Template, v *workflow.Var, seen map[*workflow.Step]bool) bool {
	if t == nil {
		return false
	}
	if slices.Contains(t.MembersNamed("state"), v.Name) {
		return true
	}
	for _, id := range t.StepsRead() {
		s := c.ByID[id]
		if s == nil || seen[s] || s.Kind != workflow.Value && s.Kind != workflow.Code {
			continue
		}
		seen[s] = true
		if c.dependsOnState(s.Template, v, seen) || c.dependsOnState(s.Input, v, seen) {
			return true
		}
	}
	return false
}

// hasLastingEffect reports whether a step's call must not be repeated, and no undo takes it back when the run fails.
func (c *checker) hasLastingEffect(s *workflow.Step) bool {
	contract := c.Contracts[s]
	if s.Kind != workflow.Use || contract == nil || contract.Recipe != nil {
		return false
	}
	if contract.IsIdempotentIn(s) || contract.Local || contract.ReportsUsage() {
		return false
	}
	for around := s; around != nil; around = around.Block.Owner {
		if around.Undo != nil {
			return false
		}
	}
	return true
}
