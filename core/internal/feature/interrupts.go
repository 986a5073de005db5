package feature

// MoreInterrupts is needed by a run whose row has listed only the first of its open interrupts: see machine.Detail.
// An older wf would take the others to be closed, and could not check a stored answer to one of them.
var MoreInterrupts = register("row.more_interrupts")
