package check

import (
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/workflow"
)

// resolve looks up what a step names in the catalog.
func (c *checker) resolve(s *workflow.Step) {
	c.depth = max(c.depth, s.Block.Depth())
	if resolve := rulesOf(s).resolve; resolve != nil && !s.Broken {
		resolve(c, s)
	}
}

// reportMiss reports that the name at path finds nothing. It ignores a nil miss.
func (c *checker) reportMiss(s *workflow.Step, path string, miss *Miss) {
	if miss == nil {
		return
	}
	d := diag.Problem(miss.Code, path, "%s", miss.Message)
	if miss.Meant != nil {
		d.Fix = workflow.Put("replace", path, miss.Meant)
	}
	if miss.Shared {
		c.reportOnce(miss.Message, s, d)
	} else {
		c.report(s, d)
	}
}

// addChild records the subworkflow or recipe that a step runs. The parent then needs all that the child needs.
func (c *checker) addChild(s *workflow.Step, child *Program) {
	c.Children[s] = child
	c.Sources = append(c.Sources, child.Sources...)
	c.Needs = append(c.Needs, child.Needs...)
	c.TakesSources = c.TakesSources || child.TakesSources
	c.Persists = c.Persists || child.Persists
	c.checkVarsOfChild(s, child)

	depth := s.Block.Depth() + 1 + child.depth
	c.depth = max(c.depth, depth)
	if depth > workflow.MaxNesting {
		c.report(s, diag.Problem(diag.TooLarge, s.KindPath(),
			"blocks and subworkflows are nested more than %d deep (max_depth)", workflow.MaxNesting))
	}
}
