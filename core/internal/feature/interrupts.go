package feature

import "github.com/wf/wf/core/internal/workflow"

// Notify is the derived feature of a workflow in which a question has a "notify", and so a link.
var Notify = workflow.NotifyFeature

// MoreInterrupts is needed by a run whose row has listed only the first of its open interrupts: see machine.Detail.
// An older wf would take the others to be closed, and could not check a stored answer to one of them.
var MoreInterrupts = register("row.more_interrupts")
