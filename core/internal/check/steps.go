package check

import (
	"cmp"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// step checks every template of a step.
func (c *checker) step(s *workflow.Step) {
	here := c.running(s)
	if s.If != nil {
		c.whole(c.placeIn(s, &c.flow.steps[s.Order].enter), s.If, schema.BoolType, "if")
	}
	switch s.Kind {
	case workflow.Use, workflow.Subworkflow:
		c.input(s)
	case workflow.Switch:
		for _, each := range s.Cases {
			if each.When != nil {
				c.whole(c.placeIn(s, c.flow.whens[each.When]), each.When, schema.BoolType, "when")
			}
		}
	case workflow.Foreach:
		c.whole(here, s.Template, schema.ListOf(schema.DynType), "foreach")
	case workflow.Sleep:
		c.assign(here, s.Template, schema.StringType, "sleep")
	case workflow.Interrupt, workflow.Fail:
		for _, t := range []*expr.Template{s.Template, s.Request} {
			if t != nil {
				c.typeOf(here, t)
			}
		}
	}
	if s.Timeout != nil {
		c.assign(here, s.Timeout, schema.StringType, "timeout")
	}
	c.output(s)
	c.set(s)
	if s.Concurrent() {
		c.findConflicts(s)
	}
}

func (c *checker) input(s *workflow.Step) {
	want := schema.DynType
	if child := c.Children[s]; child != nil {
		want = child.Input.Passed()
		if s.Timeout != nil || s.Retry.Attempts > 1 || s.Idempotent != nil {
			c.report(s, diag.Problem(diag.InvalidDocument, s.Path, `%s is a workflow, which takes no "timeout", "retry" or "idempotent"; to time it, put it in a "steps" block`, s.Capability))
		}
	} else if contract := c.Contracts[s]; contract != nil {
		want = contract.Input.Type
	}
	if s.InputLost {
		want = schema.DynType
	}
	c.assign(c.running(s), s.Input, want, "input")
	c.noteSources(c.valueOf(c.running(s), s.Input), want, 0)
}

// noteSources adds the logical sources that an input names in so many words.
func (c *checker) noteSources(given, want *schema.Type, depth int) {
	c.TakesSources = c.TakesSources || want.NamesSource
	for _, v := range given.Enum {
		if source, ok := v.(string); ok && want.NamesSource && given.Literal {
			c.Sources = append(c.Sources, source)
		}
	}
	for name, prop := range want.Props {
		if depth < 2 {
			c.noteSources(cmp.Or(given.Props[name], schema.DynType), prop, depth+1)
		}
	}
}

func (c *checker) set(s *workflow.Step) {
	if s.Set == nil {
		return
	}
	here := c.placeIn(s, &c.flow.steps[s.Order].done)
	for _, key := range value.Keys(s.Set.Fields) {
		t, v := s.Set.Fields[key], c.State.Vars[key]
		written := c.typeOf(here, t).typ
		if v == nil {
			names := value.Keys(c.State.Vars)
			d := c.report(s, diag.Problem(diag.UnknownField, t.Path, "state_schema has no property %q%s", key, diag.Hint(key, names)))
			if near := diag.Nearest(key, names); len(near) == 1 && s.Set.Fields[near[0]] == nil {
				d.Fix = workflow.Rename(t.Path, near[0])
			}
			continue
		}
		want := v.Write(written.Can(schema.List))
		if written.Can(schema.List) && written.NonNull().Kind == schema.Union {
			want = &schema.Type{Kind: schema.Union, Alts: []*schema.Type{want, v.Write(false)}}
		}
		c.reportIssues(here, t, schema.Assign(written, want), "state."+key)
	}
}

// findConflicts reports a replace that two items or branches of s could both write.
func (c *checker) findConflicts(s *workflow.Step) {
	firstBranch := map[string]*workflow.Block{}
	for _, inner := range s.Inner {
		branch := blockOf(s, inner.Block)
		if inner.Set == nil || branch == nil {
			continue
		}
		for _, key := range value.Keys(inner.Set.Fields) {
			if v := c.State.Vars[key]; v == nil || v.Reducer != workflow.Replace {
				continue
			}
			if s.Kind == workflow.Parallel && (firstBranch[key] == nil || firstBranch[key] == branch) {
				firstBranch[key] = branch
				continue
			}
			if path := inner.Set.Fields[key].Path; c.first(path) {
				c.report(inner, diag.Problem(diag.StateConflict, path, "state.%s is replaced by parts of %q that run at the same time; "+
					"give it a reducer in state_schema (append, merge, add, min, max or union)", key, s.ID))
			}
		}
	}
}
