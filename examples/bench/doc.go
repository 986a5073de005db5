// Command bench measures wf against its targets, and prints the results as Markdown. It compares
// wf with DBOS Go, with bare group commit (the "floor"), and with another revision of wf.
// README.md has the commands, and the method of each measure.
//
// # How it works
//
// The program has two roles. As the parent, it takes the measures and writes the report. Each
// thing that it times (a "side") runs in a child process, which is this same program started with
// a spec in its environment. Sides don't share a process, because all SQLite connections of a
// process share one budget of cached pages, and all its goroutines one heap.
//
//   - main.go has the flags and the list of measures. Start there.
//   - measure_*.go have the measures. Each starts sides, alternates between them, and adds rows
//     to the report (report.go). To add a measure, write such a function and add it to the list.
//   - worker.go is the parent's handle on a child, and child.go is the child's main loop.
//     protocol.go has the messages between the two.
//   - side_*.go have what a child can be. caller.go has the calls that a wf side makes.
//   - product.go runs the real wf program, for start-up time and memory.
//
// # Invariants
//
//   - Every result is verified. The command fails on a wrong result, and not on a missed target.
//   - Sides that are compared take turns, and are judged by the median of the rounds' ratios,
//     because a machine's speed drifts. The first round only warms up.
//   - A measure's processes have ended, and its stores are deleted, before the next begins.
//   - The protocol stays as it is, because a child may be the build of an earlier revision.
package main
