package check

import (
	"slices"

	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

func init() {
	register(workflow.Switch, &kindRules{flow: switchFlow, check: checkSwitch, output: switchOutput, readOutput: readSwitch})
}

// switchFlow tests the cases in turn, so that each knows that the conditions before it were false.
func switchFlow(c *checker, f *stepFlow) {
	addEnd := func(from *node, forget []expr.Fact) {
		end := new(node)
		c.flow.link(from, end, forget, f.succeeded)
		c.flow.link(end, &f.done, nil)
		f.caseEnds = append(f.caseEnds, end)
	}
	// The conditions still see the step's results of an earlier pass, so they start before f.inside.
	test := &f.run
	for _, each := range f.step.Cases {
		taken := new(node)
		c.flow.link(test, taken, nil, c.flow.factsOf(each.When)...)
		c.flow.link(taken, c.flowOfBlock(each.Body), f.results)
		addEnd(c.flow.ends[each.Body], nil)

		notTaken := new(node)
		if each.When != nil {
			c.flow.points[each.When] = test
			c.flow.link(test, notTaken, nil, each.When.Guards(false)...)
		}
		test = notTaken
	}
	addEnd(test, f.results)
	c.flow.caseEnds[f.step] = f.caseEnds
}

func checkSwitch(c *checker, s *workflow.Step) {
	for _, each := range s.Cases {
		if each.When != nil {
			c.checkCondition(c.placeIn(s, c.flow.points[each.When]), each.When, "when")
		}
	}
}

func switchOutput(c *checker, s *workflow.Step) *schema.Type {
	var types []*schema.Type
	for _, each := range s.Cases {
		types = append(types, c.blockOutput(each.Body))
	}
	hasDefault := slices.ContainsFunc(s.Cases, func(each workflow.Case) bool { return each.When == nil })
	if !hasDefault {
		types = append(types, schema.NullType)
	}
	return schema.Join(types...)
}

func readSwitch(r *reader, s *workflow.Step, path schema.Path) {
	for _, each := range s.Cases {
		r.readBlock(each.Body, path)
	}
}
