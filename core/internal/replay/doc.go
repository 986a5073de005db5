// Package replay reads a run's journal. It never writes, and makes no call that leaves the process.
//
// Some questions are answered from what the entries hold, such as a page of the
// trace. The others feed the entries to a new machine, which then stands exactly
// where the run stood:
//
//   - [Reader.Restore] gives that machine to the driver, to go on with the run (reader.go).
//   - [Reader.Trace] and [Reader.WholeTrace] give the trace (trace.go), and [Reader.Tally] sums it up (tally.go).
//   - [Reader.Recall] gathers what a rerun may copy, and what it must not repeat (rerun.go).
//   - [Rehearsal] feeds a machine with mocks in place of a journal, for draft.test (rehearsal.go).
//
// # Snapshots
//
// Restore and Tally begin at the run's snapshot, and read only the entries after it. A snapshot
// has the machine, and the journal's [Progress]: its length and its tally. [Reader.NextSnapshot]
// (snapshot.go) says when the driver should store a new one. It is only a cache. If it is missing, damaged
// or of another version, or if the entries after it don't fit it, the reader starts again at the first entry.
//
// # Features
//
// A Reader first checks the features that the run needs. If this wf lacks
// one, the error has the code needs_newer_wf. That says nothing against the
// journal, unlike an error that wraps journal.ErrUnreadable.
package replay
