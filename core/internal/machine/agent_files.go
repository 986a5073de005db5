package machine

import (
	"strings"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// Whoever has a stored file's id can read the file. So a model may pass on only those that it has
// been given: by the author, or by a tool in a place that its contract declares as a file.
// An id that merely stands in a tool's result may have been planted there.

// checkFilesAreGiven returns a failure with the code if a value from the model has any other file.
func (t *task) checkFilesAreGiven(v any, code string) *journal.Failure {
	for _, id := range schema.FileIDsIn(v) {
		if !t.conversation.files[id] && !t.requestMentions(id) {
			return journal.Failuref(code, "the file %s was not given in this conversation", preview(id, 80))
		}
	}
	return nil
}

// requestMentions looks through what the step began with, but for what a model or a tool has said there.
func (t *task) requestMentions(id string) bool {
	request := t.input.(map[string]any)
	given := []any{request["system"], request["prompt"], request["files"]}
	messages, _ := request["messages"].([]any)
	for _, message := range messages {
		if fields, _ := message.(map[string]any); fields["role"] == "user" || fields["role"] == "system" {
			given = append(given, message)
		}
	}
	return strings.Contains(string(value.Encode(given)), id)
}

// noteFilesOf notes the files in a tool's output.
func (t *task) noteFilesOf(part *task, output any) {
	program := t.frame.invocation.program
	var declared *schema.Type
	if child := program.Children[part.step]; child != nil {
		declared = child.OutputType
	} else {
		declared = part.call.Pinned.ForInput(part.input).Output.Type
	}
	for _, file := range declared.FilesIn(output) {
		t.conversation.noteFiles(file.Value)
	}
}

func (c *conversation) noteFiles(v any) {
	for _, id := range schema.FileIDsIn(v) {
		put(&c.files, id, true)
	}
}
