// Package machine computes a run's state from its events, and says what is ready to be done.
//
// A [Machine] is a pure function of a journal and a program, which is a checked workflow.
// It has no clock,
// context, store, log or goroutine, and the linter and a test keep it so. It never sends a
// call. It offers one through [Machine.NextCall], and goes on when it is given the
// event of that call's result. The package driver does this for live runs. The
// package replay does it for recovery, traces, reruns and tests.
//
// # Where to start reading
//
// [Machine.Apply] in machine.go takes an event, and then runs steps until all of them wait.
//
//   - A frame (frame.go) is one execution of a block. It enters its steps one at a time.
//   - A task (task.go) is one execution of a step. It ends at once, or waits for a
//     call, a timer, an interrupt, a sent event or its children (call.go, timer.go, interrupt_open.go, events.go, children.go).
//   - A step may have a further task for each of its parts (parts.go): its pages, or an agent's turns and tool calls.
//   - An open question may have a frame beside it, which runs its "notify" (notify.go).
//   - A frame that catches a failure first runs the undos that came with it, each in a frame of its own (undo.go).
//   - What a kind of step does is in its own file, step_<kind>.go, which registers a behavior.
//   - Expressions read steps' results (scope.go) and the run's state (state.go, view.go, reducers.go).
//   - Writes to persisted variables wait for the driver's next commit (persist.go).
//   - The driver learns of heavy work and of the memory held through load.go.
//
// A task's address, such as each[3].fetch#2, names it in events and in the trace.
// [3] is the item of a foreach, and #2 is the second pass of a loop.
//
// # Snapshots
//
// [Machine.Snapshot] and [FromSnapshot] (snapshot.go) copy a machine between two events, so
// that a reader can skip the events before. A snapshot takes in every field by itself. So the
// machine's fields hold only data that follows from the events, and pointers into the program:
// no function, and no interface but a JSON value. A test fails on any other field.
//
// # What must never change
//
// A stored run is recovered by replaying its events, so for the same events a
// later wf must compute the same. That covers the order in which steps run,
// how many run for one event (fuel), and every value that a workflow can read.
// To change one of these, add a version of the expression language, and keep
// the old result for earlier runs.
//
// A step's failure may be reworded freely, because a replay takes its message
// from the stored trace. The failure of a block's "output" has no trace item of its own,
// and a foreach with "on_error": "continue" gives it to the workflow, so its words count as a value.
//
// Each intent holds a hash of its call's input. If a replay computes another
// input all the same, it stops, and the run sends nothing more.
package machine
