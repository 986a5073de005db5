package check

import "github.com/wf/wf/core/internal/workflow"

// A plain step has only the keys that any step may have, so the defaults are all of its rules.
func init() { register(workflow.Plain, &kindRules{}) }
