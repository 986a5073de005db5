// Package code runs the JavaScript of "code" steps, in worker processes.
//
// It is a source that no workflow can name: the catalog doesn't list it, and its
// id, capability.CodeSource, is one that no other source may have. So only the
// text of a "code" step is ever run, and never a value that a run has computed.
//
// Start with Source.Call, in source.go. It takes a process from the pool
// (pool.go) and has one exchange with it (process.go). What happens inside the
// process is in the package worker.
//
// # Invariants
//
//   - The server never parses or runs JavaScript. Whatever a text does, it can
//     harm only a worker.
//   - A worker serves one call at a time. A call whose context ends kills its
//     worker, since the engine can't be interrupted inside a built-in function.
//   - No worker starts before a call needs it, and one that is idle ends after a minute.
package code
