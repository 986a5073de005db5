package check

import (
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// varsType returns the type of the variable "vars", or nil if the workflow has none.
func (p *Program) varsType() *schema.Type {
	if p.Vars == nil {
		return nil
	}
	return p.Vars.Filled()
}

// checkVarsOfChild holds this workflow's vars to what a subworkflow needs, since that gets those which it declares too.
func (c *checker) checkVarsOfChild(s *workflow.Step, child *Program) {
	if child.Vars == nil || c.Vars == schema.Any {
		return
	}
	passed := map[string]*schema.Type{}
	var optional []string
	if own := c.varsType(); own != nil {
		for name, t := range own.Props {
			if !child.TakesVar(name) {
				continue
			}
			passed[name] = t
			if !own.Required[name] {
				optional = append(optional, name)
			}
		}
	}
	for _, issue := range schema.Assign(schema.ObjectOf(passed, optional...), child.Vars.Passed()) {
		report := diag.Problem
		if issue.Doubt {
			report = diag.Warning
		}
		c.report(s, report(issue.Code, s.KindPath(),
			`%s gets its vars from this workflow's, so fix the "vars_schema" here: %s`, child.Name, issue))
	}
}
