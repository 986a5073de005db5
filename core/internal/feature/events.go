package feature

import "github.com/wf/wf/core/internal/workflow"

// Waits is needed by a workflow that has a wait step, and by its runs. It is derived, and so needs no register.
const Waits = workflow.WaitFeature
