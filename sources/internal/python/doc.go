// Package python is the source family for a project's Python functions. It serves them from
// workers, which are Python processes. docs/python.md is the user's guide.
//
// The decorator that users write is called @node. Here and in messages, what it marks is a
// "function", because elsewhere in wf a node is a server.
//
// # Where to start
//
//   - source.go decides when code is loaded, and pool.go when workers are missing and which one
//     takes a call. start.go changes the set of workers, and launch.go starts one.
//   - call.go hands a call to a worker, which is where the call leaves wf. cancel.go deals with
//     a call whose caller has stopped waiting. scratch.go passes files to a function and back.
//   - worker.go owns one process, and protocol.go has the lines of JSON that it exchanges with wf.
//   - py/ is the worker's own code, which is embedded in wf and never written to disk. It begins
//     at py/wf_boot.py. It imports the user's module, and makes the schemas from the annotations.
//
// # Invariants
//
//   - A worker keeps the code that it started with. New code gets new workers. An old one is
//     retired: it begins no more calls, and ends after its last one.
//   - A worker reports the text of each project file that it imports. The workers beside it,
//     and its replacement if it crashes or hangs, are handed that same text, whatever is on disk by then.
//   - Code that fails to import never replaces the last good code.
//   - A worker begins a call only when wf tells it to. Until then the call is in no doubt, and may
//     move on to another worker. So this package never runs a function twice for one call.
//   - A source has at most eight processes more than its "workers".
//   - One load or fill runs at a time, and Close returns only when every worker has ended.
//   - Secrets are hidden in errors, log lines, descriptions and schemas that come from Python.
//     Only then is a text cut to the length that is shown.
package python
