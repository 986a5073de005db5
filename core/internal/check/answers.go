package check

import (
	"cmp"
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// What a person has answered depends on the path: after "next": {"rejected": "tell"}, the step "tell" sees the
// payload of a refusal. So the flow graph has a fact for each outcome of such a step, which holds where
// the step's output can't be of that outcome. The output's type there, and which payloads are read, follow from it.

// hasChoice reports whether a person chooses among several outcomes of a step.
func hasChoice(s *workflow.Step) bool { return s.Description().AsksPerson && len(s.Successes()) > 1 }

// ruledOut returns the facts that hold once a step has ended with an outcome. With "", they hold while it has no output.
func ruledOut(s *workflow.Step, outcome string) []expr.Fact {
	if !hasChoice(s) {
		return nil
	}
	var facts []expr.Fact
	for _, other := range s.Successes() {
		if other != outcome {
			facts = append(facts, expr.NotAnswered(s.ID, other))
		}
	}
	return facts
}

// outcomesAt returns the outcomes whose payload a step's output may be at a point.
func (c *checker) outcomesAt(s *workflow.Step, at *node) []string {
	return slices.DeleteFunc(slices.Clone(s.Successes()), func(outcome string) bool {
		return c.flow.holds(at, expr.NotAnswered(s.ID, outcome))
	})
}

// outcomesThatEndBlock returns the outcomes after which a step is the last of its block.
func outcomesThatEndBlock(s *workflow.Step) []string {
	var ending []string
	for i, outcome := range s.Successes() {
		target := s.Target(outcome, i == 0)
		if target == workflow.End || target == "" && s.Following() == nil {
			ending = append(ending, outcome)
		}
	}
	return ending
}

// outputAt is the type of steps.<id> at a point.
func (c *checker) outputAt(s *workflow.Step, at *node) *schema.Type {
	if s.OutcomeSchemas == nil || !hasChoice(s) {
		return c.output(s)
	}
	if possible := c.outcomesAt(s, at); len(possible) > 0 {
		return payloadType(s, possible)
	}
	return c.output(s) // No path leads here from the step.
}

// outputAtEnd is the type of a step's output where that is its block's.
func (c *checker) outputAtEnd(s *workflow.Step) *schema.Type {
	if s.OutcomeSchemas == nil || s.Broken {
		return c.output(s)
	}
	return payloadType(s, outcomesThatEndBlock(s))
}

// noFields is the type of the payload of an outcome whose schema is {}, so that nothing is read of it.
var noFields = schema.ObjectOf(map[string]*schema.Type{})

// payloadType is the type of the payload of any of the outcomes, once its schema's defaults have been filled in.
func payloadType(s *workflow.Step, outcomes []string) *schema.Type {
	var types []*schema.Type
	for _, outcome := range outcomes {
		if own := s.OutcomeSchemas[outcome]; own != nil && own != schema.Any && len(own.Doc) == 0 {
			types = append(types, noFields)
		} else {
			types = append(types, s.PayloadSchema(outcome).Filled())
		}
	}
	return schema.Join(types...)
}

// checkUnroutedOutcome refuses {"approved": "pay"} where "pay" follows, and so would run on "rejected" too.
// A list of outcomes has a first one, and any other must be routed. An object has none.
func (c *checker) checkUnroutedOutcome(s *workflow.Step) {
	following := s.Following()
	if s.OutcomeSchemas == nil || following == nil || s.Target(s.Outcomes[0], true) != "" {
		return
	}
	if r, sharesTarget := routeTo(s, following.ID); sharesTarget && !workflow.IsFailure(r.Outcome) {
		c.reportUnrouted(s, s.Outcomes[:1], s.Outcomes[:1])
	}
}

// checkDefaults holds an interrupt's "defaults" to the fields that they fill. They need not fill all.
func (c *checker) checkDefaults(s *workflow.Step) {
	if s.Defaults == nil || s.Broken {
		return
	}
	here := c.running(s)
	found := c.typeOf(here, s.Defaults).typ
	isOpen := func(outcome string) bool { return s.PayloadSchema(outcome) == schema.Any }
	if diag.HasErrors(c.diagnostics) && slices.ContainsFunc(s.Outcomes, isOpen) { // A schema that has a mistake has lost its fields.
		return
	}
	want := formFields(s)
	if want == nil {
		c.report(s, diag.Problem(diag.InvalidValue, s.Defaults.Path,
			`"defaults" fills the fields of the answer, and it has none; declare them in "resume_schema", or in a schema in "outcomes"`))
		return
	}
	c.probe.noteWanted(s.Defaults, want)
	issues := slices.DeleteFunc(slices.Clone(schema.Assign(found, want)), func(issue schema.Issue) bool {
		return issue.Code == diag.MissingInput
	})
	c.reportIssues(here, s.Defaults, issues, "defaults")
}

// formFields returns a type that has the fields of every outcome's payload, or nil if no schema says anything.
func formFields(s *workflow.Step) *schema.Type {
	fields := map[string]*schema.Type{}
	var others []*schema.Type
	for _, outcome := range s.Outcomes {
		payload := s.PayloadSchema(outcome).Type
		if len(payload.Props) == 0 && payload.Kind != schema.Dyn {
			others = append(others, payload)
		}
		for name, field := range payload.Props {
			fields[name] = schema.Join(cmp.Or(fields[name], field), field)
		}
	}
	if len(fields) > 0 {
		others = append(others, schema.ObjectOf(fields))
	}
	if others == nil {
		return nil
	}
	return schema.Join(others...)
}

// answer is one outcome of one step.
type answer struct {
	step    *workflow.Step
	outcome string
}

// payloadReader says what reads the payload of an answer.
type payloadReader int

const (
	readByWorkflow payloadReader = iota
	// readByParent means that it is only the output of the workflow, which nothing but a calling workflow could read.
	readByParent
	readByNothing
)

// NeedsPayload reports whether an interrupt's outcome must come with a payload that fits its schema. With a list
// of outcomes, the first must, and any other only if something on its path reads it. It is safe for concurrent use.
func (p *Program) NeedsPayload(s *workflow.Step, outcome string, isSubworkflow bool) bool {
	reader := p.unreadAnswers()[answer{s, outcome}]
	return reader == readByWorkflow || reader == readByParent && isSubworkflow
}

// findUnreadAnswers goes through the templates that have been typed, which by now are all of them.
func (c *checker) findUnreadAnswers() map[answer]payloadReader {
	// readAt has, by a step's id, the points at which its output is read.
	readAt := map[string][]*node{}
	for _, t := range c.templates {
		for _, id := range t.StepsRead() {
			readAt[id] = append(readAt[id], c.types[t].place.at)
		}
	}
	unread := map[answer]payloadReader{}
	for _, s := range c.Steps {
		if !hasChoice(s) || s.OutcomeSchemas != nil {
			continue
		}
		read := []string{s.Outcomes[0]}
		for _, at := range slices.Concat(readAt[s.ID], readAt[expr.AnyMember]) {
			read = append(read, c.outcomesAt(s, at)...)
		}
		ending := outcomesThatEndBlock(s)
		for _, outcome := range s.Outcomes {
			switch {
			case slices.Contains(read, outcome):
			case slices.Contains(ending, outcome):
				unread[answer{s, outcome}] = c.readerOfEnd(s.Block, readAt)
			default:
				unread[answer{s, outcome}] = readByNothing
			}
		}
	}
	return unread
}

// readerOfEnd says what reads the output of the step that ends a block.
func (c *checker) readerOfEnd(b *workflow.Block, readAt map[string][]*node) payloadReader {
	owner := b.Owner
	switch {
	case b.Output != nil:
		return readByNothing
	case owner == nil && c.Output != nil:
		return readByWorkflow // It must fit output_schema.
	case owner == nil:
		return readByParent
	case readAt[owner.ID] != nil || readAt[expr.AnyMember] != nil:
		return readByWorkflow
	case slices.Contains(c.flow.exits[owner.Block], owner):
		return c.readerOfEnd(owner.Block, readAt)
	}
	return readByNothing
}
