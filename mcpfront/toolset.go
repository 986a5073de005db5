package mcpfront

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

// coreOperations are the toolset core. It has no tool that edits a draft: its agent sends the whole workflow again.
var coreOperations = []string{
	"guide", "cap.list", "cap.inspect", "cap.call", "draft.test", "publish",
	"deploy.list", "run.start", "run.inspect", "run.resume", "run.trace", "run.cancel",
}

// projectOperations serve the commands that work on a project's files.
var projectOperations = []string{"draft.check", "source.contracts", "run.export", "project.apply", "project.export"}

// historyOperations are for whoever looks after a release.
var historyOperations = []string{"deploy.history", "deploy.rollback", "deploy.stats"}

// editorOperations serve an editor, such as the console's.
var editorOperations = []string{"draft.rename_steps", "draft.revision", "draft.language", "draft.from_text", "draft.to_yaml", "trigger.next_times"}

// isDefaultTool leaves out the admin tools, and those for many runs at once, for projects, for a history and for editors.
// An author seldom needs them, and every agent reads the list.
func isDefaultTool(op core.Operation) bool {
	if slices.Contains(historyOperations, op.Name) || slices.Contains(editorOperations, op.Name) {
		return false
	}
	return op.Role < core.Admin && !strings.HasSuffix(op.Name, "_many") && !slices.Contains(projectOperations, op.Name)
}

// offers reports whether an operation is among the front's tools, for a caller whose role allows it.
func (f *Front) offers(op core.Operation) bool {
	if f.opts.CoreTools {
		return slices.Contains(coreOperations, op.Name)
	}
	return f.opts.Admin || isDefaultTool(op)
}

// withOfferedActions keeps a reply's next_actions within the toolset core, if that is the front's.
// A reply that had any keeps at least one.
func (f *Front) withOfferedActions(reply jsontext.Value) jsontext.Value {
	if !f.opts.CoreTools {
		return reply
	}
	return editMember(reply, "next_actions", coreActions)
}

func coreActions(actions jsontext.Value) jsontext.Value {
	var kept []jsontext.Value
	var dropped []string
	editChildren(actions, func(_ string, action jsontext.Value) jsontext.Value {
		operation := textOf(member(action, "operation"))
		if slices.Contains(coreOperations, operation) {
			kept = append(kept, action.Clone())
		} else {
			dropped = append(dropped, operation)
		}
		return action
	})
	switch {
	case len(dropped) == 0:
		return actions
	case slices.Contains(dropped, "draft.patch"):
		// What follows a patch needs the patched draft, so it goes too.
		fixed := object{"workflow": "<the workflow, fixed>"}
		return encode([]diag.NextAction{{Operation: "publish", Params: fixed, Why: "fix it, and publish it as before"}})
	case len(kept) == 0:
		why := "the toolset core lacks the tool for the next step; the user can run " + commandOf(dropped[0])
		return encode([]diag.NextAction{{Operation: "guide", Params: object{}, Why: why}})
	}
	return encode(kept)
}

// commandOf spells an operation as the command line does.
func commandOf(operation string) string {
	return "wf " + strings.NewReplacer(".", " ", "_", "-").Replace(operation)
}
