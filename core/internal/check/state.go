package check

import (
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// checkSet holds each write of a step's "set" to its state variable.
func (c *checker) checkSet(s *workflow.Step) {
	if s.Set == nil {
		return
	}
	here := c.placeIn(s, &c.flow.nodesOf(s).done)
	for _, key := range value.Keys(s.Set.Fields) {
		t := s.Set.Fields[key]
		// An absent value is not written, so it doesn't count as null here.
		written := c.typeOf(here, t).typ
		v := c.State.Vars[key]
		if v == nil {
			c.reportUnknownStateKey(s, key)
			continue
		}
		want := writableType(v, written)
		c.probe.noteWanted(t, want)
		c.reportIssues(here, t, schema.Assign(written, want), "state."+key)
	}
}

// writableType returns what a variable takes from a write of that type, which may be an item, a list, or either.
func writableType(v *workflow.Var, written *schema.Type) *schema.Type {
	if !written.Can(schema.List) {
		return v.Write(false)
	}
	if written.NonNull().Kind != schema.Union {
		return v.Write(true)
	}
	return &schema.Type{Kind: schema.Union, Alts: []*schema.Type{v.Write(true), v.Write(false)}}
}

func (c *checker) reportUnknownStateKey(s *workflow.Step, key string) {
	names := value.Keys(c.State.Vars)
	d := c.report(s, diag.Problem(diag.UnknownField, s.Set.Fields[key].Path,
		"state_schema has no property %q%s", key, diag.Hint(key, names)))
	if near := diag.Nearest(key, names); len(near) == 1 && s.Set.Fields[near[0]] == nil {
		d.Fix = workflow.Rename(d.Path, near[0])
	}
}

// findStateConflicts reports a replace that two items or branches of s could both write.
func (c *checker) findStateConflicts(s *workflow.Step) {
	// A branch runs once, so one branch may own a key. Items all run the same block, so none can.
	hasBranches := s.Description().Branches
	owners := map[string]*workflow.Block{}
	for _, inner := range s.Inner {
		branch := blockOf(s, inner.Block)
		if branch == nil {
			continue
		}
		for _, key := range c.replacedKeys(inner) {
			if hasBranches && owners[key] == nil {
				owners[key] = branch
			}
			if owners[key] == branch {
				continue
			}
			// Concurrent steps inside one another would each find the same write.
			path := inner.Set.Fields[key].Path
			c.reportOnce(path, inner, diag.Problem(diag.StateConflict, path,
				"state.%s is replaced by parts of %q that run at the same time; "+
					"give it a reducer in state_schema (append, merge, add, min, max or union)", key, s.ID))
		}
	}
}

// replacedKeys returns, sorted, the state keys that a step sets and whose reducer is replace.
func (c *checker) replacedKeys(s *workflow.Step) []string {
	if s.Set == nil {
		return nil
	}
	var keys []string
	for _, key := range value.Keys(s.Set.Fields) {
		if v := c.State.Vars[key]; v != nil && v.Reducer == workflow.Replace {
			keys = append(keys, key)
		}
	}
	return keys
}
