// Package python is the source family for a project's Python functions. It serves them from a
// worker, which is a Python process. docs/python.md is the user's guide.
//
// The decorator that users write is called @node. Here and in messages, what it marks is a
// "function", because elsewhere in wf a node is a server.
//
// # Where to start
//
//   - source.go decides when a worker is needed, and start.go starts one.
//   - call.go hands a call to a worker, which is where the call leaves wf. cancel.go deals with
//     a call whose caller has stopped waiting.
//   - worker.go owns one process, and protocol.go has the lines of JSON that it exchanges with wf.
//   - py/ is the worker's own code, which is embedded in wf and never written to disk. It begins
//     at py/wf_boot.py. It imports the user's module, and makes the schemas from the annotations.
//
// # Invariants
//
//   - A worker keeps the code that it started with. New code gets a new worker. The old one is
//     retired: it takes no more calls, and ends after its last one.
//   - A worker reports the text of each project file that it imports. If it crashes or hangs, its
//     replacement is handed that same text, whatever is on disk by then.
//   - Code that fails to import never replaces the last good code.
//   - A call moves on to another worker only if the first can't have seen it. So this package
//     never runs a function twice for one call.
//   - One worker starts at a time, and Close returns only when every worker has ended.
//   - Secrets are hidden in errors, log lines, descriptions and schemas that come from Python.
//     Only then is a text cut to the length that is shown.
package python
