// Package journal defines what a run writes to disk, and how that is encoded.
//
// A run's journal is a list of entries that only grows. Each [Entry] holds one
// [Event], which is something that happened outside the workflow: the start, a
// call's result, an answer, a timer. The events alone decide the run's state,
// so a run is recovered by reading them again.
//
// An entry also holds what followed from its event. An [Intent] says that a
// call is about to go out, and an [Item] is a line of the trace.
//
// Everything here is a stored format. A key is never renamed or given another
// meaning. A new key that an older wf may safely ignore needs nothing more. For
// any other addition, the entry names a feature in Needs, and an older wf then
// leaves the run alone.
package journal
