package machine

import (
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/workflow"
)

// A plain step has only "set" or "next", which every step's success takes care of.
func init() {
	register(workflow.Plain, behavior{begin: beginPlain})
}

func beginPlain(t *task) *journal.Failure {
	t.succeed(workflow.OK, nil, nil)
	return nil
}
