package check

import (
	"cmp"

	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// maxSourceDepth bounds how deep in an input a field that names a source is looked for. A type may be recursive.
const maxSourceDepth = 2

// checkStep checks every template of a step.
func (c *checker) checkStep(s *workflow.Step) {
	if s.If != nil {
		c.checkCondition(c.placeIn(s, &c.flow.nodesOf(s).enter), s.If, "if")
	}
	if check := rulesOf(s).check; check != nil {
		check(c, s)
	}
	c.checkTimeout(s)
	// Typing the output checks the templates that give it, even if nothing reads the step.
	c.output(s)
	c.checkSet(s)
	c.checkUndoAddress(s)
	if s.Concurrent() {
		c.findStateConflicts(s)
	}
}

func (c *checker) checkTimeout(s *workflow.Step) {
	if s.Timeout != nil {
		c.assign(c.running(s), s.Timeout, schema.StringType, "timeout")
	}
}

// checkInput holds a step's "input" to the type wanted, and notes the sources that it names.
func (c *checker) checkInput(s *workflow.Step, want *schema.Type) {
	if s.InputLost {
		want = schema.DynType
	}
	c.assign(c.running(s), s.Input, want, "input")
	c.noteSources(c.valueOf(c.running(s), s.Input), want, 0)
}

// noteSources finds the fields of an input that take a source's name, and adds those that are literals to Sources.
func (c *checker) noteSources(given, want *schema.Type, depth int) {
	if want.NamesSource {
		c.TakesSources = true
		c.Sources = append(c.Sources, literalStrings(given)...)
	}
	if depth == maxSourceDepth {
		return
	}
	for name, prop := range want.Props {
		c.noteSources(cmp.Or(given.Props[name], schema.DynType), prop, depth+1)
	}
}

// literalStrings returns the strings that a value can be, if the document writes them out.
func literalStrings(t *schema.Type) []string {
	if !t.Literal {
		return nil
	}
	var texts []string
	for _, v := range t.Enum {
		if text, ok := v.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}
