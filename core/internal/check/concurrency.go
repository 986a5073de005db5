package check

import (
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// checkConcurrency holds the key to text or a number, since a run is refused for any other.
func (c *checker) checkConcurrency() {
	if c.Concurrency == nil || c.Concurrency.Key == nil {
		return
	}
	key := c.Concurrency.Key
	found := c.checkHeadTemplate(key)
	want := schema.Join(schema.StringType, schema.NumberType)
	c.probe.noteWanted(key, want)
	c.reportIssues(place{}, key, schema.Assign(found, want), "concurrency.key")
}

// warnOfUnusedConcurrency is for a subworkflow, which is part of its caller's run and so takes no turn of its own.
func (c *checker) warnOfUnusedConcurrency(s *workflow.Step, child *Program) {
	if child.Concurrency != nil {
		c.report(s, diag.Warning(diag.InvalidValue, s.KindPath(),
			`the "concurrency" of %s doesn't apply to a subworkflow; give this workflow its own, or use a "start" step`, child.Name))
	}
}
