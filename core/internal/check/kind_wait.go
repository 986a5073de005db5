package check

import (
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// EventSource is the platform source that sends events.
const EventSource = "wf.event"

func init() { register(workflow.Wait, &kindRules{check: checkWait, output: waitOutput}) }

// checkWait holds the key to what can be compared as text. Null is not, so that a missing value never takes an event without a key.
func checkWait(c *checker, s *workflow.Step) {
	if s.Template != nil {
		keyType := schema.Join(schema.Join(schema.StringType, schema.NumberType), schema.BoolType)
		c.assign(c.running(s), s.Template, keyType, "key")
	}
}

// waitOutput is the type of the payload, once its defaults have been filled in.
func waitOutput(_ *checker, s *workflow.Step) *schema.Type { return s.OutputSchema.Filled() }

// Waits returns the wait steps of the program and of the workflows that it runs, by the name of their event.
func (p *Program) Waits() map[string][]*workflow.Step {
	waits := map[string][]*workflow.Step{}
	seen := map[*Program]bool{}
	var visit func(*Program)
	visit = func(program *Program) {
		seen[program] = true
		for step := range program.StepsAndParts() {
			if child := program.Children[step]; child != nil && !seen[child] {
				visit(child)
			}
			if step.Kind == workflow.Wait {
				name := step.Awaited().Event
				waits[name] = append(waits[name], step)
			}
		}
	}
	visit(p)
	return waits
}
