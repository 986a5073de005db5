package machine

import (
	"strconv"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/workflow"
)

// A foreach step runs its block once for each item of a list, and gives the list of the outputs.
func init() {
	register(workflow.Foreach, behavior{begin: beginForeach, newChild: newItemFrame, join: joinItems})
}

func beginForeach(t *task) *journal.Failure {
	v, failure := t.frame.eval(t.step.Template)
	if failure != nil {
		return failure
	}
	items, isList := v.([]any)
	if !isList {
		return journal.Failuref(journal.CodeExpression, `"foreach" must give a list, not %s`, preview(v, 60))
	}
	t.runChildren(&children{count: len(items), items: items}, t.step.Concurrency)
	return nil
}

// newItemFrame lets an item see the writes of the items before it only if they run one at a time.
func newItemFrame(t *task, index int) *frame {
	outer := t.frame
	child := &frame{
		block:      t.step.Blocks[0],
		prefix:     t.address + "[" + strconv.Itoa(index) + "].",
		invocation: outer.invocation,
		results:    &results{outer: outer.results, itemName: t.step.As, item: t.children.items[index], index: index},
		state:      outer.state,
	}
	if t.step.Concurrency > 1 {
		child.state = outer.state.fork()
	}
	return child
}

// joinItems wraps each item's result if the step goes on after a failure ("on_error": "continue").
func joinItems(t *task, ends []childEnd) any {
	list := make([]any, len(ends))
	for i, end := range ends {
		switch {
		case !t.step.KeepGoing:
			list[i] = end.output
		case end.failure == nil:
			list[i] = map[string]any{"ok": true, "output": end.output}
		default:
			list[i] = map[string]any{"ok": false, "error": failureValue(end.failure)}
		}
	}
	return list
}
