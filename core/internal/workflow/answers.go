package workflow

import (
	"cmp"
	"slices"

	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// outcomeSchemasFeature is needed by an interrupt whose "outcomes" is an object.
const outcomeSchemasFeature = "interrupt.outcomes.object"

const outcomeNameRule = `an outcome is a name that stands once, other than "error", "timeout" and "in_doubt"`

// PayloadSchema returns the schema of an interrupt's payload for one of its outcomes. It is nil for another kind of step.
func (s *Step) PayloadSchema(outcome string) *schema.Schema {
	return cmp.Or(s.OutcomeSchemas[outcome], s.ResumeSchema)
}

// readAnswers reads what an interrupt may be answered with. The step's routes have been read by then.
func readAnswers(p *parser, o *object, s *Step) {
	s.Defaults = o.template("defaults")
	s.ResumeSchema = cmp.Or(o.schema("resume_schema"), schema.Any)
	if schemas, isObject := o.values["outcomes"].(map[string]any); isObject {
		readOutcomeSchemas(p, o, s, schemas)
	} else {
		s.Outcomes = readOutcomeList(p, o)
	}
	if s.Outcomes == nil {
		s.Outcomes = []string{"submitted"}
	}
}

func readOutcomeList(p *parser, o *object) []string {
	var outcomes []string
	list, _ := typed[[]any](o, "outcomes", "a list of names, or an object with a JSON Schema for each")
	for i, v := range list {
		name, _ := v.(string)
		if name == "" || IsFailure(name) || slices.Contains(outcomes, name) {
			p.problem(value.Index(o.at("outcomes"), i), outcomeNameRule)
			continue
		}
		outcomes = append(outcomes, name)
	}
	return outcomes
}

// readOutcomeSchemas reads the object form. The keys of an object have no order, so the first
// outcome, which goes on to the following step, is the one that "next" doesn't name. Those that end the block come last.
func readOutcomeSchemas(p *parser, o *object, s *Step, schemas map[string]any) {
	p.need(outcomeSchemasFeature)
	if o.has("resume_schema") {
		p.problem(o.at("resume_schema"), `"outcomes" gives each outcome its own schema, so "resume_schema" would have no effect; `+
			`move it into the outcomes that it is for`)
	}
	if len(schemas) == 0 {
		p.problem(o.at("outcomes"), `"outcomes" needs at least one, as in {"approved": {}}`)
	}
	s.OutcomeSchemas = map[string]*schema.Schema{}
	var unrouted, routed, ending []string
	for _, name := range value.Keys(schemas) {
		path := value.Key(o.at("outcomes"), name)
		if name == "" || IsFailure(name) {
			p.problem(path, outcomeNameRule)
			continue
		}
		s.OutcomeSchemas[name] = p.schema(schemas[name], path)
		switch s.Target(name, false) {
		case "":
			unrouted = append(unrouted, name)
		case End:
			ending = append(ending, name)
		default:
			routed = append(routed, name)
		}
	}
	s.Outcomes = slices.Concat(unrouted, routed, ending)
	if len(s.Outcomes) > 0 {
		s.ResumeSchema = s.OutcomeSchemas[s.Outcomes[0]]
	}
}
