package trigger

import (
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// checkEvent holds a webhook's "event" and "map" against the wait steps of its deployment, by their events' names.
func (c *templateCheck) checkEvent(waits map[string][]*workflow.Step) {
	event := c.hook.event
	if event.Fields == nil {
		c.report(diag.TypeMismatch, event.Path, `an event is an object, as in {"name": "payment", "key": "${request.body.order}"}`)
		return
	}
	c.assign(event, eventType)
	name, isFixed := fixedValue(event.Fields["name"]).(string)
	matching := waits[name]
	c.checkFixedKey(event.Fields["key"], matching)
	if isFixed {
		c.checkEventName(name, value.Keys(waits))
	}
	if len(matching) > 0 {
		matching = c.waitsMatchingKey(event.Fields["key"], matching)
	}
	c.checkPayload(matching)
}

// checkEventName only warns of a name that is not waited for, since the runs of any deployment may take the event.
func (c *templateCheck) checkEventName(name string, awaited []string) {
	if err := workflow.CheckEventName(name); err != nil {
		c.report(diag.InvalidValue, "/event/name", "%v", err)
	} else if !slices.Contains(awaited, name) {
		c.problems = append(c.problems, diag.Warning(diag.InvalidValue, "/event/name",
			"no step of this deployment waits for the event %q%s", name, diag.Hint(name, awaited)))
	}
}

// checkFixedKey reports a key without an expression, unless a wait has the same one.
func (c *templateCheck) checkFixedKey(key *expr.Template, waits []*workflow.Step) {
	if fixedValue(key) == nil {
		return
	}
	text := value.Text(key.Source)
	hasSameKey := func(wait *workflow.Step) bool {
		return fixedValue(wait.Template) != nil && value.Text(wait.Template.Source) == text
	}
	switch {
	case slices.ContainsFunc(waits, hasSameKey):
	case text == "":
		c.report(diag.InvalidValue, key.Path, `the key is empty; for an event without a key, leave it out`)
	case strings.Contains(text, "request."):
		c.report(diag.LiteralReference, key.Path, `the key has no "${…}", so it is this very text; write "${%s}"`, text)
	default:
		c.problems = append(c.problems, diag.Warning(diag.InvalidValue, key.Path, `the key has no "${…}", so every event has the key %q`, text))
	}
}

// waitsMatchingKey returns the waits that have a key if the event has one, and else those that have none.
func (c *templateCheck) waitsMatchingKey(key *expr.Template, waits []*workflow.Step) []*workflow.Step {
	matching := slices.DeleteFunc(slices.Clone(waits), func(wait *workflow.Step) bool { return (wait.Template == nil) != (key == nil) })
	if len(matching) > 0 {
		return matching
	}
	if key == nil {
		c.report(diag.MissingInput, "/event", `the step %q waits for this event with a key, so it takes none without; give "key"`, waits[0].ID)
	} else {
		c.report(diag.InvalidValue, key.Path, `the step %q waits for this event without a key, so it takes none that has one`, waits[0].ID)
	}
	return nil
}

// checkPayload requires "map" to fit the schema of one of the waits. If it fits none, the first one's problems are reported.
func (c *templateCheck) checkPayload(waits []*workflow.Step) {
	found := c.typeOf(c.hook.mapping)
	if found == nil || len(waits) == 0 {
		return
	}
	misfitsOf := func(wait *workflow.Step) []diag.Diagnostic {
		return misfits(c.hook.mapping, found, wait.OutputSchema.Passed())
	}
	i := slices.IndexFunc(waits, func(wait *workflow.Step) bool { return !diag.HasErrors(misfitsOf(wait)) })
	wait := waits[max(i, 0)]
	for _, problem := range misfitsOf(wait) {
		problem.Message = "for the step " + wait.ID + ", " + problem.Message
		c.problems = append(c.problems, problem)
	}
}
