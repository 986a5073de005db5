package machine

import (
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// A fail step fails with a message of the workflow's own.
func init() {
	register(workflow.Fail, behavior{begin: beginFail})
}

func beginFail(t *task) *journal.Failure {
	message, failure := t.frame.eval(t.step.Template)
	if failure != nil {
		return failure
	}
	text := value.Preview([]byte(value.Text(message)), journal.MaxShown/2)
	return &journal.Failure{Code: journal.CodeFailed, Message: text}
}
